"""Uploads rows, and follows the job that trains on them."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, nullcontext, suppress

from ._connection import Connection, new_request
from ._labels import normalise, spell
from ._progress import new_bar, shown_batches
from ._protos import Message, enum_word
from ._rows import Column, Rows, Table
from .errors import Error, UnavailableError, locating, server_error

_GATE = "the gate"


def gate_rows(table: Table, label: Column, training: Rows, kinds: Mapping[int, str]) -> Rows:
    """Reads held-out rows as the training rows were read."""
    rows = Rows(table)
    rows.labels = rows.take(label, "gate_label")
    names = training.names or [""] * training.frame.shape[1]
    matched = rows.match([(normalise(name), kinds.get(j, "")) for j, name in enumerate(names)], "")
    rows.encode({j: kind for j, kind in matched.items() if kind})
    return rows


def run(connection: Connection, request: Message, rows: Rows, gate: Rows | None, progress: bool | None) -> int:
    """Returns the version that a TrainRequest makes of the rows."""
    request.request_id = secrets.token_hex(16)  # makes the call safe to repeat
    request.discard_datasets = True
    with locating(rows.index), nullcontext() if gate is None else locating(gate.index, of=_GATE, held_out=True):
        with ExitStack() as uploads:
            for target, part, of in (request, rows, ""), (request.gate, gate, _GATE):
                if part is not None:
                    with locating(part.index, of=of):
                        target.dataset_id = _upload(connection, part, progress)
                    uploads.callback(_discard, connection, target.dataset_id)
            job = connection.retrying(lambda: connection.call_once("Train", request))
            uploads.pop_all()  # they are the job's now
        return _follow(connection, job, progress)


def _upload(connection: Connection, rows: Rows, progress: bool | None) -> str:
    """Returns the id of a new dataset."""
    label_column = "" if rows.labels is None or rows.labels.name is None else spell(rows.labels.name)

    def requests() -> Iterator[Message]:
        for batch, packed in shown_batches(progress, "uploading", rows):
            request = new_request("UploadDataset", packed=packed)
            if batch.start == 0:
                first = {"known_columns": rows.known_columns, "reading": rows.reading}
                request.MergeFrom(type(request)(packed=first, feature_names=rows.names, label_column=label_column))
            yield request

    return str(connection.retrying(lambda: connection.send("UploadDataset", requests())).id)


def _discard(connection: Connection, dataset_id: str) -> None:
    with suppress(Error):  # it then expires
        connection.call_once("DeleteDataset", new_request("DeleteDataset", id=dataset_id))


def _follow(connection: Connection, job: Message, progress: bool | None) -> int:
    """Returns the version that a job made. It outlasts a restart, and an interrupt cancels the job."""
    updates: Iterator[Message] | None = None

    def next_update() -> Message:
        nonlocal updates
        stream, updates = updates or connection.receive("WatchJob", id=job.id), None
        update = next(stream, None)
        if update is None:
            raise UnavailableError("the server stopped reporting on the job")
        updates = stream
        return update

    try:
        with new_bar(progress, "queued", None, " steps") as bar:
            while enum_word(job, "state") in ("queued", "running"):
                job = connection.retrying(next_update)
                bar.set_description_str(job.progress.phase or enum_word(job, "state"), refresh=False)
                bar.total, bar.n = job.progress.total or None, job.progress.done
                bar.update(0)
    except KeyboardInterrupt:
        with suppress(Error):
            connection.call_once("CancelJob", new_request("CancelJob", id=job.id))
        raise
    except UnavailableError as error:
        raise UnavailableError(f"{error}; job {job.id} may go on, and 'svmtree jobs watch' follows it") from None
    if enum_word(job, "state") == "cancelled":
        raise Error(f"job {job.id} was cancelled")
    if job.HasField("error"):
        raise server_error(job.error.code, job.error.message, job.error.problem)
    return int(job.version)

"""The calls of the package."""

from __future__ import annotations

import pickle
import warnings
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import pandas as pd

from . import _classify, _train, evaluation
from ._connection import Connection, FilePath, Settings, new_request
from ._labels import note_type, spell
from ._progress import new_bar, shown_batches
from ._protos import Message, enum_words, optional
from ._rows import MESSAGE_BYTES, Column, Rows, Table
from .errors import TrainingWarning, input_error, locating
from .evaluation import Evaluation
from .model import Model
from .options import TrainOptions, to_message

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator
    from typing_extensions import Self, Unpack

Routing = Literal["membership", "hard", "piecewise"]

_FOREIGN_SUFFIXES = (".joblib", ".onnx", ".pickle", ".pkl")


class Client:
    """A connection to an svmtree server. Threads may share it.

    A ref is NAME, NAME@3 or NAME@alias. Of the arguments from address to tls_server_name, one that is left out is read
    from the command line's variable, such as SVMTREE_SERVER or SVMTREE_TOKEN_FILE.

    Args:
        address: HOST:PORT. The default is 127.0.0.1:50051.
        allow_cleartext_token: Send the token without TLS to a server beyond loopback.
        tls: Use TLS. The other tls arguments, which name PEM files and the name to expect, imply it.
        timeout: The seconds that one request may take. Uploads and training are not bound by it.
        retry_seconds: How long to repeat a call while the server is restarting or overloaded.
        progress: Show a bar for long calls. The default is to do so in a terminal or a notebook.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        token_file: FilePath | None = None,
        allow_cleartext_token: bool | None = None,
        tls: bool | None = None,
        tls_ca: FilePath | None = None,
        tls_client_cert: FilePath | None = None,
        tls_client_key: FilePath | None = None,
        tls_server_name: str | None = None,
        timeout: float | None = None,
        retry_seconds: float = 30,
        progress: bool | None = None,
    ) -> None:
        tls_settings = tls, tls_ca, tls_client_cert, tls_client_key, tls_server_name
        settings = Settings(address, token, token_file, allow_cleartext_token, *tls_settings, timeout, retry_seconds)
        self.__setstate__((settings, progress))

    def train(
        self,
        name: str,
        frame: Table,
        label: Column,
        *,
        weight: Column = None,
        ignore: Sequence[Hashable] = (),
        text: Sequence[Hashable] = (),
        number: Sequence[Hashable] = (),
        date: Sequence[Hashable] = (),
        words: Sequence[Hashable] = (),
        date_order: Literal["dmy", "mdy"] | None = None,
        decimal: Literal[".", ","] | None = None,
        gate: Table | None = None,
        gate_label: Column = None,
        min_accuracy: float | None = None,
        min_recall: Mapping[Hashable, float] | None = None,
        no_worse_than_live: bool = False,
        alias: str = "default",
        replace: bool = False,
        **options: Unpack[TrainOptions],
    ) -> Model:
        """Trains the next version of a model, and waits for it. What training noticed comes as TrainingWarnings.

        Args:
            label: A column's name, or a label for each row. So too weight.
            text: Columns to read as categories, whatever their dtype. So too number, date and words (free text).
            date_order: How dates that are strings are written. So too decimal, for amounts.
            gate: Held-out rows on which the model must meet min_accuracy, min_recall or no_worse_than_live.
            gate_label: Their labels, unless they are in a column named as in training.
            replace: Take the alias although the inputs or the classes have changed.
        """
        request = new_request("Train", model=name, alias=alias, replace=replace, options=to_message(options))
        minimums = {
            "min_accuracy": min_accuracy,
            "min_recall": _by_label(min_recall),
            "no_worse_than_live": no_worse_than_live,
        }
        if (gate is not None) != any(minimums.values()):
            raise input_error("`gate` goes together with min_accuracy, min_recall or no_worse_than_live", option="gate")

        rows = Rows(frame)
        rows.labels = labels = rows.take(label, "label")
        rows.weights = None if weight is None else rows.take(weight, "weight")
        for column in _listed(ignore):
            rows.take(column, "ignore")
        stated = {"text": text, "number": number, "date": date, "words": words}
        kinds = {
            rows.find(column, option): "category" if option == "text" else option
            for option, columns in stated.items()
            for column in _listed(columns)
            if column != labels.name
        }
        rows.encode(kinds)
        rows.reading = {
            "label_type": note_type(labels),
            "labels_are_classes": labels.name in _listed(text) or labels.dtype == "category",
            "date_order": date_order,
            "decimal": decimal,
        }
        held_out = None
        if gate is not None:
            request.MergeFrom(new_request("Train", gate=minimums))
            held_out = _train.gate_rows(gate, labels.name if gate_label is None else gate_label, rows, kinds)

        model = self.get_model(f"{name}@{_train.run(self._connection, request, rows, held_out, self._progress)}")
        for note in model._notes():
            warnings.warn(note, TrainingWarning, stacklevel=2)
        return model

    def classify(
        self,
        ref: str | Model,
        frame: Table,
        *,
        probabilities: bool = False,
        thresholds: Mapping[Hashable, float] | None = None,
        explain: int = 0,
        top_k: int = 1,
        min_membership: float | None = None,
        routing: Routing = "membership",
        band: float | None = None,
    ) -> pd.DataFrame:
        """Returns label, membership, out_of_range and out_of_range_cause for each row, under the frame's index.

        Columns are matched by name, and others are ignored. An array's must be in the model's order.

        Args:
            probabilities: Add p_LABEL for each class.
            thresholds: Answer each of these labels when it is at least this probable.
            explain: Add reason_1 and on: the columns that pushed hardest toward the label.
            top_k: Add label_2, membership_2 and on.
            min_membership: Add uncertain, which marks the rows under this or out of range.
        """
        model, rows = self.get_model(ref), Rows(frame)
        request = _batch_request(_ref(ref), model, rows, thresholds, routing, band)
        asked = {"probabilities": probabilities, "explain": explain, "top_k": top_k, "min_membership": min_membership}
        request.MergeFrom(new_request("Classify", **asked))
        answers = _classify.Answers(request)
        with new_bar(self._progress, "classifying", len(rows), " rows") as bar:
            for reply in _classify.replies(self._connection, request, rows, len(model.classes)) if len(rows) else ():
                if reply.version != model.version:
                    model = self.get_model(f"{model.name}@{reply.version}")
                answers.add(reply.packed)
                bar.update(len(reply.packed.class_indices))
        return answers.frame(rows.index, model._summary.classes, model.classes)

    def evaluate(
        self,
        ref: str | Model,
        frame: Table,
        label: Column = None,
        *,
        thresholds: Mapping[Hashable, float] | None = None,
        routing: Routing = "membership",
        band: float | None = None,
    ) -> Evaluation:
        """Scores a model on labelled rows. label is by default the column that it was trained on."""
        model, rows = self.get_model(ref), Rows(frame)
        if label is None and not model.label_column:
            raise input_error("the model does not know which column has the labels: give `label`", option="label")
        rows.labels = rows.take(model.label_column if label is None else label, "label")
        template = _batch_request(model.ref, model, rows, thresholds, routing, band)

        def request(packed: Message) -> Message:
            message = new_request("Evaluate", batch=template)
            message.batch.packed.CopyFrom(packed)
            return message

        def send() -> Message:
            batches = shown_batches(self._progress, "evaluating", rows)
            return self._connection.send("Evaluate", (request(packed) for _, packed in batches))

        with locating(rows.index):
            return evaluation.from_message(self._connection.retrying(send), model.classes)

    def get_model(self, ref: str | Model) -> Model:
        """Describes a version. Given a Model, it returns that."""
        return ref if isinstance(ref, Model) else Model(self._connection.call("GetModel", model=ref))

    def list_models(self, name: str = "") -> pd.DataFrame:
        """Lists the versions of one model, or of all."""
        versions = [
            (
                m.name,
                m.version,
                list(m.aliases),
                _time(m.create_time),
                m.size_bytes,
                optional(m.scores, "cross_validated"),
            )
            for page in self._connection.pages("ListModels", name=name)
            for m in page.models
        ]
        return pd.DataFrame(versions, columns=["name", "version", "aliases", "created", "size_bytes", "score"])

    def export_model(self, ref: str | Model, path: FilePath | None = None) -> bytes:
        """Returns a version's model file, and writes it to path if there is one."""
        if path and Path(path).suffix.lower() in _FOREIGN_SUFFIXES:
            raise input_error(f"the file would be in svmtree's format, not {Path(path).suffix}: name it .svmtree")
        file = self._connection.retrying(
            lambda: b"".join(part.data for part in self._connection.receive("ExportModel", model=_ref(ref)))
        )
        if path:
            Path(path).write_bytes(file)
        return file

    def import_model(
        self,
        name: str,
        file: FilePath | bytes,
        *,
        libsvm_range: FilePath | None = None,
        alias: str = "default",
        replace: bool = False,
    ) -> Model:
        """Stores an svmtree, LIBSVM or LIBLINEAR model file as the next version."""
        ranges = Path(libsvm_range).read_bytes() if libsvm_range else b""
        data = file if isinstance(file, bytes) else Path(file).read_bytes()
        return self._import(data, name=name, alias=alias, replace=replace, libsvm_range=ranges)

    def import_sklearn(
        self, name: str, estimator: BaseEstimator, *, alias: str = "default", replace: bool = False
    ) -> Model:
        """Serves a fitted SVC, NuSVC or LinearSVC, alone or in a Pipeline after a StandardScaler or MinMaxScaler."""
        from ._convert import convert  # scikit-learn is optional

        file, ranges, names = convert(estimator)
        return self._import(file, name=name, alias=alias, replace=replace, libsvm_range=ranges, names=names)

    def set_alias(self, name: str, alias: str, version: int | str, *, replace: bool = False) -> Model:
        """Points an alias at a version, or at the version that another alias has."""
        return Model(self._connection.call("SetAlias", name=name, alias=alias, replace=replace, **_target(version)))

    def split(self, name: str, version: int | str, share: float, *, alias: str = "default") -> Model:
        """Has a second version answer a share of an alias's calls. With a share of 0 it is a shadow."""
        return Model(self._connection.call("SplitAlias", name=name, alias=alias, share=share, **_target(version)))

    def rollback(self, name: str, alias: str = "default") -> Model:
        """Ends an alias's split, or else undoes its last move."""
        return Model(self._call_once("RollBack", name=name, alias=alias))

    def history(self, name: str) -> pd.DataFrame:
        """Lists a model's alias changes and deletions, newest first."""
        fields = ["action", "alias", "version", "previous_version", "share", "role"]
        changes = [
            (_time(change.time), *(getattr(change, field) for field in fields))
            for page in self._connection.pages("ListChanges", name=name)
            for change in page.changes
        ]
        return pd.DataFrame(changes, columns=["time", *fields])

    def prune(self, name: str, keep: int, *, dry_run: bool = False) -> list[int]:
        """Deletes the versions that are not among the newest and that no alias needs, and returns them."""
        return list(self._call_once("PruneModel", name=name, keep=keep, dry_run=dry_run).versions)

    def delete_alias(self, name: str, alias: str) -> None:
        self._call_once("DeleteAlias", name=name, alias=alias)

    def delete_version(self, name: str, version: int) -> None:
        self._call_once("DeleteModel", name=name, version=version)

    def delete_model(self, name: str) -> None:
        """Deletes every version and alias."""
        self._call_once("DeleteModel", name=name, all=True)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self._connection.address!r})"

    def __deepcopy__(self, _: object) -> Self:
        """scikit-learn copies an estimator's arguments, and the copies can share the connection."""
        return self

    def __getstate__(self) -> tuple[Settings, bool | None]:
        if self._connection.settings.token:
            raise pickle.PicklingError(
                "a pickle would hold the token: give the Client token_file, or set SVMTREE_TOKEN"
            )
        return self._connection.settings, self._progress

    def __setstate__(self, state: tuple[Settings, bool | None]) -> None:
        self._connection, self._progress = Connection(state[0]), state[1]

    def _call_once(self, method: str, /, **fields: object) -> Message:
        return self._connection.call_once(method, new_request(method, **fields))

    def _import(self, file: bytes, /, **first: object) -> Model:
        parts = (file[start : start + MESSAGE_BYTES] for start in range(0, len(file), MESSAGE_BYTES))
        requests = chain([new_request("ImportModel", **first)], (new_request("ImportModel", data=p) for p in parts))
        return Model(self._connection.send("ImportModel", requests))


def _batch_request(
    ref: str, model: Model, rows: Rows, thresholds: Mapping[Hashable, float] | None, routing: str, band: float | None
) -> Message:
    """Encodes rows for a model, and returns what the requests for their batches share."""
    rows.encode(rows.match(model.columns, model.label_column))
    request = new_request("Classify", model=ref, feature_names=rows.names, thresholds=_by_label(thresholds), band=band)
    routings = enum_words(request, "routing")
    if routing not in routings:
        raise input_error(f"`routing` cannot be {routing!r}: choose from {', '.join(routings)}", option="routing")
    request.routing = routings[routing]
    return request


def _ref(ref: str | Model) -> str:
    return ref.ref if isinstance(ref, Model) else ref


def _target(version: int | str) -> dict[str, object]:
    return {"from_alias" if isinstance(version, str) else "version": version}


def _by_label(values: Mapping[Hashable, float] | None) -> dict[str, float]:
    return {spell(label): value for label, value in (values or {}).items()}


def _listed(columns: Sequence[Hashable]) -> list[Hashable]:
    return [columns] if isinstance(columns, str) else list(columns)


def _time(timestamp: Message) -> pd.Timestamp:
    return pd.Timestamp(timestamp.seconds * 10**9 + timestamp.nanos, tz="UTC")

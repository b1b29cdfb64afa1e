"""Sends a table's batches in a pipeline, and joins the replies into a frame."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from ._connection import Connection
from ._protos import Message
from ._rows import Rows
from .errors import locating

# Keeps the server busy while the next batch is packed.
_CALLS_AHEAD = 3
# Bounds the runners-up, reasons and probabilities in one reply.
_REPLY_ENTRIES = 1 << 15


def replies(connection: Connection, template: Message, rows: Rows, classes: int) -> Iterator[Message]:
    """Yields the reply to each batch, in order."""

    def call(ref: str, batch: range, packed: Message) -> Message:
        request = type(template)(packed=packed)
        request.MergeFrom(template)
        request.model = ref
        with locating(rows.index, batch.start):
            return connection.retrying(lambda: connection.call_once("Classify", request))

    entries = max(min(template.top_k, classes), 1) + max(template.explain, 0) + template.probabilities * classes // 4
    batches = rows.batches(_REPLY_ENTRIES // entries)
    first = call(template.model, *next(batches))
    yield first
    # The version that answered first answers all, although its alias is split or moves meanwhile.
    pinned = f"{template.model.partition('@')[0]}@{first.version}"
    pool = ThreadPoolExecutor(_CALLS_AHEAD)
    try:
        pending: deque[Future[Message]] = deque()
        for batch, packed in batches:
            pending.append(pool.submit(call, pinned, batch, packed))
            if len(pending) > _CALLS_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class Answers:
    """The columns of the answers so far."""

    def __init__(self, request: Message) -> None:
        self._request = request
        self._dtypes = {"class_indices": np.intp, "memberships": float, "out_of_range": bool, "probabilities": float}
        if request.min_membership:
            self._dtypes["uncertain"] = bool
        self._parts = {field: [np.empty(0, dtype)] for field, dtype in self._dtypes.items()}
        self._causes: list[str] = []
        self._runners_up: list[list[tuple[str, float]]] = []
        self._reasons: list[list[str]] = []

    def add(self, packed: Message) -> None:
        for field, dtype in self._dtypes.items():
            self._parts[field].append(np.array(getattr(packed, field)[:], dtype))
        causes = [": ".join(filter(None, (cause.column, cause.reason))) for cause in packed.out_of_range_causes]
        self._causes.extend(causes[position] for position in packed.out_of_range_cause_indices)
        if self._request.top_k > 1:
            self._runners_up.extend([(c.label, c.membership) for c in row.runners_up] for row in packed.details)
        if self._request.explain:
            self._reasons.extend([_describe(reason) for reason in row.reasons] for row in packed.details)

    def frame(self, index: pd.Index, names: Sequence[str], classes: pd.Index) -> pd.DataFrame:
        """names are the model's classes as the server spells them."""
        joined = {field: np.concatenate(parts) for field, parts in self._parts.items()}
        columns: dict[str, pd.Index | pd.Categorical | npt.NDArray[Any] | list[Any]] = {
            "label": classes.take(joined["class_indices"]),
            "membership": joined["memberships"],
        }
        if "uncertain" in joined:
            columns["uncertain"] = joined["uncertain"]
        columns["out_of_range"] = joined["out_of_range"]
        causes, codes = pd.Categorical(self._causes), np.full(len(index), -1)
        codes[joined["out_of_range"]] = causes.codes
        columns["out_of_range_cause"] = pd.Categorical.from_codes(codes, dtype=causes.dtype)

        positions = {name: position for position, name in enumerate(names)}
        for k in range(min(self._request.top_k, len(classes)) - 1):
            ranked = [row[k] if k < len(row) else ("", np.nan) for row in self._runners_up]
            found = [positions.get(name, -1) for name, _ in ranked]
            columns[f"label_{k + 2}"] = pd.Categorical(classes).take(found, allow_fill=True)
            columns[f"membership_{k + 2}"] = [membership for _, membership in ranked]
        if self._request.probabilities:
            for name, column in zip(names, joined["probabilities"].reshape(-1, len(names)).T, strict=True):
                columns[f"p_{name}"] = column
        for k in range(self._request.explain):
            columns[f"reason_{k + 1}"] = [row[k] if k < len(row) else None for row in self._reasons]
        return pd.DataFrame(columns, index, copy=False)


def _describe(reason: Message) -> str:
    return f"{': '.join(filter(None, (reason.column, reason.word)))} ({reason.push:+.2f})"

"""Frames and arrays as the API's packed batches."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Protocol, TypeAlias, runtime_checkable

import numpy as np
import numpy.typing as npt
import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from ._labels import normalise, spell
from ._protos import Message, enum_words, message_class
from .errors import input_error

MESSAGE_BYTES = 1 << 20


@runtime_checkable
class SparseMatrix(Protocol):
    """One of SciPy's, which need not be installed."""

    def tocsr(self, copy: bool = ...) -> Message: ...


Table: TypeAlias = pd.DataFrame | npt.ArrayLike | SparseMatrix
# A column's name, or a value for each row.
Column: TypeAlias = Hashable | pd.Series | npt.ArrayLike

_PackedRows = message_class("svmtree.v1.PackedRows")
_KINDS = enum_words(message_class("svmtree.v1.KnownColumn")(), "kind")


class Rows:
    """A table, from which labels and other columns are taken before it is sent."""

    def __init__(self, table: Table) -> None:
        self._sparse = None
        if isinstance(table, SparseMatrix):
            self._sparse = table.tocsr(copy=True)
            self._sparse.sum_duplicates()
            self.frame = pd.DataFrame(index=pd.RangeIndex(self._sparse.shape[0]))
        else:
            self.frame = _as_frame(table)
        self.index = self.frame.index
        self.labels: pd.Series | None = None
        self.weights: pd.Series | None = None
        self.known_columns: list[dict[str, object]] = []
        self.reading: dict[str, object] = {}
        # The columns, by position: numbers as they stand, numbers made from dates and the like, and text.
        self._plain: list[int] = []
        self._converted: dict[int, npt.NDArray[np.float64]] = {}
        self._texts: dict[int, pd.Series] = {}

    def __len__(self) -> int:
        return len(self.index)

    @property
    def names(self) -> list[str]:
        """The columns' names; none if they are numbered from 0, as an array's are."""
        names: list[Hashable] = list(self.frame.columns)
        return [] if names == list(range(len(names))) else [spell(name) for name in names]

    def find(self, name: object, option: str) -> int:
        found = [j for j, column in enumerate(self.frame.columns) if spell(column) == spell(name)]
        if len(found) != 1:
            message = f"`{option}` names the column {name!r}, and the rows have {len(found) or 'none'} of that name"
            raise input_error(message, column=spell(name), option=option)
        return found[0]

    def take(self, column: Column, option: str) -> pd.Series:
        """Returns a value for each row. A column that held them is no longer a feature."""
        if not is_list_like(column):
            j = self.find(column, option)
            values = self.frame.iloc[:, j]
            self._keep([k for k in range(self.frame.shape[1]) if k != j])
            return values
        frame = _as_frame(column)
        if frame.shape != (len(self), 1):
            message = f"`{option}` needs one value for each of the {len(self)} rows, and has the shape {frame.shape}"
            raise input_error(message, option=option)
        values = frame.iloc[:, 0]
        if not isinstance(column, pd.Series | pd.DataFrame):
            return values.rename(None)
        if self.names and not values.index.equals(self.index):
            message = f"`{option}` has another index than the rows; align them, or pass its to_numpy()"
            raise input_error(message, option=option)
        if spell(values.name) in self.names and self.frame[values.name].equals(values):
            self.take(values.name, option)
        return values

    def match(self, features: Sequence[tuple[str, str]], label_column: str) -> dict[int, str]:
        """Drops the columns that a model with these names and kinds has no use for, and returns the others' kinds."""
        kinds = {name.lower(): kind for name, kind in features} | dict(features)
        given = [normalise(name) for name in self.names]
        matched = [j for j, name in enumerate(given) if name and name.lower() in kinds]
        if matched:
            self._keep(matched)
            return {k: kinds.get(given[j], kinds[given[j].lower()]) for k, j in enumerate(matched)}
        if self.frame.shape[1] > len(features):
            self._keep([j for j, name in enumerate(self.frame.columns) if spell(name) != label_column])
        return dict(enumerate(kind for _, kind in features))

    def encode(self, kinds: Mapping[int, str]) -> None:
        """Sorts the columns into numbers and text. kinds overrules the dtypes of some."""
        if self._sparse is None and self.frame.shape[1] == 0:
            raise input_error("the rows have no columns")
        for j, dtype in enumerate(self.frame.dtypes):
            kind = kinds.get(j, "")
            if dtype.kind in "iuf" and kind not in ("category", "words"):
                self._plain.append(j)
            else:
                values, found = _read(self.frame.iloc[:, j], kind)
                if found in ("text", "category"):
                    self._texts[j] = values
                else:
                    self._converted[j] = values.to_numpy(float, na_value=np.nan)
                kind = kind or found
            if kind in _KINDS:
                self.known_columns.append({"column": j, "kind": _KINDS[kind], "stated": j in kinds})

    def batches(self, most_rows: int = 1 << 15) -> Iterator[tuple[range, Message]]:
        """Yields ranges of the encoded rows, each with its PackedRows."""
        row_bytes = 4 * self.frame.shape[1] if self._sparse is None else 12 * self._sparse.nnz // max(len(self), 1)
        step = max(1, min(most_rows, MESSAGE_BYTES // max(row_bytes, 1)))
        start = 0
        while start < len(self):
            rows = range(start, min(start + step, len(self)))
            packed = self._pack(slice(rows.start, rows.stop))
            # Only packing shows how large text and sparse rows are.
            if (self._texts or self._sparse is not None) and step > 1 and packed.ByteSize() > 4 * MESSAGE_BYTES:
                step = max(1, len(rows) // 4)
                continue
            yield rows, packed
            start = rows.stop

    def _keep(self, columns: list[int]) -> None:
        if len(columns) < self.frame.shape[1]:
            self.frame = self.frame.iloc[:, columns]

    def _pack(self, rows: slice) -> Message:
        packed = _PackedRows()
        if self._sparse is None:
            self._pack_dense(rows, packed)
        else:
            part = self._sparse[rows]
            packed.sparse.row_ends.extend(part.indptr[1:].tolist())
            packed.sparse.indices.extend((part.indices + 1).tolist())
            packed.sparse.values.extend(part.data.astype(float).tolist())
        if self.labels is not None:
            codes, words = _dictionary(self.labels, rows)
            packed.labels.extend(np.array([*words, ""], object)[codes].tolist())
        if self.weights is not None:
            packed.weights.extend(self.weights.iloc[rows].to_numpy(float, na_value=np.nan).tolist())
        return packed

    def _pack_dense(self, rows: slice, packed: Message) -> None:
        part = self.frame.iloc[rows]
        if len(self._plain) == part.shape[1]:
            cells = part.to_numpy(np.float64, na_value=np.nan)
        else:
            cells = np.empty(part.shape, order="F")
            cells[:, self._plain] = part.take(self._plain, axis=1).to_numpy(np.float64, na_value=np.nan)
        for j, numbers in self._converted.items():
            cells[:, j] = numbers[rows]
        for j, texts in self._texts.items():
            codes, words = _dictionary(texts, rows)
            cells[:, j] = np.where(codes < 0, np.nan, codes)
            packed.text_columns.add(column=j, categories=words)
        packed.width = cells.shape[1]
        with np.errstate(over="ignore"):
            short = cells.astype("<f4")
        if ((short == cells) | np.isnan(short)).all():
            packed.float32s = short.tobytes()
        else:
            packed.float64s = cells.astype("<f8", copy=False).tobytes()


def _as_frame(table: object) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    to_pandas: Callable[[], object] | None = getattr(table, "to_pandas", None)  # Polars and Arrow
    try:
        return pd.DataFrame(to_pandas() if to_pandas else table, copy=False)  # type: ignore[call-overload, no-any-return]
    except ValueError as error:
        raise input_error(f"expected a frame or an array of rows, not this {type(table).__name__}") from error


def _read(column: pd.Series, kind: str) -> tuple[pd.Series, str]:
    """Returns a column as numbers if it holds any kind of them, and says what it holds."""
    if kind in ("category", "words"):
        return column, "text"
    if isinstance(column.dtype, pd.CategoricalDtype):
        if not kind:
            return column, "category"
        column = column.astype(object)
    match infer_dtype(column, skipna=True):
        case "boolean" if kind != "number":
            return column, "text"
        case "boolean" | "integer" | "floating" | "mixed-integer-float" | "decimal" | "empty":
            return column, ""
        case "datetime64" | "datetime" | "date":
            return _seconds(column), "date"
        case "period":
            return _seconds(pd.Series(pd.PeriodIndex(column).to_timestamp())), "date"
        case "timedelta64" | "timedelta":
            return pd.to_timedelta(column).dt.total_seconds(), ""
        case "complex":
            raise input_error(f"column {column.name!r} holds complex numbers", column=spell(column.name))
    return column, "text"


def _seconds(times: pd.Series) -> pd.Series:
    """A time without a zone is taken for UTC, as it is in a file."""
    moments = pd.to_datetime(times, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
    return pd.Series((moments - np.datetime64(0, "us")) / np.timedelta64(1, "s"))


def _dictionary(column: pd.Series, rows: slice) -> tuple[npt.NDArray[np.intp], list[str]]:
    """Returns each row's position among the distinct texts of some rows, or -1 for a gap, and those texts."""
    try:
        codes, values = column.array[rows].factorize()
        words = [spell(value) for value in np.asarray(values, object)]
        "".join(words).encode()  # fails on a lone surrogate
    except (TypeError, NotImplementedError, UnicodeError) as error:
        message = f"column {column.name!r} holds something other than numbers, dates and valid text, such as a list"
        raise input_error(message, column=spell(column.name)) from error
    return codes, words

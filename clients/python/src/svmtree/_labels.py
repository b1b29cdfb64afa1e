"""Labels as the server has them, which is text, and as the caller has them.

A model keeps a note of its labels' values and dtype, in JSON, so that any process can give answers that type.
"""

import json
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

# More labels than this are no classes, and the server will say so.
_MOST_NOTED = 1 << 14


def spell(value: object) -> str:
    """Returns the text that stands for a label or a category."""
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def normalise(text: str) -> str:
    """Spells a label or a name as the server does."""
    return unicodedata.normalize("NFC", text.strip())


def note_type(labels: pd.Series) -> str:
    categorical = isinstance(labels.dtype, pd.CategoricalDtype)
    values = labels.cat.categories if categorical else pd.Index(labels.dropna().unique(), dtype=labels.dtype)
    if len(values) > _MOST_NOTED:
        return ""
    note: dict[str, object] = {"dtype": str(values.dtype), "values": values.tolist()}
    if categorical:
        note["ordered"] = labels.cat.ordered
    return json.dumps(note, default=_to_json)


def typed_classes(classes: Sequence[str], type_note: str) -> pd.Index:
    """Returns a model's classes as the labels that it was trained on."""
    # Another program may have written the note, or the dtype may be unknown here.
    with suppress(ValueError, TypeError, KeyError, ImportError):
        note = json.loads(type_note, object_hook=_from_json)
        values = pd.Index(note["values"], dtype=object).astype(note["dtype"])
        positions = positions_of(classes, values)
        if "ordered" in note:
            return pd.CategoricalIndex(pd.Categorical.from_codes(positions, values, ordered=note["ordered"]))
        typed: pd.Index = values.take(positions)
        return typed
    return _guess_type(classes)


def positions_of(classes: Sequence[str], values: pd.Index) -> list[int]:
    """Finds each class among the values that it was made from."""
    by_text = {normalise(spell(value)): position for position, value in enumerate(values)}
    by_number: dict[float, int] = {}  # the server writes 1.0 as 1
    for text, position in by_text.items():
        with suppress(ValueError):
            by_number[float(text)] = position
    return [by_text[text] if text in by_text else by_number[float(text)] for text in classes]


def _guess_type(classes: Sequence[str]) -> pd.Index:
    """Types the labels of a file as read_csv would, if that loses nothing."""
    if sorted(text.lower() for text in classes) == ["false", "true"]:
        return pd.Index([text.lower() == "true" for text in classes])
    with suppress(ValueError):
        numbers = [float(text) if "." in text else int(text) for text in classes]
        if [str(number) for number in numbers] == list(classes):
            return pd.Index(numbers)
    return pd.Index(list(classes))


def _to_json(value: object) -> object:
    if isinstance(value, pd.Interval):  # from pd.cut
        return {"left": value.left, "right": value.right, "closed": value.closed}
    return value.item() if isinstance(value, np.number | np.bool_) else spell(value)


def _from_json(fields: dict[str, Any]) -> object:
    return pd.Interval(**fields) if "closed" in fields else fields

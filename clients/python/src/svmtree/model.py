"""A version of a model, as the server describes it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from . import _display, options
from ._labels import typed_classes
from ._protos import Message, as_dict, enum_word


@dataclass(frozen=True)
class Finding:
    """Something that training noticed. option overrules it, and row is a position in the training rows."""

    kind: str
    message: str
    column: str | None
    option: str | None
    row: int | None


class Model:
    """One version of a model. It prints, and shows in a notebook, as its tree."""

    def __init__(self, message: Message) -> None:
        self._message, self._summary = message, message.summary
        self.name: str = message.name
        self.version: int = message.version
        self.aliases: list[str] = list(message.aliases)

    @property
    def ref(self) -> str:
        """NAME@VERSION, which stays this version wherever the aliases move."""
        return f"{self.name}@{self.version}"

    @cached_property
    def classes(self) -> pd.Index:
        """The labels, with the dtype that they had in training."""
        return typed_classes(self._summary.classes, self._summary.reading.label_type)

    @property
    def columns(self) -> list[tuple[str, str]]:
        """Each input's name, and its kind: "number", "category", "date" or "words"."""
        kinds = {feature.kind: feature for feature in self._summary.features}
        words = {kind: enum_word(feature, "kind") for kind, feature in kinds.items()}
        return [(feature.name, words[feature.kind]) for feature in self._summary.features]

    @property
    def label_column(self) -> str:
        return str(self._summary.training.label_column)

    @property
    def score(self) -> float | None:
        """The cross-validated score, if there is one."""
        training = self._summary.training
        return float(training.tuning.score) if training.HasField("tuning") else None

    @property
    def recipe(self) -> dict[str, Any]:
        """The options that train this model again without a search."""
        return options.from_message(self._summary.training.options)

    @property
    def findings(self) -> list[Finding]:
        return [
            Finding(f.kind, f.message, f.column or None, f.option or None, f.row - 1 if f.row else None)
            for f in self._summary.training.findings
        ]

    @property
    def importance(self) -> pd.Series:
        """Each column's share in the answers, largest first."""
        shares = {entry.column: entry.share for entry in self._summary.training.importance}
        return pd.Series(shares, dtype=float, name="importance")

    def to_dict(self) -> dict[str, Any]:
        """All of the API's Model message."""
        return as_dict(self._message)

    def __repr__(self) -> str:
        return _display.as_text(self._heading(), self._summary)

    def _repr_html_(self) -> str:
        return _display.as_html(self._heading(), self._summary)

    def _heading(self) -> str:
        score = "" if self.score is None else f", cross-validated score {self.score:.1%}"
        return f"{self.ref}: {len(self._summary.classes):,} classes{score}"

    def _notes(self) -> list[str]:
        """What the user should hear of at once."""
        notes = list(self._summary.training.warnings)
        for finding in self.findings:
            remedy = f" (overrule with {finding.option}=[{finding.column!r}])" if finding.option else ""
            notes.append(finding.message + remedy)
        return notes

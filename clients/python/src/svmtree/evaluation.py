"""How a model did on labelled rows."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ._protos import Message, as_dict, optional


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Scores from 0 to 1. Those that need probabilities are None for a model without them.

    Attributes:
        classes: The rows, precision, recall and f1 of each true label.
        confusion: Counts, with a row for each true label and a column for each answer.
        details: All of the API's Evaluation message.
    """

    rows: int
    accuracy: float
    balanced_accuracy: float
    baseline_accuracy: float
    log_loss: float | None
    auc: float | None
    calibration_error: float | None
    out_of_range_rows: int
    classes: pd.DataFrame = field(repr=False)
    confusion: pd.DataFrame = field(repr=False)
    details: dict[str, Any] = field(repr=False)


def from_message(message: Message, classes: pd.Index) -> Evaluation:
    labels = classes.append(pd.Index(list(message.unknown_labels))) if message.unknown_labels else classes
    scores = ["rows", "precision", "recall", "f1"]
    return Evaluation(
        rows=message.rows,
        accuracy=message.accuracy,
        balanced_accuracy=message.balanced_accuracy,
        baseline_accuracy=message.baseline_accuracy,
        log_loss=optional(message, "log_loss"),
        auc=optional(message, "auc"),
        calibration_error=optional(message, "calibration_error"),
        out_of_range_rows=message.out_of_range_rows,
        classes=pd.DataFrame({name: [getattr(score, name) for score in message.classes] for name in scores}, labels),
        confusion=pd.DataFrame([list(score.predicted) for score in message.classes], labels, classes),
        details=as_dict(message),
    )

"""The client of the svmtree server. The scikit-learn estimator is in svmtree.sklearn."""

from .client import Client
from .errors import (
    ConflictError,
    DeadlineError,
    DeniedError,
    Error,
    InputError,
    LimitError,
    NotFoundError,
    TrainingWarning,
    UnavailableError,
)
from .evaluation import Evaluation
from .model import Finding, Model
from .options import TrainOptions

__all__ = [
    "Client",
    "ConflictError",
    "DeadlineError",
    "DeniedError",
    "Error",
    "Evaluation",
    "Finding",
    "InputError",
    "LimitError",
    "Model",
    "NotFoundError",
    "TrainOptions",
    "TrainingWarning",
    "UnavailableError",
]

"""A scikit-learn classifier that trains and classifies on a server."""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ._labels import positions_of
from ._rows import SparseMatrix, Table
from .client import Client
from .errors import NotFoundError


class SVMTreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A tree of SVMs. It takes frames with text, categories, dates and gaps, as well as arrays.

    The estimator holds its own model file, which is on the server only during a call. So it can be pickled, and leaves
    no model behind.

    Args:
        client: A Client or an address. The default is Client().
        calibrate: Fit the probabilities that predict_proba needs, even if cost and gamma are given.
        options: More of Client.train's keyword arguments. The arguments before it are the commonest of those.

    Attributes:
        classes_: The labels, sorted.
        model_file_: What Client.import_model takes to serve the model for good.
    """

    def __init__(
        self,
        client: Client | str | None = None,
        *,
        kernel: str | None = None,
        cost: float | None = None,
        gamma: float | None = None,
        scale: str | None = None,
        structure: str | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        calibrate: bool = True,
        options: Mapping[str, object] | None = None,
    ) -> None:
        self.client = client
        self.kernel = kernel
        self.cost = cost
        self.gamma = gamma
        self.scale = scale
        self.structure = structure
        self.class_weight = class_weight
        self.calibrate = calibrate
        self.options = options

    def fit(self, X: Table, y: npt.ArrayLike, sample_weight: npt.ArrayLike | None = None) -> SVMTreeClassifier:
        X, labels = self._check_rows(X, reset=True), column_or_1d(y, warn=True)
        check_classification_targets(labels)
        weights = None if sample_weight is None else np.asarray(sample_weight)
        options = self.get_params(deep=False)
        del options["client"]
        options |= options.pop("options") or {}
        with self._passing_model() as (client, name):
            model = client.train(name, X, labels, weight=weights, **options)
            self.model_file_ = client.export_model(model)
        self.classes_ = np.unique(labels)
        # The model sorts its classes as text, and lacks any whose rows all weigh 0.
        self._positions = positions_of(model._summary.classes, pd.Index(self.classes_))
        return self

    def predict(self, X: Table) -> npt.NDArray[Any]:
        return np.asarray(self._classify(X, probabilities=False)["label"], self.classes_.dtype)

    def predict_proba(self, X: Table) -> npt.NDArray[np.float64]:
        answers = self._classify(X, probabilities=True)
        probabilities = np.zeros((len(answers), len(self.classes_)))
        probabilities[:, self._positions] = answers.filter(regex="^p_")
        return probabilities

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.allow_nan = inputs.categorical = inputs.sparse = inputs.string = True
        return tags

    def _check_rows(self, X: Table, reset: bool) -> Table:
        as_it_is = isinstance(X, SparseMatrix) or hasattr(X, "columns")
        rows: Table = validate_data(
            self, X, reset=reset, skip_check_array=as_it_is, dtype=None, ensure_all_finite=False
        )
        return rows

    def _classify(self, X: Table, probabilities: bool) -> pd.DataFrame:
        check_is_fitted(self)
        X = self._check_rows(X, reset=False)
        with self._passing_model() as (client, name):
            return client.classify(client.import_model(name, self.model_file_), X, probabilities=probabilities)

    @contextmanager
    def _passing_model(self) -> Iterator[tuple[Client, str]]:
        """Yields a client and a new name, whose model is deleted afterwards."""
        with ExitStack() as stack:
            client = self.client if isinstance(self.client, Client) else stack.enter_context(Client(self.client))
            name = f"sklearn-{secrets.token_hex(8)}"
            try:
                yield client, name
            finally:
                with suppress(NotFoundError):
                    client._connection.retrying(lambda: client.delete_model(name))

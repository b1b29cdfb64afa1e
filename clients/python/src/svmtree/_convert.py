"""scikit-learn's fitted SVMs in the text formats of LIBSVM and LIBLINEAR, which they wrap and the server imports."""

from itertools import pairwise

import numpy as np
import numpy.typing as npt
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC
from sklearn.utils.validation import check_is_fitted

from ._labels import note_type, spell
from .errors import input_error

_KERNELS = {"rbf": "rbf", "linear": "linear", "poly": "polynomial", "sigmoid": "sigmoid"}
# The range of a feature of which nothing is known.
_UNKNOWN_REACH = 1e14


def convert(estimator: BaseEstimator) -> tuple[bytes, bytes, dict[str, object]]:
    """Returns the model file, the range file and the API's ImportNames."""
    estimator = getattr(estimator, "best_estimator_", estimator)  # of a search
    steps = [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
    *scalers, svm = (step for step in steps if step not in (None, "passthrough"))
    # A subclass could answer in another way.
    scalable = len(scalers) <= 1 and all(type(step) in (StandardScaler, MinMaxScaler) for step in scalers)
    if type(svm) not in (SVC, NuSVC, LinearSVC) or not scalable:
        raise input_error(
            f"cannot serve {' then '.join(type(step).__name__ for step in (*scalers, svm))}: "
            "only an SVC, NuSVC or LinearSVC, alone or after one StandardScaler or MinMaxScaler"
        )
    check_is_fitted(svm)
    features = list(getattr(scalers[0] if scalers else svm, "feature_names_in_", ()))
    ranges = _scaler_ranges(scalers[0]) if scalers else []
    if isinstance(svm, LinearSVC):
        lines = _liblinear_model(svm)
        if features and not ranges:  # without ranges, a wide model would have no features to name
            ranges = _ranges(np.zeros(len(features)), np.ones(len(features)), -_UNKNOWN_REACH, _UNKNOWN_REACH)
    else:
        lines = _libsvm_model(svm)
    names: dict[str, object] = {
        "features": features,
        "classes": [spell(label) for label in svm.classes_],
        "label_type": note_type(pd.Series(svm.classes_)),
    }
    return _file(lines), _file(ranges), names


def _libsvm_model(svm: SVC | NuSVC) -> list[str]:
    classes = len(svm.classes_)
    if svm.kernel not in _KERNELS:
        raise input_error(f"cannot serve the kernel {svm.kernel!r}: only {', '.join(_KERNELS)}")
    if svm.break_ties and classes > 2:
        raise input_error("cannot serve break_ties=True, as the server settles tied votes in LIBSVM's way")
    # For two classes, scikit-learn turns LIBSVM's signs round.
    sign = -1 if classes == 2 else 1
    coefficients, vectors = sign * _dense(svm.dual_coef_).T, sparse.csr_matrix(svm.support_vectors_)
    lines = [
        "svm_type c_svc",
        f"kernel_type {_KERNELS[svm.kernel]}",
        f"degree {svm.degree}",
        f"gamma {_words([svm._gamma])}",  # no public attribute has what "scale" came to
        f"coef0 {_words([svm.coef0])}",
        f"nr_class {classes}",
        f"total_sv {len(coefficients)}",
        f"rho {_words(-sign * svm.intercept_)}",
        f"label {_words(range(classes))}",
        f"nr_sv {_words(svm.n_support_)}",
        "SV",
    ]
    width = vectors.shape[1]
    for i, (start, end) in enumerate(pairwise(vectors.indptr)):
        entries = dict(zip((vectors.indices[start:end] + 1).tolist(), vectors.data[start:end].tolist(), strict=True))
        entries.setdefault(width, 0.0)  # so that the model knows its width
        lines.append(" ".join([_words(coefficients[i]), *(f"{index}:{value}" for index, value in entries.items())]))
    return lines


def _liblinear_model(svm: LinearSVC) -> list[str]:
    classes, weights = len(svm.classes_), _dense(svm.coef_)
    return [
        "solver_type L2R_L2LOSS_SVC",
        f"nr_class {classes}",
        f"label {_words([1, 0] if classes == 2 else range(classes))}",  # a lone machine's positive class comes first
        f"nr_feature {weights.shape[1]}",
        "bias 1",
        "w",
        *(_words(feature) for feature in weights.T),
        _words(np.broadcast_to(svm.intercept_, len(weights))),
    ]


def _scaler_ranges(scaler: StandardScaler | MinMaxScaler) -> list[str]:
    if isinstance(scaler, MinMaxScaler):
        if scaler.clip:
            raise input_error("cannot serve MinMaxScaler(clip=True), as the server does not clip")
        return _ranges(-scaler.min_ / scaler.scale_, 1 / scaler.scale_, *scaler.feature_range)
    if not scaler.with_std:
        raise input_error("cannot serve StandardScaler(with_std=False), which keeps no record of the features' spread")
    # None of n values lies more than sqrt(n) standard deviations from their mean (Samuelson, 1968).
    reach = np.sqrt(np.max(scaler.n_samples_seen_))
    if scaler.with_mean:
        return _ranges(scaler.mean_, scaler.scale_, -reach, reach)
    reach += np.abs(scaler.mean_ / scaler.scale_).max()
    return _ranges(np.zeros_like(scaler.scale_), scaler.scale_, -reach, reach)


def _ranges(centre: npt.NDArray[np.float64], unit: npt.NDArray[np.float64], lower: float, upper: float) -> list[str]:
    """Returns svm-scale's file for (x - centre) / unit. Rows far beyond lower and upper will be out of range."""
    centre, unit = centre.astype(float), unit.astype(float)
    ends = np.column_stack([centre + lower * unit, centre + upper * unit])
    return ["x", _words([lower, upper]), *(f"{j + 1} {_words(pair)}" for j, pair in enumerate(ends))]


def _dense(matrix: npt.ArrayLike | sparse.spmatrix) -> npt.NDArray[np.float64]:
    return np.asarray(sparse.csr_matrix(matrix).toarray(), float)


def _words(numbers: npt.ArrayLike) -> str:
    """Python writes each number with the digits that read back as exactly that number."""
    return " ".join(map(str, np.asarray(numbers).tolist()))


def _file(lines: list[str]) -> bytes:
    return "".join(line + "\n" for line in lines).encode()

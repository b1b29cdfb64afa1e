"""Served scikit-learn models give scikit-learn's labels."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC

import svmtree

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def assert_same_labels(client, name, estimator, x):
    client.import_sklearn(name, estimator)
    answers = client.classify(name, x.iloc[:, ::-1] if isinstance(x, pd.DataFrame) else x)
    np.testing.assert_array_equal(answers["label"], estimator.predict(x))
    return answers


@pytest.mark.parametrize("data", ["vehicle", "satimage", "letter", "shuttle"])
@pytest.mark.parametrize("scalers", [[], [StandardScaler], [MinMaxScaler]], ids=["raw", "standard", "minmax"])
@pytest.mark.parametrize("svm", [SVC, LinearSVC])
def test_every_test_row_of_the_example_sets(client, name, example, data, scalers, svm):
    train, test = example(data, "train")[:1500], example(data, "test")
    estimator = make_pipeline(*(scaler() for scaler in scalers), svm(C=4))
    estimator.fit(train.drop(columns="class"), train["class"])
    answers = assert_same_labels(client, name, estimator, test.drop(columns="class"))
    assert answers["out_of_range"].mean() < 0.01


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "steps",
    [
        [SVC(kernel="linear", C=0.01)],
        [StandardScaler(), SVC(kernel="poly", degree=2, coef0=1)],
        [StandardScaler(with_mean=False), SVC(gamma="auto", class_weight="balanced")],
        [MinMaxScaler((-2, 3)), SVC(kernel="sigmoid", gamma=0.01)],
        [MinMaxScaler(), "passthrough", NuSVC()],
        [StandardScaler(), LinearSVC(fit_intercept=False)],
        [StandardScaler(), LinearSVC(multi_class="crammer_singer")],
        [StandardScaler(), LinearSVC(penalty="l1", dual=False, C=0.01)],
    ],
    ids=str,
)
def test_other_settings(client, name, example, steps, classes):
    def arrays(part):
        frame = example("vehicle", part).assign(constant=7, zero=0)
        return frame.drop(columns="class").to_numpy(), 5 * (pd.factorize(frame["class"], sort=True)[0] % classes)

    assert_same_labels(client, name, make_pipeline(*steps).fit(*arrays("train")), arrays("test")[0])


@pytest.mark.parametrize("svm", [SVC, LinearSVC])
@pytest.mark.parametrize("named", [False, True])
def test_wide_rows(client, name, svm, named):
    x = sparse.random(200, 1200, 0.05, "csr", random_state=1)
    if named:
        x = pd.DataFrame(x.toarray()).add_prefix("word")
    assert_same_labels(client, name, svm().fit(x[:100], np.arange(100) % 3), x)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([PCA(), SVC()], "PCA then SVC"),
        ([MinMaxScaler(clip=True), SVC()], "clip"),
        ([StandardScaler(with_std=False), SVC()], "with_std"),
        ([SVC(break_ties=True)], "break_ties"),
        ([SVC(kernel=lambda a, b: np.dot(a, b.T))], "kernel"),
    ],
)
def test_what_would_answer_differently_is_refused(client, name, points, steps, cause):
    with pytest.raises(svmtree.InputError, match=cause):
        client.import_sklearn(name, make_pipeline(*steps).fit(points[["a", "b"]].to_numpy(), points["y"]))

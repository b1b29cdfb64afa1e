"""The estimator."""

import pickle

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import svmtree
from svmtree.sklearn import SVMTreeClassifier


@pytest.fixture(autouse=True)
def _no_model_is_left(client):
    before = client.list_models()
    yield
    assert client.list_models().equals(before)


def test_a_pipeline_in_cross_validation(server, points):
    pipeline = make_pipeline(StandardScaler(), SVMTreeClassifier(server.address))
    assert cross_val_score(pipeline, points[["a", "b"]], points["y"], cv=3, error_score="raise").min() > 0.9


def test_a_search_on_a_messy_frame(client, customers):
    estimator = SVMTreeClassifier(client, gamma=0.5, options={"ignore": ["note"]})
    search = GridSearchCV(estimator, {"cost": [1e-4, 32]}, scoring="roc_auc", cv=2, error_score="raise")
    search.fit(customers.drop(columns="churn"), customers["churn"])
    assert search.best_params_ == {"cost": 32}
    assert search.best_score_ > 0.7


def test_sparse_rows(client, points):
    pipeline = make_pipeline(OneHotEncoder(), SVMTreeClassifier(client, cost=8, gamma=0.5))
    assert pipeline.fit(points[["y"]], points["y"]).score(points[["y"]], points["y"]) == 1


def test_probabilities_follow_classes_after_pickling(client, points):
    x, y = points[["a", "b"]], np.array([10, 2, -1])[points["y"]]
    fitted = pickle.loads(pickle.dumps(SVMTreeClassifier(client, cost=8, gamma=0.5).fit(x, y)))
    probabilities = fitted.predict_proba(x)
    assert fitted.classes_.tolist() == [-1, 2, 10]
    np.testing.assert_array_equal(fitted.predict(x), y, strict=True)
    np.testing.assert_array_equal(fitted.classes_[probabilities.argmax(axis=1)], y)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_failed_calls_clean_up_too(client, points):
    x, estimator = points[["a", "b"]], SVMTreeClassifier(client, cost=8, gamma=0.5)
    with pytest.raises(svmtree.InputError, match="one class"):
        estimator.fit(x, np.zeros(len(x)))
    with pytest.raises(svmtree.InputError, match="row 0"):
        estimator.fit(x, points["y"]).predict(x.assign(a=np.inf))

"""The boosted-tree peers at their defaults: `boosting.py TASK`, where TASK is JSON.

Prints each peer's means over the folds as JSON.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from typing import TypedDict

import numpy as np
import pandas as pd
import sets
from numpy.typing import NDArray
from peer import quickest

Floats = NDArray[np.floating]
Classes = NDArray[np.integer]
# Gives each row's probabilities from its numbers, in which a category is its code.
Predictor = Callable[[Floats], Floats]


class Task(TypedDict):
    peers: list[str]
    table: str
    folds: int
    set: str
    timed: bool


def fit_xgboost(x: pd.DataFrame, y: Classes) -> Predictor:
    from xgboost import XGBClassifier

    booster = XGBClassifier(enable_categorical=True).fit(x, y).get_booster()
    return lambda rows: np.asarray(booster.inplace_predict(rows, validate_features=False))


def fit_lightgbm(x: pd.DataFrame, y: Classes) -> Predictor:
    from lightgbm import LGBMClassifier

    booster = LGBMClassifier(verbose=-1, n_jobs=-1).fit(x, y).booster_
    return lambda rows: np.asarray(booster.predict(rows))


def fit_catboost(x: pd.DataFrame, y: Classes) -> Predictor:
    from catboost import CatBoostClassifier

    categories = list(x.select_dtypes("category"))

    def coded(rows: Floats) -> pd.DataFrame:
        frame = pd.DataFrame(rows, columns=x.columns)
        return frame.fillna(dict.fromkeys(categories, -1)).astype(dict.fromkeys(categories, int))

    # With many classes its statistics of categories take far longer, and do no better.
    one_hot = 255 if y.max() > 1 else None
    model = CatBoostClassifier(verbose=0, allow_writing_files=False, cat_features=categories, one_hot_max_size=one_hot)
    model.fit(coded(numbers(x)), y)
    return lambda rows: np.asarray(model.predict_proba(coded(rows)))


PEERS = {"XGBoost": fit_xgboost, "LightGBM": fit_lightgbm, "CatBoost": fit_catboost}


def numbers(x: pd.DataFrame) -> Floats:
    codes = {name: x[name].cat.codes.replace(-1, np.nan) for name in x.select_dtypes("category")}
    return np.ascontiguousarray(x.assign(**codes), np.float32)


def splits(task: Task) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Yields training and test rows, with the label last."""
    if task["set"]:
        train, test = (pd.DataFrame(sets.read(task["set"], part)).add_prefix("x") for part in ("train", "test"))
        yield train, test
        return
    table = pd.read_csv(task["table"], keep_default_na=False, na_values=[""])
    table.columns = pd.Index([f"x{j}" for j in range(table.shape[1])])
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    for fold in range(task["folds"]):
        tested = np.arange(len(table)) % 3 == fold
        yield table[~tested], table[tested]


def measure(peer: str, train: pd.DataFrame, test: pd.DataFrame, timed: bool) -> dict[str, float]:
    classes, y = np.unique(train.iloc[:, -1].astype(str), return_inverse=True)
    x, rows = train.iloc[:, :-1], numbers(test.iloc[:, :-1])
    row_seconds = 0.0
    if timed:
        train_seconds, predict = quickest(lambda: PEERS[peer](x, y))
        batch = np.tile(rows, (-(-1000 // len(rows)), 1))
        row_seconds = quickest(lambda: predict(batch))[0] / len(batch)
    else:
        began = time.perf_counter()
        predict = PEERS[peer](x, y)
        train_seconds = time.perf_counter() - began
    p = predict(rows)
    if p.ndim == 1:
        p = np.column_stack([1 - p, p])
    is_true = test.iloc[:, -1].astype(str).to_numpy()[:, None] == classes
    return {
        "accuracy": float(is_true[np.arange(len(p)), p.argmax(1)].mean()),
        "log_loss": float(-np.log(np.maximum((p * is_true).sum(1), 1e-4)).mean()),
        "train_seconds": train_seconds,
        "row_seconds": row_seconds,
    }


def main(task: Task) -> None:
    for peer in task["peers"]:
        __import__(peer.lower())  # so that no time includes it
    folds = list(splits(task))
    results = {peer: pd.DataFrame(measure(peer, *fold, task["timed"]) for fold in folds) for peer in task["peers"]}
    print(json.dumps({peer: result.mean().to_dict() for peer, result in results.items()}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))

"""The peers on free text: `text.py SET TRAIN MANY`.

SET.train.csv.gz and SET.test.csv.gz have the text and then the label in their last
two columns. This writes those columns to TRAIN, and the test texts many times over
to MANY, for svmtree to read. It prints what it measured, from raw text, as JSON.
"""

import csv
import gzip
import json
import os
import random
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence

import fasttext
from peer import quickest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

Rows = list[list[str]]
Predictor = Callable[[list[str]], Iterable[str]]


def read(path: str) -> Rows:
    with gzip.open(path, "rt", newline="", encoding="utf-8") as file:
        return [row[-2:] for row in csv.reader(file)]


def write(path: str, rows: Iterable[Sequence[str]]) -> None:
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def linear_svc(rows: Rows) -> Predictor:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    pipeline = make_pipeline(make_union(words, pieces), LinearSVC(C=1))
    return pipeline.fit([text for text, _ in rows], [label for _, label in rows]).predict


def tokens(text: str) -> str:
    return " ".join(re.findall(r"\w+|[^\w\s]", text.lower()))


def fast_text(rows: Rows) -> Predictor:
    labels = sorted({label for _, label in rows})
    lines = [f"{tokens(text)} __label__{labels.index(label)}\n" for text, label in rows]
    # It learns in the file's order, which must not follow the classes.
    random.Random(1).shuffle(lines)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(lines)
        file.flush()
        model = fasttext.train_supervised(
            file.name, epoch=25, lr=0.5, wordNgrams=2, bucket=200_000, thread=len(os.sched_getaffinity(0)), verbose=0
        )

    def predict(texts: list[str]) -> list[str]:
        best, _ = model.predict([tokens(text) for text in texts])
        return [labels[int(label.removeprefix("__label__"))] for (label,) in best]

    return predict


def measure(fit: Callable[[Rows], Predictor], train: Rows, test: Rows) -> dict[str, float]:
    train_seconds, predict = quickest(lambda: fit(train))
    seconds, answers = quickest(lambda: predict([text for text, _ in test]))
    right = sum(answer == label for answer, (_, label) in zip(answers, test, strict=True))
    return {"train_seconds": train_seconds, "row_seconds": seconds / len(test), "accuracy": right / len(test)}


def main(name: str, train_path: str, many_path: str) -> None:
    (header, *train), (_, *test) = read(name + ".train.csv.gz"), read(name + ".test.csv.gz")
    many = [row[:1] for row in test] * 50
    write(train_path, [header, *train])
    write(many_path, [header[:1], *many])
    peers = {"linear_svc": measure(linear_svc, train, test), "fasttext": measure(fast_text, train, test)}
    print(json.dumps(peers | {"rows": len(many)}))


if __name__ == "__main__":
    main(*sys.argv[1:])

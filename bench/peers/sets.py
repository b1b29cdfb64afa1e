"""The benchmark's data. `sets.py NAME` writes one set for both sides to read.

A file is little-endian doubles: the number of features, then each row with its
class number last.
"""

import gzip
import sys
from pathlib import Path

import numpy as np

CACHE = Path(".cache/bench")
DEBIAN = CACHE / "debian"

# Rows, their labels, and how many of them are for training.
Set = tuple[np.ndarray, np.ndarray, int]


def reference(name: str) -> Set:
    train, test = (
        np.loadtxt(f"examples/data/{name}.{part}.csv.gz", str, delimiter=",", skiprows=1) for part in ("train", "test")
    )
    rows = np.vstack([train, test])
    return rows[:, :-1].astype(float), rows[:, -1], len(train)


def fashion(train_rows: int, test_rows: int) -> Set:
    def read(name: str, header: int) -> np.ndarray:
        with gzip.open(DEBIAN / "usr/share/datasets/fashion-mnist" / name) as file:
            return np.frombuffer(file.read(), np.uint8, offset=header)

    parts = (("train", train_rows), ("t10k", test_rows))
    x = [read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 784)[:n] for part, n in parts]
    y = [read(f"{part}-labels-idx1-ubyte.gz", 8)[:n] for part, n in parts]
    return np.vstack(x), np.concatenate(y), train_rows


def shuffled(x: np.ndarray, y: np.ndarray) -> Set:
    order = np.random.default_rng(0).permutation(len(y))
    return x[order], y[order], 2 * len(y) // 3


def mlbench(name: str) -> Set:
    import pyreadr

    frame = pyreadr.read_r(DEBIAN / f"usr/lib/R/site-library/mlbench/data/{name}.rda")[name]
    return shuffled(frame.drop(columns="Class").astype(float).to_numpy(), frame["Class"].to_numpy(str))


def digits() -> Set:
    from sklearn.datasets import load_digits

    return shuffled(*load_digits(return_X_y=True))


def shuttle_times_ten() -> Set:
    """Ten copies of each training row, each moved by up to half a unit."""
    x, y, n = reference("shuttle")
    copies = np.tile(x[:n], (10, 1))
    copies += np.random.default_rng(0).uniform(-0.5, 0.5, copies.shape)
    return np.vstack([copies, x[n:]]), np.concatenate([np.tile(y[:n], 10), y[n:]]), 10 * n


def blobs(classes: int, rows: int, features: int, spread: float) -> Set:
    """Overlapping Gaussian classes."""
    random = np.random.default_rng(0)
    y = np.arange(rows) % classes
    return shuffled(random.normal(0, spread, (classes, features))[y] + random.normal(size=(rows, features)), y)


def noisy(rows: int) -> Set:
    """Five classes of three clusters each, with a tenth of the labels random, and 14 useless columns of 30."""
    from sklearn.datasets import make_classification

    shape = {"n_informative": 12, "n_redundant": 4, "n_classes": 5, "n_clusters_per_class": 3}
    return *make_classification(rows + 20_000, 30, **shape, flip_y=0.1, class_sep=0.9, random_state=0), rows


def categories() -> Set:
    """Eight columns of codes and four of numbers, each of which adds to a score whose sign is the class."""
    random, rows = np.random.default_rng(0), 30_000
    codes = [random.integers(levels, size=rows) for levels in (250, 200, 100, 100, 50, 20, 10, 5)]
    numbers = random.normal(size=(rows, 4)).round(3)
    score = sum(random.normal(size=code.max() + 1)[code] for code in codes) + np.sin(2 * numbers).sum(1)
    return shuffled(np.column_stack([*codes, numbers]), score + random.normal(size=rows) > 0)


MAKERS = {
    "categories": categories,
    "1000-classes": lambda: blobs(1000, 15_000, 20, 1.5),
    "noisy-20k": lambda: noisy(20_000),
    "noisy-200k": lambda: noisy(200_000),
    "noisy-2m": lambda: noisy(2_000_000),
    "fashion": lambda: fashion(10_000, 2_000),
    "fashion-60k": lambda: fashion(60_000, 2_000),
    "shuttle-435k": shuttle_times_ten,
    "200-classes": lambda: blobs(200, 30_000, 20, 1.2),
    "2-classes": lambda: blobs(2, 15_000, 120, 0.15),
    "dna": lambda: mlbench("DNA"),
    "vowel": lambda: mlbench("Vowel"),
    "digits": digits,
}


def path(name: str, part: str) -> Path:
    return CACHE / "data" / f"{name}.{part}.f64"


def write(name: str) -> None:
    x, labels, train_rows = MAKERS[name]() if name in MAKERS else reference(name)
    rows = np.column_stack([x, np.unique(labels, return_inverse=True)[1]])
    # A small test set is repeated, so that a peer's fixed cost per call does not decide.
    test = np.tile(rows[train_rows:], (-(-1000 // (len(rows) - train_rows)), 1))
    (CACHE / "data").mkdir(exist_ok=True)
    for part, block in (("train", rows[:train_rows]), ("test", test)):
        np.append(x.shape[1], block).astype("<f8").tofile(path(name, part))


def read(name: str, part: str) -> np.ndarray:
    width = int(np.fromfile(path(name, part), "<f8", count=1)[0])
    return np.fromfile(path(name, part), "<f8", offset=8).reshape(-1, width + 1)


def scaled(name: str, dtype: type[np.floating] = np.float64) -> list[np.ndarray]:
    """Returns training rows and classes, then test ones, scaled as svmtree does."""
    train, test = read(name, "train"), read(name, "test")
    low, high = train[:, :-1].min(0), train[:, :-1].max(0)
    factor = np.divide(2, high - low, out=np.zeros_like(low), where=high > low)
    parts = []
    for rows in train, test:
        x = rows[:, :-1]
        x -= (low + high) / 2
        x *= factor
        parts += [np.ascontiguousarray(x, dtype), rows[:, -1].astype(int)]
    return parts


if __name__ == "__main__":
    write(sys.argv[1])

"""Trains on a pandas frame and classifies another, with the package in clients/python.

pip install ./clients/python
python examples/python/frames.py 127.0.0.1:50051
"""

import sys

import pandas as pd

import svmtree

fruit = pd.DataFrame(
    {
        "grams": [170, 190, 180, 115, None, 130, 7, 9, 8],
        "skin": ["green", "red", "green", "yellow", "yellow", "yellow", "red", "red", None],
        "kind": ["apple"] * 3 + ["banana"] * 3 + ["cherry"] * 3,
    }
)
new = pd.DataFrame({"skin": ["yellow", "red"], "grams": [120, 8]}, index=["first", "second"])

with svmtree.Client(sys.argv[1]) as client:
    print(client.train("basket", fruit, label="kind"))
    print(client.classify("basket", new)["label"].to_string())

"""Errors name their cause and place."""

import pickle

import numpy as np
import pytest

import svmtree

QUICK = {"cost": 8, "gamma": 0.5}


def test_a_bad_cell_is_found_in_any_batch(client, name, points):
    client.train(name, points, "y", **QUICK)
    frame = points.sample(70_000, replace=True, random_state=1).set_axis([f"r{i}" for i in range(70_000)])
    frame.loc["r69000", "b"] = np.inf
    for call in (
        lambda: client.classify(name, frame),
        lambda: client.evaluate(name, frame),
        lambda: client.train(name, frame, "y", **QUICK),
        lambda: client.train(name, points, "y", gate=frame, min_accuracy=0.5, **QUICK),
    ):
        with pytest.raises(svmtree.InputError, match=r"row 69000 .*\(index 'r69000'\)") as raised:
            call()
        error = pickle.loads(pickle.dumps(raised.value))
        assert (error.row, error.index, error.column) == (69_000, "r69000", "b")


def test_a_missing_label(client, name, points):
    with pytest.raises(svmtree.InputError, match="row 4 has no label"):
        client.train(name, points.assign(y=points["y"].mask(points.index == 4)), "y")


def test_a_missing_column(client, name, points):
    client.train(name, points, "y", **QUICK)
    with pytest.raises(svmtree.InputError, match='missing column "b"'):
        client.classify(name, points[["a", "y"]])


def test_an_upload_that_fails_midway_leaves_nothing(client, server, name, points):
    frame = points.sample(70_000, replace=True, random_state=1).assign(tags=["a"] * 69_999 + [["a"]])
    before = server.run("datasets", "list", "--json")
    with pytest.raises(svmtree.InputError, match="such as a list") as raised:
        client.train(name, frame, "y")
    assert raised.value.column == "tags"
    with pytest.raises(svmtree.InputError):
        client.train("not a name", points, "y")
    assert server.run("datasets", "list", "--json") == before


@pytest.mark.parametrize(
    ("arguments", "option"),
    [
        ({"label": "z"}, "label"),
        ({"label": [1, 2]}, "label"),
        ({"label": "y", "kernel": "round"}, "kernel"),
        ({"label": "y", "cost": "high"}, "cost"),
        ({"label": "y", "cost": -1}, "cost"),
        ({"label": "y", "min_accuracy": 0.5}, "gate"),
    ],
)
def test_bad_arguments(client, name, points, arguments, option):
    with pytest.raises(svmtree.InputError) as raised:
        client.train(name, points, **arguments)
    assert raised.value.option == option


def test_an_unknown_option(client, name, points):
    with pytest.raises(TypeError, match="'C'"):
        client.train(name, points, "y", C=1)

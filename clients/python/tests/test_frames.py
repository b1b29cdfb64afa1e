"""What goes in and what comes out."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy import sparse

import svmtree

QUICK = {"cost": 8, "gamma": 0.5}


@pytest.mark.parametrize("ignored", [[], ["note"]])
def test_a_messy_frame_gives_the_command_lines_answers(client, server, name, customers, tmp_path, ignored):
    file = tmp_path / "customers.csv"
    customers.drop(columns=ignored).to_csv(file, index=False)
    server.run("train", f"{name}-file", file, "--label", "churn")
    expected = server.classify(f"{name}-file", file, "--probabilities", "--explain", "2", "--top-k", "2")
    before = customers.copy()

    model = client.train(name, customers, label="churn", ignore=ignored)
    assert model.columns == client.get_model(f"{name}-file").columns
    for ref in name, f"{name}-file":
        answers = client.classify(ref, customers, probabilities=True, explain=2, top_k=2)
        assert answers.index.equals(customers.index)
        answers = answers[expected.columns].astype({"label_2": object}).reset_index(drop=True)
        assert_frame_equal(answers, expected, check_dtype=False, rtol=1e-5)
    assert_frame_equal(customers, before)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([10, -2, 3], np.int8),
        np.array([1.0, 2.0, 30.0]),
        np.array([0.1, 0.25, 1e-7], np.float32),
        np.array([True, False, True]),
        pd.array([1, 2, 3], "Int64"),
        pd.array(["1", "02", "3"], "string"),
        ["1", "2", "3"],
        [" <=50K", "NA", "Cafe\u0301"],
        [1, "two", 3.5],
        pd.Categorical(["low", "high", "mid"], ["low", "mid", "high", "unused"], ordered=True),
        pd.Categorical([3, 1, 2]),
        pd.cut([1, 5, 9], 3),
        pd.to_datetime(["2024-01-01", "2024-02-01", "2024-03-01"]),
    ],
    ids=lambda labels: f"{pd.Series(labels).dtype}-{labels[0]}",
)
def test_labels_keep_their_type_for_any_client(client, server, name, points, labels):
    points["y"] = pd.Series(labels).take(points["y"]).set_axis(points.index)
    client.train(name, points, label="y", **QUICK)
    with svmtree.Client(server.address) as other:
        assert_series_equal(other.classify(name, points)["label"], points["y"], check_names=False)
        assert other.evaluate(name, points).accuracy == 1


def test_whole_numbers_from_a_file_are_integers(client, server, name, points, tmp_path):
    points.to_csv(tmp_path / "points.csv", index=False)
    server.run("train", name, tmp_path / "points.csv", "--cost", "8", "--gamma", "0.5")
    assert client.classify(name, points)["label"].tolist() == points["y"].tolist()


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.ndarray.tolist, sparse.csc_matrix])
def test_arrays(client, name, points, form):
    x, y = form(points[["a", "b"]].to_numpy()), points["y"].to_numpy()
    client.train(name, x, y, **QUICK)
    assert client.classify(name, x)["label"].tolist() == y.tolist()
    assert client.evaluate(name, x, y).accuracy == 1


def test_other_dtypes_give_the_same_answers(client, name, customers):
    model = client.train(name, customers, "churn", ignore="note", **QUICK)
    expected = client.classify(model, customers)
    retyped = customers.assign(
        spend=[None if pd.isna(value) else decimal.Decimal(str(value)) for value in customers["spend"]],
        calls=customers["calls"].astype("category"),
        plan=customers["plan"].astype("string"),
        city=customers["city"].astype("category"),
        member=customers["member"].astype("boolean"),
        extra=[[1]] * len(customers),
    )
    joined = customers["joined"]
    zoned = joined.dt.tz_localize("UTC").dt.tz_convert(datetime.timezone(datetime.timedelta(hours=9)))
    for dates in zoned, joined.dt.date, joined.dt.strftime("%Y-%m-%d"), joined.dt.to_period("D"):
        assert_frame_equal(client.classify(model, retyped.assign(joined=dates).iloc[:, ::-1]), expected)
    assert_frame_equal(client.classify(model, customers.astype(object)), expected)


def test_stated_kinds_and_flags_for_numbers(client, name, points):
    frame = points.assign(zip=points["y"] * 100, flag=points["y"] % 2, day=["03/04/2024", "04/05/2024"] * 30)
    model = client.train(name, frame, "y", text=["zip"], date=["day"], date_order="dmy", **QUICK)
    assert model.columns[2:] == [("zip", "category"), ("flag", "number"), ("day", "date")]
    retyped = frame.astype({"zip": float, "flag": bool}).assign(day=pd.to_datetime(frame["day"], dayfirst=True))
    assert_frame_equal(client.classify(model, retyped), client.classify(model, frame))


@pytest.mark.parametrize("gap", [" ", "?"])
def test_numbers_that_a_gap_left_as_strings(client, name, points, gap):
    frame = points.assign(a=points["a"].round(3).astype(str).mask(points.index % 9 == 0, gap), b=["101", "102"] * 30)
    assert client.train(name, frame, "y", **QUICK).columns == [("a", "number"), ("b", "category")]


def test_many_batches_keep_their_order(client, name, customers):
    client.train(name, customers, "churn", ignore="note", **QUICK)
    picks = np.random.default_rng(3).integers(len(customers), size=100_000)
    assert_frame_equal(client.classify(name, customers.iloc[picks]), client.classify(name, customers).iloc[picks])


def test_long_texts_are_sent_in_smaller_batches(start_server, name, points):
    with svmtree.Client(start_server("--max-message-size", "5MiB").address) as client:
        client.train(name, points.assign(text=["p", "q"] * 30), "y", **QUICK)
        long = points.assign(text=[f"{i}" + "x" * 100_000 for i in range(60)])
        assert len(client.classify(name, long)) == 60


def test_no_rows(client, name, points):
    client.train(name, points, "y", calibrate=True, **QUICK)
    empty = client.classify(name, points[:0], probabilities=True)
    assert list(empty.columns) == list(client.classify(name, points, probabilities=True).columns)
    assert empty.empty


def test_thresholds_and_marks(client, name, points):
    client.train(name, points, "y", calibrate=True, **QUICK)
    points.loc[7, "b"] = 1e6
    answers = client.classify(name, points, probabilities=True, thresholds={1: 0.01}, min_membership=0.01)
    assert ((answers["label"] == 1) == (answers["p_1"] >= 0.01)).all()
    assert (
        answers.index[answers["out_of_range"]].tolist() == answers["out_of_range_cause"].dropna().index.tolist() == [7]
    )
    assert answers.loc[7, "out_of_range_cause"].startswith("b: ")
    assert answers.loc[7, "uncertain"]


def test_evaluation(client, name, points):
    client.train(name, points, "y", **QUICK)
    points.loc[:1, "y"] = [1, 9]
    scores = client.evaluate(name, points)
    assert (scores.rows, scores.accuracy, scores.log_loss) == (60, 58 / 60, None)
    assert scores.confusion.loc[1].tolist() == [1, 19, 0]
    assert scores.classes.loc["9", "recall"] == 0


def test_a_label_series_is_no_feature(client, name, points):
    assert [column for column, _ in client.train(name, points, points["y"], **QUICK).columns] == ["a", "b"]
    with pytest.raises(svmtree.InputError, match="another index"):
        client.train(name, points, points["y"][::-1], **QUICK)


def test_weights(client, name, points):
    noisy = pd.concat([points.assign(w=1.0), *[points.assign(w=0.0, y=(points["y"] + 1) % 3)] * 2])
    client.train(name, noisy, "y", weight="w", **QUICK)
    assert client.evaluate(name, points).accuracy == 1

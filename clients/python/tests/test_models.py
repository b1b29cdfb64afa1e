"""The calls that manage models, and how a model shows itself."""

from html.parser import HTMLParser

import pytest
from pandas.testing import assert_frame_equal

import svmtree

QUICK = {"cost": 8, "gamma": 0.5}


def test_a_models_life(client, name, points, tmp_path):
    first = client.train(name, points, "y", **QUICK)
    client.export_model(first, tmp_path / "m.svmtree")
    assert client.import_model(name, tmp_path / "m.svmtree", alias="canary").ref == f"{name}@2"
    assert client.list_models(name)["aliases"].tolist() == [["default"], ["canary"]]
    assert client.set_alias(name, "default", "canary").version == 2
    assert client.rollback(name).version == 1
    assert client.history(name)["action"].tolist()[:2] == ["rollback", "move"]
    client.delete_alias(name, "canary")
    client.import_model(name, client.export_model(name), alias="spare")
    assert client.prune(name, keep=1) == [2]
    client.delete_alias(name, "spare")
    client.delete_version(name, 3)
    assert client.list_models(name)["version"].tolist() == [1]
    client.delete_model(name)
    with pytest.raises(svmtree.NotFoundError):
        client.get_model(name)


def test_one_version_of_a_split_answers_a_whole_frame(client, name, points):
    client.train(name, points, "y", **QUICK)
    client.train(name, points.assign(y=(points["y"] + 1) % 3), "y", alias="canary", **QUICK)
    client.split(name, "canary", 0.5)
    frame = points.sample(100_000, replace=True, random_state=1)
    for _ in range(4):
        assert (client.classify(name, frame)["label"] == frame["y"]).mean() in (0, 1)


def test_the_gate(client, name, points):
    client.train(name, points, "y", gate=points.iloc[:, ::-1], min_recall={0: 0.9}, **QUICK)
    x, y = points[["a", "b"]].to_numpy(), points["y"].to_numpy()
    with pytest.raises(svmtree.ConflictError, match="gate"):
        client.train(f"{name}-array", x, y, gate=x, gate_label=y[::-1], min_accuracy=0.9, **QUICK)


def test_a_recipe_rebuilds_its_model(client, name, points):
    tuned = client.train(name, points, "y", class_weight={0: 2})
    assert tuned.score == 1
    assert tuned.importance.index[0] == "a"
    rebuilt = client.train(name, points, "y", **tuned.recipe)
    assert_frame_equal(client.classify(rebuilt, points), client.classify(tuned, points))


def test_findings_are_warnings(client, name, points):
    with pytest.warns(svmtree.TrainingWarning, match="same"):
        model = client.train(name, points.assign(same=1), "y", **QUICK)
    assert "same" in [finding.column for finding in model.findings]


def test_export_refuses_another_formats_name(client, tmp_path):
    with pytest.raises(svmtree.InputError, match="onnx"):
        client.export_model("any", tmp_path / "model.onnx")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("structure", ["confusion", "one-vs-one"])
def test_labels_stay_text_in_the_tree(client, name, points, structure):
    labels = ["<img src=x>", "</pre>&lt;", "\x1b[2J"]
    model = client.train(name, points, [labels[y] for y in points["y"]], ignore="y", structure=structure, **QUICK)
    page = Page(model._repr_html_())
    assert page.tags == {"pre", "b", "span"}
    assert page.text == repr(model)
    assert all(text in page.text for text in [*labels[:2], r"\x1b[2J"])

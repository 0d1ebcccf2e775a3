"""`predict` and its table."""

from pathlib import Path

import pytest
from support.classifying import FLOWER, TOWER, fit, predicted, use
from support.commands import refused, run
from support.pictures import crops
from support.reviewing import rows
from support.standins import write_vit_with_registers

from aristotelian import ImageClassifier
from aristotelian.backbones.backbone import Backbone
from aristotelian.classifier.csv_files import as_text
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.method.selection.search import ridge


def test_predict_labels_a_folder_and_flags_a_stranger():
    crops("digit", 1)[0].save("digit.png")
    table = predicted("new", "digit.png")
    assert list(table[0]) == ["path", "label", "confidence", "unfamiliar"]
    assert [row["label"] for row in table[:4]] == [FLOWER] * 2 + [f"'{TOWER}"] * 2
    assert (table[0]["path"], table[0]["unfamiliar"], table[4]["unfamiliar"]) == ("new/007/1-0.png", "False", "True")
    assert min(float(row["confidence"]) for row in table[:4]) > max(0.9, float(table[4]["confidence"]))


def test_an_unreadable_file_gets_a_row_and_the_others_are_written_before_the_error():
    Path("new/007/1-00.png").write_text("no picture")
    assert "--skip-unreadable" in refused("predict", "my.model", "new", "--top", 2)
    table = rows("predictions.csv")
    assert [(bool(row["label"]), bool(row["error"])) for row in table].count((True, False)) == 4
    assert (table[1]["path"], table[1]["label"], bool(table[1]["error"])) == ("new/007/1-00.png", "", True)
    assert predicted("new", "--top", 2, "--skip-unreadable") == table
    assert "1 image cannot be read" in refused("predict", "my.model", "new/007/1-00.png", "--skip-unreadable")


@pytest.mark.parametrize(
    ("cell", "escaped"),
    [("=1+1", True), ("@SUM(A1)", True), ("-2+3", True), ("\t=A1", True), ("-1", False), ("+", False), ("NA", False)],
)
def test_only_a_formula_is_escaped(cell, escaped):
    assert as_text(cell) == "'" * escaped + cell


def test_a_model_follows_its_folder_of_weights(monkeypatch):
    monkeypatch.setattr(BackboneConfig, "load", lambda config, _: Backbone(config.spec, 64, "cpu", "fp32"))
    write_vit_with_registers(Path("weights"))
    run(*fit("new", "my.model", "--backbone", "someone/vit", "--weights", "weights", "--image-size", 64))
    before = predicted("new")
    Path("weights").rename("moved")
    assert "should be in" in refused("predict", "my.model", "new")
    assert predicted("new", "--weights", "moved") == before


def test_predict_runs_no_deeper_than_the_chosen_layer():
    use(ridge({("block2", "mean"): 384}))
    model = ImageClassifier.load("my.model")
    with model._model.backbones.first._network.steps[2].register_forward_pre_hook(lambda *_: pytest.fail("block3 ran")):
        assert model.predict(crops("flower", 1, seed=5)).tolist() == [FLOWER]

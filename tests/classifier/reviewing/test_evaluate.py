"""What `predict`, `evaluate` and `embed` report of a model."""

import html
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support.commands import refused, run
from support.pictures import write_classes
from support.reviewing import DIGIT, FLOWER, SMALL, TOWER, WRONG, rows

from aristotelian import ImageClassifier
from aristotelian.classifier.model.file import load_model


def metrics_file():
    return json.loads(Path("evaluation/metrics.json").read_text())


def test_predict_gives_the_runners_up_in_order():
    run("predict", "my.model", "new/007", "--top", 9)
    row = rows("predictions.csv")[0]
    assert list(row)[3:] == ["unfamiliar", "label_2", "confidence_2", "label_3", "confidence_3"]
    assert (row["label"], {row["label_2"], row["label_3"]}) == (FLOWER, {f"'{TOWER}", DIGIT})
    confidences = [float(row[name]) for name in ("confidence", "confidence_2", "confidence_3")]
    assert (sorted(confidences, reverse=True), sum(confidences)) == (confidences, pytest.approx(1, abs=0.002))
    assert "--top is 0" in refused("predict", "my.model", "new", "--top", 0)


def test_evaluate_counts_a_mistake_and_a_class_that_the_model_lacks(capsys):
    Path("new/007/1-0.png").rename("new/NA/flower.png")
    write_classes(Path("new"), {"other": "digit"}, 2, seed=5)
    run("evaluate", "my.model", "new")
    scores, said = metrics_file(), capsys.readouterr()
    assert (scores["images"], scores["accuracy"], scores["majority_accuracy"], scores["seen"]) == (8, 62.5, 37.5, 0)
    assert scores["classes"][FLOWER] == {"images": 1, "precision": 50, "recall": 100}
    assert scores["classes"]["other"] == {"images": 2, "precision": None, "recall": 0}
    assert "no class 'other'" in said.err
    assert "Accuracy: 62.5%" in said.out
    table = {row["path"]: row for row in rows("evaluation/predictions.csv")}
    assert [table["new/NA/flower.png"][name] for name in ("label", "predicted", "correct")] == [DIGIT, FLOWER, "False"]
    assert table[f"new/{TOWER}/1-0.png"]["predicted"] == f"'{TOWER}"
    assert "none of the labels 'other'" in refused("evaluate", "my.model", "new", "--include", "other/*")


def test_the_scores_leave_out_fitted_images_their_copies_and_their_groups_with_no_flag(capsys):
    Image.open("photos/007/0-1.png").save("new/007/renamed.tif")
    Image.open("photos/007/0-2.png").resize((168, 144)).save("new/007/resaved.jpg", quality=90)
    Path("new/NA/1-0.png").rename("new/NA/0-2.png")
    run("evaluate", "my.model", "new")
    said = capsys.readouterr().err
    assert re.search(r"(?s)1 image that.*fitted on.*renamed.*1 image copied.*resaved.*1 image of its groups.*0-2", said)
    assert all(line in html.unescape(Path("evaluation/report.html").read_text()) for line in said.splitlines())
    assert [metrics_file()[name] for name in ("images", "seen", "scored")] == [5, 3, "unseen"]
    assert Counter(row["seen"] for row in rows("evaluation/predictions.csv")) == {"True": 3, "False": 5}
    run("evaluate", "my.model", "new", "--skip-seen")
    assert len(rows("evaluation/predictions.csv")) == 5


def test_scores_of_seen_images_alone_are_marked_as_such(capsys):
    run("evaluate", "my.model", "photos")
    assert "Accuracy on seen images: " in capsys.readouterr().out
    assert [metrics_file()[name] for name in ("images", "seen", "scored")] == [18, 18, "seen"]
    assert "No image is left" in refused("evaluate", "my.model", "photos", "--skip-seen")


def test_the_model_remembers_its_column_of_groups_and_says_when_it_is_lacking(capsys):
    for folder in ("photos", "new"):
        paths = sorted(Path(folder).glob("*/*.png"))
        lesions = [f"{path.parent.name}{path.stem[-1]}{folder * (path.stem == '1-1')}" for path in paths]
        table = pd.DataFrame({"path": paths, "label": [path.parent.name for path in paths], "lesion": lesions})
        table[table["label"] != TOWER].to_csv(f"{folder}.csv", index=False)
    run("fit", "photos.csv", "-o", "my.model", *SMALL, "--group-column", "lesion")
    run("evaluate", "my.model", "new.csv")
    assert [metrics_file()[name] for name in ("images", "seen")] == [2, 2]
    capsys.readouterr()
    run("evaluate", "my.model", "new")
    assert "groups from the column 'lesion', but none is given for 6 images" in capsys.readouterr().err


def test_evaluate_takes_only_the_test_split():
    Path("set").mkdir()
    Path("photos").rename("set/train")
    Path("new").rename("set/test")
    run("evaluate", "my.model", "set")
    assert [row["path"].split("/")[1] for row in rows("evaluation/predictions.csv")] == ["test"] * 6


def test_no_output_overwrites_an_input(no_backbone):
    Path("predictions.csv").write_text("path,label\nnew/007/1-0.png,007\n")
    shutil.copy("my.model", "next.html")
    shutil.copy("my.model.examples", "next.html.examples")
    for words in (
        ("evaluate", "my.model", "predictions.csv", "-o", "."),
        ("audit", "my.model", "-o", "my.model"),
        ("audit", "my.model", "-o", WRONG),
        ("suggest", "next.html", "new"),
        ("suggest", "my.model", "new", "-o", "new/007/1-0.png"),
        ("embed", "new", "-o", "new/007/1-0.png"),
    ):
        assert "also an input" in refused(*words)
    assert "cannot be written" in refused("evaluate", "my.model", "new", "-o", "my.model")
    assert "both the table and its page" in refused("audit", "my.model", "-o", "suspects.html")
    assert "Ask for 1 or more" in refused("suggest", "my.model", "new", "-n", 0)


def test_embed_writes_the_features_that_a_model_holds():
    Path("photos/broken.jpg").write_text("no picture")
    assert "--skip-unreadable" in refused("embed", "photos", *SMALL)
    assert "Unknown dinov2-small layer" in refused("embed", "photos", *SMALL, "--layers", "block99")
    run("embed", "photos", *SMALL, "--layers", "norm", "block2", "--skip-unreadable")
    table, examples = pd.read_parquet("features.parquet").set_index("path"), load_model(Path("my.model")).examples
    assert list(table) == [f"{layer}.{pooling}" for layer in ("block2", "norm") for pooling in ("mean", "cls", "sd")]
    written = np.stack(table.loc[examples.names, "norm.cls"])
    assert written == pytest.approx(examples.features["norm", "cls"][:, 0], abs=1e-3)
    in_python = ImageClassifier(image_size=56).embed(examples.names, layers=["norm"])
    assert np.stack(in_python["norm.cls"]) == pytest.approx(written, abs=1e-3)

"""`audit`, `relabel` and `suggest`, which lead to a better model."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.commands import refused, run
from support.pictures import crops, write_classes
from support.reviewing import CLASSES, DIGIT, FLOWER, SMALL, TOWER, WRONG, changes, labels, rows

from aristotelian import AristotelianError, ImageClassifier
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.file import load_model


def test_audit_lists_every_example_with_the_wrong_label_first_and_needs_no_images(no_backbone):
    shutil.rmtree("photos")
    run("audit", "my.model")
    table = rows("suspects.csv")
    assert list(table[0].values())[:3] == [WRONG, FLOWER, f"'{TOWER}"]
    doubts = [float(row["doubt"]) for row in table]
    assert (len(table), doubts) == (18, sorted(doubts, reverse=True))
    assert doubts[0] > 0.5 > doubts[1]
    before = Path("my.model").read_bytes()
    run("relabel", "my.model", "suspects.csv")
    assert Path("my.model").read_bytes() == before
    run("relabel", "my.model", "suspects.csv", "--label-column", "suggested")
    assert labels()[WRONG] == TOWER


@pytest.mark.parametrize("method", ["blend", "blend_turns", "ours", "paper"])
def test_relabel_gives_what_a_fit_on_the_corrected_images_would(method, monkeypatch):
    write_classes(Path("new"), {FLOWER: "china"}, 1, seed=4)
    run("fit", "new", "-o", "my.model", *SMALL, "--method", method)
    with monkeypatch.context() as patch:
        patch.setattr(BackboneConfig, "load", lambda *_: pytest.fail("The backbone was loaded."))
        run(*changes("path,label\nnew/007/4-0.png,third\nnew/NA/1-1.png,\n"))
        run("audit", "my.model")
    assert rows("suspects.csv")[-1]["doubt"] == ""
    Path("new/third").mkdir()
    Path("new/007/4-0.png").rename("new/third/4-0.png")
    Path("new/NA/1-1.png").unlink()
    run("fit", "new", "-o", "whole.model", *SMALL, "--method", method)
    changed, whole = map(ImageClassifier.load, ("my.model", "whole.model"))
    assert (changed.classes_.tolist(), changed.estimate_) == (whole.classes_.tolist(), whole.estimate_)
    queries = crops("china", 2, seed=9)
    # Vetted labels are no fair sample, so the model keeps its earlier temperature. Its scores are the same.
    logs = [np.log(each.predict_proba(queries)) for each in (changed, whole)]
    scores = [(each - each.mean(1, keepdims=True)) / each.std(1, keepdims=True) for each in logs]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


@pytest.mark.parametrize(
    "text",
    [
        "photos/007/0-1.png,NA\n",
        "\ufeffFile;Class\r\n007\\0-1.png; NA\u200b\r\n",
        "label,path\nNA,{folder}/photos/007/0-1.png\nNA,./photos/007/0-1.png\n",
    ],
)
def test_relabel_takes_other_spellings_of_a_table_and_a_path(text):
    before = labels()
    run(*changes(text.format(folder=Path.cwd())))
    assert labels() == before | {"photos/007/0-1.png": DIGIT}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,label\n007/0-1.png,NA\nno.png,NA\n0-2.png,NA\n", r"(?s)Line 3.*not among.*Line 4.*could be photos/"),
        ("path,label\n007/0-1.png,NA\n007/0-1.png,\n", "Line 3.*again, with another label"),
        ("path,label\n007/0-1.png\n", "Line 2.*too few cells"),
        ("path,label\n007/0-1.png,a,b\n", "Line 2.*more cells"),
        ("path,label,class\n007/0-1.png,,NA\n", "several columns of labels"),
        ("path,doubt\n007/0-1.png,1\n", "no column `label`.*--label-column"),
        ("", "is empty"),
    ],
)
def test_a_faulty_table_changes_nothing(text, message):
    before = Path("my.model").read_bytes()
    assert re.search(message, refused(*changes(text)))
    assert Path("my.model").read_bytes() == before


def test_relabel_reports_a_lost_class_and_keeps_two(capsys):
    run(*changes("path,label\n" + "".join(f"NA/0-{number}.png,\n" for number in range(6))))
    assert "no example left: 'NA'" in capsys.readouterr().out
    flowers = "".join(f"{name},\n" for name, label in labels().items() if label == FLOWER)
    assert "needs 2 to" in refused(*changes(f"path,label\n{flowers}"))


def test_examples_with_one_path_or_an_undecodable_one_can_be_relabelled():
    crops("flower", 1, seed=7)[0].save("photos/007/0-1.png")
    crops("flower", 1, seed=8)[0].save(os.fsdecode(b"photos/007/caf\xe9.png"))
    run("add", "my.model", "photos")
    assert re.search("could be .*png#.*png#", refused(*changes("path,label\nphotos/007/0-1.png,\n")))
    run("audit", "my.model")
    odd = sorted(row["path"] for row in rows("suspects.csv") if re.search("#|caf", row["path"]))
    run(*changes(f"path,label\n{odd[1]},\n{odd[2]},\n"))
    assert len(load_model(Path("my.model")).examples) == 18


def test_suggest_skips_known_images_and_its_filled_in_table_is_what_add_takes(capsys):
    Path("new").rename("=new")
    run("suggest", "my.model", "=new", "photos", "=new", "-n", 4)
    assert "Leaving out 24 images" in capsys.readouterr().err
    table = pd.read_csv("next.csv", dtype=str, keep_default_na=False)
    assert (len(table), set(table["label"]), set(table["path"].str[:7])) == (4, {""}, {"./=new/"})
    table.assign(label=table["suggested"]).to_csv("next.csv", index=False)
    run("add", "my.model", "next.csv")
    assert (len(labels()), set(labels().values())) == (22, set(CLASSES))
    assert "does not have already" in refused("suggest", "my.model", "photos")


def test_the_estimator_does_the_whole_job_with_arrays_and_numbers():
    images, new = [*crops("china", 5), *crops("digit", 5)], [*crops("china", 1, seed=1), *crops("digit", 2, seed=1)]
    model = ImageClassifier(image_size=56).fit(images, [10] * 4 + [2] * 6)
    assert model.audit(output="suspects.csv").iloc[0, :3].tolist() == ["image 4", 2, 10]
    model.relabel({"image 4": 10, "image 9": None}).relabel(changes("path,label\nimage 8,\n")[2])
    assert sorted(model.audit()["label"]) == [2] * 3 + [10] * 5
    assert sorted(model.suggest([images[0], *new], 5).index) == [1, 2, 3]
    with pytest.warns(UserWarning, match="1 image that the model was fitted on"):
        scores = model.evaluate([images[0], *new], [10, 10, 2, 2], skip_seen=True, output="out")
    assert (scores["images"], scores["accuracy"], list(scores["classes"])) == (3, 100, [2, 10])
    assert len(rows("out/predictions.csv")) == 3
    with pytest.raises(AristotelianError, match="'cat' is not one"):
        model.relabel({"image 0": "cat"})
    model.save("numbers.model")
    with pytest.raises(AristotelianError, match="also an input"):
        model.audit(output="numbers.model")

"""An estimate rests on a fair sample of every class, or is not given."""

import html
import shutil
from pathlib import Path

from support.classifying import FLOWER, TOWER, fit
from support.commands import refused, run
from support.pictures import write_classes
from support.reviewing import changes, rows

from aristotelian import ImageClassifier
from aristotelian.classifier.model.file import load_model


def test_a_class_of_one_image_leaves_no_estimate(capsys):
    Path("new/007/1-0.png").unlink()
    run(*fit("new"))
    assert "no estimate of its accuracy, because the class '007' has only one image" in capsys.readouterr().out
    assert ImageClassifier.load("my.model").balanced_estimate_ is None


def test_a_correction_leaves_no_estimate_until_every_class_has_new_examples(capsys):
    scale = load_model(Path("my.model")).head.logit_scale
    run(*changes("path,label\nphotos/007/0-0.png,\n"))
    said, page = capsys.readouterr().out.splitlines()[:-1], html.unescape(Path("my.model.html").read_text())
    assert any("no estimate" in line and "`relabel` vetted" in line for line in said)
    assert all(line in page for line in said)
    assert "Recall" not in page
    assert load_model(Path("my.model")).head.logit_scale == scale
    run("add", "my.model", "new")
    assert ImageClassifier.load("my.model").estimate_.images == 4


def test_renaming_a_class_keeps_the_estimate():
    model = ImageClassifier.load("my.model")
    before = model.estimate_
    model.relabel({f"photos/007/0-{number}.png": "0 flower" for number in range(6)})
    assert (model.classes_.tolist(), model.estimate_) == (["0 flower", TOWER], before)


def test_suggested_images_are_not_counted_however_their_labels_come_back(capsys):
    before = Path("my.model").read_bytes()
    run("suggest", "my.model", "new", "-n", 3)
    assert (len(rows("next.csv")), Path("my.model").read_bytes()) == (3, before)
    run("add", "my.model", shutil.copytree("new", "sorted"))
    assert "leave out 3 examples that `suggest` picked" in capsys.readouterr().out
    assert ImageClassifier.load("my.model").estimate_.images == 13


def test_add_takes_groups_for_images_that_the_model_has_and_sends_a_new_label_to_relabel():
    run(*fit(write_classes(Path("new"), {FLOWER: "flower"}, 1, seed=2)))
    run("add", "my.model", "new", "--group-pattern", r"/(\d)-")
    assert sorted(load_model(Path("my.model")).examples.groups) == list("11112")
    said = refused("add", "my.model", "new/007/1-0.png", "--label", "rose")
    assert ("use `relabel`" in said, said.count("1-0.png")) == (True, 1)

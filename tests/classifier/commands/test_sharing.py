"""The pair of files: `MODEL`, which gives no example away, and `MODEL.examples`."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support.classifying import CLASSES, fit, holds_any, predicted
from support.commands import refused, run
from support.pictures import write_classes

from aristotelian import ImageClassifier
from aristotelian.classifier.model.file import load_model


def test_the_model_holds_no_picture_path_group_or_features_of_an_example(capsys):
    photos = write_classes(Path("ward"), CLASSES, 3, seed=77)
    run(*fit(photos, "my.model", "--group-pattern", r"(77-\d)"))
    assert "Warning" not in capsys.readouterr().out
    features = load_model(Path("my.model")).examples.features["norm", "cls"][:, 0]
    for name, private in (("my.model", False), ("my.model.examples", True)):
        content = Path(name).read_bytes()
        found = [mark in content for mark in (b"ward/", b"77-1", b"JFIF")] + [holds_any(Path(name), features)]
        assert found == [private] * 4


@pytest.mark.parametrize(
    ("method", "words"), [("knn", "every example's"), ("ours", "every example's"), ("blend", "'NA'")]
)
def test_fit_says_when_it_cannot_avoid_storing_an_example(method, words, capsys):
    run(*fit(write_classes(Path("new"), {"NA": "digit"}, 1), "my.model", "--method", method))
    assert any(line.startswith("Warning") and words in line for line in capsys.readouterr().out.splitlines())


def test_the_model_predicts_by_itself_and_other_commands_say_what_they_lack(capsys):
    before = predicted("new")
    Path("my.model.examples").unlink()
    assert predicted("new") == before
    Path("changes.csv").write_text("path,label\n0-0.png,other\n")
    for words in ("add new", "audit", "relabel changes.csv", "explain new/007/1-0.png", "suggest new"):
        command, *rest = words.split()
        assert "my.model.examples, which is missing" in refused(command, "my.model", *rest)
    assert "seen images needs the model's examples" in refused("evaluate", "my.model", "new", "--skip-seen")
    run("evaluate", "my.model", "new")
    assert "Accuracy on images that it may have seen" in capsys.readouterr().out
    assert json.loads(Path("evaluation/metrics.json").read_text())["seen"] is None
    shutil.copy("search.model.examples", "my.model.examples")
    assert "is of another model" in refused("audit", "my.model")


def test_a_kill_at_any_moment_leaves_the_old_pair_or_the_new(monkeypatch, tmp_path):
    replace, moments = os.replace, []

    def copy_and_replace(*paths):
        moments.append(shutil.copytree(".", tmp_path / f"moment{len(moments)}"))
        replace(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", copy_and_replace)
        run("add", "my.model", "new")
    models = [load_model(folder / "my.model") for folder in moments]
    assert [(model.estimate.images, len(model.examples)) for model in models] == [(12, 12)] * 2 + [(16, 16)] * 2
    # The next writer must not lose the examples that had not yet taken their usual name.
    monkeypatch.chdir(moments[2])
    run("add", "my.model", write_classes(Path("more"), CLASSES, 1, seed=3))
    assert (len(load_model(Path("my.model")).examples), Path("my.model.incoming").exists()) == (18, False)


def test_a_second_fit_keeps_a_model_with_additions_and_replaces_one_without(capsys):
    run(*fit("new"))
    assert not list(Path().glob("my.1*"))
    run("add", "my.model", write_classes(Path("more"), CLASSES, 1, seed=3))
    edited = ImageClassifier.load("my.model")
    run(*fit("new"))
    assert "kept as my.1.model" in capsys.readouterr().err
    assert [len(load_model(Path(name)).examples) for name in ("my.model", "my.1.model")] == [4, 6]
    edited.save("my.1.model")
    with pytest.warns(UserWarning, match=r"kept as .*my\.1\.1\.model"):
        ImageClassifier.load("my.model").save("my.1.model")

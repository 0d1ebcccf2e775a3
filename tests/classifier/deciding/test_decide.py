"""`decide` and `info`, and the commands that follow a rule, on digits that a small backbone often confuses."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits
from support.commands import refused, run
from support.manual import first_block
from support.standins import ROOT

from aristotelian import ImageClassifier
from aristotelian.classifier.model.file import load_model

LABELS = {3: "three", 8: "=8", 9: "nine"}
RULE = ("--priors", "mix.csv", "--recall", "=8=0.9", "--max-error", "15%")
WATCHED = """
import sys
from aristotelian.cli import main

main(["predict", "model.onnx", "new", "-o", "onnx.csv", "--probabilities", "--top", "2"])
print({"torch", "sklearn", "pandas"} & set(sys.modules))
"""


@pytest.fixture(scope="module")
def fitted(empty_folder):
    digits, random = load_digits(), np.random.default_rng(0)
    for digit, label in LABELS.items():
        for number, pixels in enumerate(digits.images[digits.target == digit][: 170 if digit == 3 else 80]):
            (folder := Path("photos" if number < 60 else "new", label)).mkdir(parents=True, exist_ok=True)
            noisy = (15 * pixels + random.normal(0, 35, pixels.shape)).clip(0, 255)
            Image.fromarray(noisy.astype(np.uint8)).save(folder / f"{number}.png")
    Path("mix.csv").write_text("three,110\n=8,20\nnine,20\n")
    run("fit", "photos", "-o", "plain.model", "--image-size", 28)
    ImageClassifier.load("plain.model").save("my.model")
    run("decide", "my.model", *RULE)
    return empty_folder


@pytest.fixture(autouse=True)
def folder(copy_of_fitted):
    """Give every test its own copy."""


def evaluated(model):
    run("evaluate", model, "new")
    return json.loads(Path("evaluation/metrics.json").read_text())


def rule_of(model="my.model"):
    return load_model(Path(model)).head.rule


def test_predict_evaluate_python_and_the_onnx_file_agree_under_a_rule():
    run("predict", "my.model", "new", "--probabilities", "--top", 2)
    ours, classifier = pd.read_csv("predictions.csv"), ImageClassifier.load("my.model")
    probabilities, labels = ours.filter(like="probability_"), ours["label"].str.removeprefix("'")
    assert list(probabilities) == ["probability_=8", "probability_nine", "probability_three"]
    assert (labels != classifier.classes_[probabilities.to_numpy().argmax(1)]).any()
    assert 0 < ours["abstained"].sum() < len(ours)
    assert (ours["label"] != ours["label_2"]).all()
    assert classifier.predict(ours["path"]).tolist() == labels.tolist()
    assert classifier.abstained(ours["path"]).tolist() == ours["abstained"].tolist()
    assert classifier.predict_proba(ours["path"]) == pytest.approx(probabilities.to_numpy(), abs=1e-4)

    scores, table = evaluated("my.model"), pd.read_csv("evaluation/predictions.csv")
    assert table[["predicted", "abstained"]].to_numpy().tolist() == ours[["label", "abstained"]].to_numpy().tolist()
    recall, error = table.query('label == "\'=8"')["correct"].mean(), 1 - table.query("~abstained")["correct"].mean()
    assert [each["measured"] for each in scores["promises"]] == pytest.approx([100 * recall, 100 * error], abs=0.01)
    assert [each["held"] for each in scores["promises"]] == [recall >= 0.9, error <= 0.15]

    run("export", "my.model")
    assert subprocess.check_output([sys.executable, "-c", WATCHED], text=True).splitlines()[-1] == "set()"
    pd.testing.assert_frame_equal(pd.read_csv("onnx.csv"), ours, atol=2e-3)
    assert "also an input" in refused("predict", "model.onnx", "new", "-o", "model.onnx")
    Path("model.onnx").write_bytes(Path("model.onnx").read_bytes()[:1000])
    assert "model.onnx is missing or damaged" in refused("predict", "model.onnx", "new")


@pytest.mark.install
def test_the_manuals_script_follows_the_rule_with_only_onnx_runtime_numpy_and_pillow():
    uv, python = Path(sys.executable).with_name("uv"), "light/bin/python"
    subprocess.run(
        [
            uv,
            "export",
            "-q",
            "--frozen",
            "--all-extras",
            "--no-hashes",
            "--no-emit-project",
            "-o",
            Path("locked.txt").absolute(),
        ],
        cwd=ROOT,
        check=True,
    )
    subprocess.run([uv, "venv", "--python", sys.executable, "light"], check=True)
    subprocess.run(
        [uv, "pip", "install", "-p", python, "-c", "locked.txt", "onnxruntime", "numpy", "pillow"], check=True
    )
    Path("classify.py").write_text(first_block("docs/practitioner/files.md", "python"))
    run("export", "my.model")
    paths, classifier = sorted(map(str, Path("new").glob("*/*"))), ImageClassifier.load("my.model")
    lines = subprocess.check_output([python, "-I", "classify.py", "model.onnx", *paths], text=True).splitlines()
    _, labels, _, abstained = zip(*(line.split("\t") for line in lines), strict=True)
    assert list(labels) == classifier.predict(paths).tolist()
    assert list(abstained) == list(map(str, classifier.abstained(paths)))


def test_evaluate_says_what_priors_would_gain_and_unlabelled_images_give_them(capsys):
    before = evaluated("plain.model")
    assert "`decide --priors` alone would give" in capsys.readouterr().out
    run("decide", "plain.model", "--priors", "new")
    assert rule_of("plain.model").goals.priors["three"] == pytest.approx(110 / 150, abs=0.15)
    after = evaluated("plain.model")
    assert before["accuracy"] < after["accuracy"] == pytest.approx(before["with_own_priors"]["accuracy"], abs=4)
    assert after["with_own_priors"] is None


def test_goals_add_up_until_they_are_reset_and_nothing_is_embedded(no_backbone):
    run("decide", "my.model", "--max-error", 0.2)
    assert (rule_of().goals.max_error, rule_of().goals.recall) == (0.2, {"=8": 0.9})
    run("decide", "my.model", "--reset", "--priors", "equal")
    assert (rule_of().threshold, rule_of().boosts) == (None, [0, 0, 0])
    run("decide", "my.model", "--reset")
    assert rule_of() is None
    assert load_model(Path("my.model")).estimate == load_model(Path("plain.model")).estimate


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["decide", "--recall", "nine=0.99"], "at least 272 independent examples"),
        (["decide", "--max-error", "0.001"], "at least 2,733 independent examples"),
        (["decide", "--recall", "nien=0.9"], "Did you mean 'nine'"),
        (["decide", "--recall", "0.9"], "such as mel=0.9"),
        (["decide", "--priors", "new/nine"], "at least 50 images"),
        (["decide", "--priors", "gone.csv"], "There is no gone.csv"),
        (["decide"], "Give --priors"),
        (["add", "new/nine", "--label", "other"], "no share for 'other'. To go on, remove the rule"),
    ],
)
def test_what_cannot_be_promised_changes_nothing(words, message):
    before = Path("my.model").read_bytes()
    assert message in refused(words[0], "my.model", *words[1:])
    assert Path("my.model").read_bytes() == before


def test_add_and_relabel_recompute_the_rule_and_give_the_estimate_before_and_after(capsys):
    first, estimate = rule_of(), load_model(Path("my.model")).estimate
    run("add", "my.model", "new")
    assert (second := rule_of()).goals == first.goals and second.biases != first.biases
    said = capsys.readouterr().out
    assert f"Before this change, the expected accuracy was {estimate.accuracy:.0f}%" in said
    assert "Expected accuracy: " in said
    Path("changes.csv").write_text("path,label\nphotos/=8/0.png,nine\nphotos/three/0.png,\n")
    run("relabel", "my.model", "changes.csv")
    assert (third := rule_of()).goals == first.goals and third.biases != second.biases
    assert sorted(load_model(Path("my.model")).examples.overruled) == ["=8", "three"]
    said = capsys.readouterr().out
    assert "Before this change" in said and "With no rule, the accuracy" not in said
    assert third.logit_scale == load_model(Path("my.model")).head.logit_scale


def test_a_second_fit_keeps_the_model_that_has_a_rule():
    run("fit", "photos", "-o", "my.model", "--image-size", 28)
    assert (rule_of(), rule_of("my.1.model").goals.max_error) == (None, 0.15)


def test_a_second_fit_keeps_the_examples_of_a_model_that_was_moved_away():
    Path("my.model").rename("backup.model")
    run("fit", "photos", "-o", "my.model", "--image-size", 28, "--per-class", 3)
    Path("my.1.model.examples").rename("backup.model.examples")
    assert len(load_model(Path("backup.model")).examples) == 180


def test_seen_images_test_no_promise(capsys):
    run("evaluate", "my.model", "photos", "--per-class", 5)
    assert capsys.readouterr().out.count("is untested, because no image is new") == 2


def test_info_needs_neither_the_examples_nor_the_backbone(no_backbone, capsys):
    Path("my.model.examples").unlink()
    run("info", "my.model")
    said = capsys.readouterr().out
    for words in (
        "180 images in 3 classes",
        "dinov2-small",
        "informed",
        "Expected accuracy",
        "90% of '=8'",
        "60  nine",
    ):
        assert words in said
    assert "no example's picture, path, group or features" in said
    assert "my.model.examples, which is missing" in said

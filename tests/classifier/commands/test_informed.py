"""The default method's copies, several backbones, class names and unlabelled images, through the commands."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageEnhance, ImageFilter
from support.classifying import CLASSES, FLOWER, TOWER, fit, predicted
from support.commands import refused, run
from support.pictures import crops, write_classes
from support.two_towers import write_two_towers

from aristotelian import AristotelianError, ImageClassifier
from aristotelian.classifier.inputs.class_names import read_class_names
from aristotelian.classifier.model import extras
from aristotelian.classifier.model.file import load_model

BOTH = ("--backbone", "dinov2-small", "--weights", "hub", "--backbone", "someone/clip", "--weights", "clip")


def stored():
    return load_model(Path("my.model")).examples


def test_fit_says_which_classes_were_taken_or_saved_in_another_way(capsys):
    for label, kind in {"a": "china", "b": "flower"}.items():
        Path("photos", label).mkdir(parents=True)
        for number, image in enumerate(crops(kind, 6)):
            changed = ImageEnhance.Brightness(image).enhance(0.4).resize((40, 30)) if label == "b" else image
            changed.save(f"photos/{label}/{number}.jpg", quality=30 if label == "b" else 95)
    run(*fit("photos"))
    said = capsys.readouterr().out
    assert re.findall("images of 'b' are (.*?) than", said) == ["darker", "smaller", "more compressed"]
    assert "rely on that as little" in said
    assert said.count("--preset accurate") == 1
    run(*fit("photos", "my.model", "--method", "blend"))
    assert "This method may learn that" in capsys.readouterr().out


def test_a_task_that_is_about_blur_is_learnt():
    def drawn(seed):
        sharp = [image for kind in ("china", "flower") for image in crops(kind, 8, seed)]
        return [image.filter(ImageFilter.GaussianBlur(1.5 * (row % 2))) for row, image in enumerate(sharp)]

    labels = ["sharp", "blurred"] * 8
    assert ImageClassifier(image_size=56).fit(drawn(0), labels).score(drawn(1), labels) > 0.9


def test_copies_are_capped_and_follow_their_examples_through_add_and_relabel(monkeypatch):
    monkeypatch.setattr(extras, "MOST_ALTERED", 5)
    run(*fit("new"))
    run("add", "my.model", write_classes(Path("more"), CLASSES, 4, seed=2))
    before = stored()
    assert before.extras.copies.digests.tolist() == before.digests[:5].tolist()
    Path("changes.csv").write_text(f"path,label\n{before.names[0]},\n")
    run("relabel", "my.model", "changes.csv")
    assert stored().extras.copies.digests.tolist() == before.digests[1:5].tolist()


def test_two_backbones_with_names_and_unlabelled_images_go_through_every_command(capsys):
    write_two_towers(Path("clip"), "clip", patch=14)
    write_classes(Path("loose"), {"x": "china", "y": "flower"}, 4, seed=3)
    Path("names.csv").write_text("label;name\n7;a dahlia\n")
    run(*fit("new", "my.model", *BOTH, "--class-names", "names.csv", "--unlabelled", "loose", "new"))
    said = capsys.readouterr()
    assert re.search(r"(?s)by dinov2-small and someone/clip.*names of the classes.*learnt from \d unlabelled", said.out)
    assert "names.csv has no description of" in said.err
    assert (set(stored().extras.names), len(stored().extras.unlabelled.digests)) == ({"a dahlia", TOWER}, 8)

    run("add", "my.model", "loose/x", "--label", "tower")
    assert ("tower" in stored().extras.names, len(stored().extras.unlabelled.digests)) == (True, 4)
    run("audit", "my.model")
    run("evaluate", "my.model", shutil.copytree("loose/y", Path("test", FLOWER)).parent)
    assert re.search("given [34] of the scored images without labels", capsys.readouterr().err)
    parts = ImageClassifier.load("my.model").explain(*crops("flower", 1, seed=9)).contributions
    assert parts.examples.sum() + sum(parts.others.values()) + parts.bias == pytest.approx(parts.score, abs=1e-3)
    assert (parts.others["unlabelled"] != 0, next(iter(parts.depths))) == (True, ("someone/clip", "projected"))

    shutil.move("clip", "moved")
    for name in ("moved/tokenizer.json", "my.model.examples"):
        Path(name).rename(f"{name}.aside")
    ours = predicted("loose/y", "--weights", "moved")
    run("export", "my.model", "--weights", "moved")
    run("predict", "model.onnx", "loose/y", "-o", "onnx.csv")
    assert [row["label"] for row in ours] == [FLOWER] * 4
    assert Path("onnx.csv").read_text() == Path("predictions.csv").read_text()


def test_a_renamed_class_keeps_its_description_and_a_new_one_finds_weights_that_have_moved():
    write_two_towers(Path("clip"), "clip", patch=14)
    Path("names.csv").write_text("007,a dahlia\n")
    run(*fit("new", "my.model", *BOTH, "--class-names", "names.csv"))
    shutil.move("clip", "moved")
    Path("changes.csv").write_text(f"path,label\n007/1-0.png,c1\n007/1-1.png,c1\n{TOWER}/1-0.png,pagoda\n")
    run("relabel", "my.model", "changes.csv", "--weights", "moved")
    assert (stored().extras.descriptions, "pagoda" in stored().extras.names) == ({"c1": "a dahlia"}, True)


def test_only_names_that_were_asked_for_need_a_tokenizer(capsys):
    write_two_towers(Path("clip"), "clip", patch=14)
    Path("clip/tokenizer.json").unlink()
    run(*fit("new", "my.model", *BOTH))
    assert "will not use the names of the classes. The text tower of someone/clip needs" in capsys.readouterr().err
    run("add", "my.model", write_classes(Path("more"), {"digit": "digit"}, 2))
    Path("names.csv").write_text("007,a dahlia\n")
    assert "needs tokenizer.json" in refused(*fit("new", "my.model", *BOTH, "--class-names", "names.csv"))
    with pytest.raises(AristotelianError, match="maps labels to descriptions"):
        ImageClassifier().fit("new", class_names=["a tower", "a dahlia"])


def test_a_second_backbone_needs_no_text_tower():
    model = ImageClassifier(["dinov2-small", "resnet18"], image_size=56).fit("new")
    model.save("two.model")
    again, queries = ImageClassifier.load("two.model"), [*crops("china", 1, 9), *crops("flower", 1, 9)]
    assert again.backbone == ["dinov2-small", "resnet18"]
    assert (again.predict_proba(queries) == model.predict_proba(queries)).all()
    assert again.explain(queries[0]).contributions.depths["resnet18", "mean"] > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--class-names", "names.csv"), "need a text tower, and we find none in dinov2-small"),
        (("--class-names", "absent.csv"), "absent.csv, is missing"),
        (("--method", "ridge", "--unlabelled", "new"), "ridge cannot use unlabelled images"),
        (("--method", "blend", "--preset", "accurate"), "blend cannot use several backbones"),
        (("--preset", "accurate", "--backbone", "resnet18"), "has its own backbones"),
        (("--backbone", "dinov2-small", "--backbone", "facebook/dinov2-small"), "each only once"),
        (("--backbone", "dinov2-small", "--backbone", "resnet18", "--weights", "clip"), "weights for each of"),
        (("--unlabelled", "nowhere"), "nowhere"),
    ],
)
def test_what_cannot_be_used_is_refused_and_the_model_stays(options, message):
    Path("names.csv").write_text("007,a dahlia\n")
    before = Path("my.model").read_bytes()
    assert message in refused(*fit("new", "my.model", *options))
    assert Path("my.model").read_bytes() == before


@pytest.mark.parametrize(
    "text",
    [
        'mel,melanoma\nnv,"a mole, or naevus"\n',
        "\ufeffLesions\r\n\r\nname;dx\r\nmelanoma;MEL\r\na mole, or naevus;NV\r\nkeratosis;bkl\r\n",
        "label\tdescription\nmel\tmelanoma\t\nnv\ta mole, or naevus\nmel\tmelanoma\n",
    ],
)
def test_a_table_of_names_is_read_however_it_was_saved(text):
    Path("names.csv").write_text(text, newline="")
    assert read_class_names("names.csv", ["nv", "mel"]) == ({"mel": "melanoma", "nv": "a mole, or naevus"}, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mel,melanoma\nnv,a mole, or naevus\n", "more than two columns in line 2"),
        ("mel,melanoma\nMEL,a tumour\n", "describes the class 'mel' in two ways"),
        ("cat,a cat\n", "describes none of the classes"),
        ("melanoma\nnaevus\n", "should have two columns"),
    ],
)
def test_an_unclear_table_of_names_is_refused(text, message):
    Path("names.csv").write_text(text)
    with pytest.raises(AristotelianError, match=message):
        read_class_names("names.csv", np.array(["nv", "mel"]))

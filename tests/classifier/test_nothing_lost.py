"""The commands neither lose a user's files or examples, nor embed anything before the input is known to be good."""

import json
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from PIL import Image
from support import commands
from support.pictures import crops, write_classes

from aristotelian import AristotelianError, ImageClassifier
from aristotelian.classifier import estimator
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.examples_file import EXAMPLES
from aristotelian.classifier.model.file import FORMAT, load_model
from aristotelian.classifier.model.thumbnails import open_thumbnail
from aristotelian.storage import HEADER

CLASSES = {"a": "china", "b": "flower"}
FIT = "fit photos --backbone resnet18 --weights random --image-size 32 -o"


pytestmark = pytest.mark.usefixtures("copy_of_fitted")


def run(line, *more):
    commands.run(*line.split(), *more)


def refused(line, *more):
    return commands.refused(*line.split(), *more)


@pytest.fixture(scope="module")
def fitted(empty_folder):
    write_classes(Path("photos"), CLASSES, 1)
    run(FIT, "my.model")
    return empty_folder


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_two_adds_at_once_both_land(monkeypatch):
    write_classes(Path("more"), {"c": "digit", "d": "digit"}, 1)
    second_is_waiting, save, second = threading.Event(), estimator.save_with_report, []
    monkeypatch.setattr("aristotelian.locks.print", lambda *_, **__: second_is_waiting.set(), raising=False)

    def start_the_second_before_saving(*arguments):
        monkeypatch.setattr(estimator, "save_with_report", save)
        second.append(pool.submit(run, "add my.model more/d --label d"))
        assert second_is_waiting.wait(60)
        save(*arguments)

    monkeypatch.setattr(estimator, "save_with_report", start_the_second_before_saving)
    with ThreadPoolExecutor() as pool:
        run("add my.model more/c --label c")
        second[0].result()
    assert load_model(Path("my.model")).classes.tolist() == ["a", "b", "c", "d"]
    assert not list(Path().glob(".*"))


def test_saving_refuses_to_undo_another_writers_change():
    first, second = (ImageClassifier.load("my.model") for _ in range(2))
    first.add(crops("digit", 1), ["c"]).save("my.model")
    first.save("my.model")
    with pytest.raises(AristotelianError, match=r"my\.model has changed"):
        second.save("my.model")
    assert "c" in ImageClassifier.load("my.model").classes_


@pytest.mark.parametrize(
    "line",
    [
        "predict my.model photos -o photos/a/0-0.png",
        "predict my.model photos -o link.png",
        "explain my.model photos/a/0-0.png -o link.png",
        "export my.model -o my.model",
        f"{FIT} photos/a/0-0.png --exclude a/0-0.png",
        f"{FIT} table".replace("photos", "table.html"),
    ],
)
def test_no_output_overwrites_an_input(no_backbone, line):
    write_classes(Path("photos"), CLASSES, 1, seed=1)
    Path("link.png").symlink_to("photos/a/0-0.png")
    Path("table.html").write_text("photos/a/0-0.png,a\nphotos/b/0-0.png,b\n")
    before = files()
    assert "also an input" in refused(line)
    assert files() == before


@pytest.mark.parametrize("line", [FIT, "predict my.model photos -o", "export my.model -o"])
@pytest.mark.parametrize(
    ("output", "reason"),
    [("my.model/out", "cannot be written"), ("photos", "is a folder"), ("loop", "loop"), ("x" * 300, "too long")],
    ids=["below a file", "a folder", "a loop", "a long name"],
)
def test_an_output_that_cannot_be_written_is_found_before_the_work(no_backbone, line, output, reason):
    Path("loop").symlink_to("loop")
    assert reason in refused(line, output)


def test_a_report_that_cannot_be_written_is_found_before_the_work(no_backbone):
    Path("my.model.html").unlink()
    Path("my.model.html").mkdir()
    for line in (f"{FIT} my.model", "add my.model photos"):
        assert "my.model.html is a folder" in refused(line)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_terminated_writer_leaves_the_old_file_and_nothing_else(number):
    code = f"""
import pathlib, signal
from aristotelian.locks import sole_writer
from aristotelian.storage import atomic
signal.signal({number:d}, signal.SIG_DFL)
with sole_writer(path := pathlib.Path("my.model")), atomic(path) as scratch:
    scratch.write_text("half")
    signal.raise_signal({number:d})
"""
    before = files()
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, check=False)
    assert (ended.returncode, ended.stderr, files()) == (-number, b"", before)


DAMAGE = {
    "a huge size": lambda details, _: details["backbone"].update(image_size=10**9),
    "no size": lambda details, _: details["backbone"].update(image_size=0),
    "another backbone": lambda details, _: details["backbone"].update(name="resnet50"),
    "a backwards scale": lambda details, _: details["backbone"].update(ranges=[["integer", 9, 0]]),
    "no columns": lambda details, _: details.update(columns=[]),
    "a method with no columns": lambda details, _: details["method"].update(columns=[]),
    "NaN in the header": lambda details, _: details.update(logit_scale=float("nan")),
    "text for a number": lambda details, _: details.update(logit_scale="far"),
    "one class": lambda details, _: details.update(classes=["a", "a"]),
    "NaN in the prototypes": lambda _, arrays: arrays["prototypes/radii"].fill(np.nan),
    "short arrays": lambda _, arrays: arrays.update(
        {name: array[:1] for name, array in arrays.items() if name.startswith("method/") and array.dtype.kind == "f"}
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_model_with_a_valid_checksum_is_refused_by_name(no_backbone, damage):
    arrays, details = FORMAT.load_arrays(Path("my.model"))
    DAMAGE[damage](details, arrays)
    FORMAT.save_arrays(Path("my.model"), arrays, details)
    assert refused("predict my.model photos").startswith("Stopped: my.model is missing or damaged")


DAMAGED_EXAMPLES = {
    "too few names": lambda details, _: details["names"].pop(),
    "other classes": lambda details, _: details.update(labels=["a", "c"]),
    "NaN in the features": lambda _, arrays: arrays["features/stem.sd"].fill(np.nan),
    "no thumbnails": lambda _, arrays: arrays.update(thumbnails=np.zeros(1, np.uint8)),
}


@pytest.mark.parametrize("damage", DAMAGED_EXAMPLES)
def test_damaged_examples_with_a_valid_checksum_are_refused_by_name(no_backbone, damage):
    arrays, details = EXAMPLES.load_arrays(file := Path("my.model.examples"))
    DAMAGED_EXAMPLES[damage](details, arrays)
    EXAMPLES.save_arrays(file, arrays, details)
    assert "my.model.examples is missing or damaged" in refused("audit my.model")


@pytest.mark.parametrize("header", ["[" * 100_000, json.dumps([]), None], ids=["nested", "a list", "none"])
def test_a_model_with_a_senseless_header_is_refused_by_name(header):
    safetensors.numpy.save_file({"x": np.zeros(1)}, "my.model", header and {HEADER: header})
    assert refused("predict my.model photos").startswith("Stopped: my.model is missing or damaged")


def test_a_label_that_looks_like_a_class_joins_it_and_images_in_memory_get_new_names():
    crops("china", 1, seed=5)[0].save("new.png")
    run("add my.model new.png --label", "a ")
    model = ImageClassifier.load("my.model")
    for seed, label in enumerate(["b\u00a0", "\u200bb"], 6):
        model.add(crops("flower", 1, seed=seed), [label])
    assert model.classes_.tolist() == ["a", "b"]
    assert sorted(name for name in model._model.examples.names if "image" in name) == ["image 0", "image 1"]


def test_unreadable_images_and_conflicts_are_named_together_and_flags_leave_them_out(monkeypatch, capsys):
    write_classes(Path("photos"), CLASSES, 2, seed=1)
    Path("photos/a/bad.jpg").touch()
    for number in (0, 1):
        Image.open(f"photos/a/1-{number}.png").save(f"photos/b/copy{number}.bmp")
    with monkeypatch.context() as patch:
        patch.setattr(BackboneConfig, "load", lambda *_: pytest.fail("The backbone was loaded."))
        said = refused(FIT, "new.model")
    assert re.findall(r"bad\.jpg|copy\d|--skip-\w+", said) == [
        "bad.jpg",
        "--skip-unreadable",
        "--skip-conflicts",
        "copy0",
        "copy1",
    ]
    run(FIT, "new.model", "--skip-unreadable", "--skip-conflicts", "--exclude", "b/1-*")
    assert "Leaving out 4 images with two labels" in capsys.readouterr().err
    assert sorted(load_model(Path("new.model")).examples.names) == ["photos/a/0-0.png", "photos/b/0-0.png"]


def test_deep_images_share_one_scale_that_the_model_keeps():
    ramp = np.linspace(0, 1, 1024).reshape(32, 32)
    for label, peak in (("a", 1000), ("b", 1030)):
        Image.fromarray((peak * ramp).astype(np.uint16)).save(f"photos/{label}/0-0.png")
    assert np.asarray(ImageClassifier.load("my.model").explain("photos/a/0-0.png").image).max() == 249
    run(FIT, "deep.model")
    thumbnails = map(open_thumbnail, load_model(Path("deep.model")).examples.thumbnails)
    assert sorted(int(np.max(each)) for each in thumbnails) == pytest.approx([62, 64], abs=1)
    assert np.asarray(ImageClassifier.load("deep.model").explain("photos/a/0-0.png").image).max() == 62


def test_predict_says_which_files_it_passed_over(capsys):
    Path("photos/notes.txt").write_text("words")
    run("predict my.model photos")
    assert "Leaving out 1 file in no known image format: photos/notes.txt." in capsys.readouterr().err

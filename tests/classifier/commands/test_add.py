"""`add`, and what a failure leaves behind."""

import re
from pathlib import Path

import pytest
from PIL import Image
from support.classifying import CLASSES, FLOWER, TOWER, fit, predicted
from support.commands import refused, run
from support.pictures import crops, write_classes

from aristotelian import ImageClassifier
from aristotelian.classifier.model import backbones
from aristotelian.classifier.model.file import load_model
from aristotelian.classifier.model.methods import FIT_METHODS
from aristotelian.images.altered import COPIES


def test_add_embeds_only_the_new_images_and_gives_what_one_fit_would(monkeypatch):
    embed, counts = backbones.embed_pixels, []
    monkeypatch.setattr(backbones, "embed_pixels", lambda *given: counts.append(len(given[1])) or embed(*given))
    run("add", "my.model", write_classes(Path("more"), {"NA": "digit"}, 3) / "NA", "--label", "NA")
    run("add", "my.model", "more")
    assert [count for count in counts if count > 1] == [3, 3 * COPIES]  # One blank image shows the widths.
    run(*fit(write_classes(Path("more"), CLASSES, 6), "whole.model"))
    added, whole = (ImageClassifier.load(name) for name in ("my.model", "whole.model"))
    queries = [image for kind in ("china", "flower", "digit") for image in crops(kind, 1, seed=9)]
    assert added.predict(queries).tolist() == [TOWER, FLOWER, "NA"]
    assert added.predict_proba(queries) == pytest.approx(whole.predict_proba(queries), abs=1e-4)


def test_a_failure_names_its_cause_and_leaves_the_old_files_whole(monkeypatch):
    before, first = Path("my.model").read_bytes(), Path("new/007/1-0.png")
    for name in ("bad.jpg", "worse.HEIC"):
        Path("new/007", name).write_text("no picture")
    for words in (fit("new"), ("add", "my.model", "new"), ("predict", "my.model", "new")):
        assert re.search(r"(?s)2 images cannot be read.*bad\.jpg.*worse\.HEIC.*--skip-unreadable", refused(*words))
    assert len(predicted("new", "--skip-unreadable")) == 6
    Image.open(first).save(Path("new", TOWER, "copy.tif"))
    assert re.search(r"two labels.*1-0\.png.*copy\.tif", refused("add", "my.model", "new", "--skip-unreadable"))
    assert "The only class is 'one'" in refused(*fit(write_classes(Path("lone"), {"one": "digit"}, 2)))
    assert "name it with --label" in refused("add", "my.model", "lone/one")
    assert "also an input" in refused("predict", "my.model", first, "-o", "my.model")
    assert "missing or damaged" in refused("predict", first, first)
    with monkeypatch.context() as patch:
        patch.setitem(FIT_METHODS, "informed", FIT_METHODS["informed"]._replace(most_images=13))
        assert "at most 13" in refused("add", "my.model", "lone")
    monkeypatch.setattr("os.fsync", lambda _: (_ for _ in ()).throw(OSError(28, "No space")))
    assert "no room to write my.model" in refused("add", "my.model", "lone")
    assert Path("my.model").read_bytes() == before
    assert not list(Path().glob(".*.tmp"))


@pytest.mark.parametrize("method", FIT_METHODS)
def test_every_method_fits_predicts_and_is_kept_by_add(method):
    run(*fit("new", "my.model", "--method", method))
    run("add", "my.model", write_classes(Path("more"), CLASSES, 7, seed=2))
    model = ImageClassifier.load("my.model")
    assert model.method == method
    assert model.predict([*crops("china", 1, seed=9), *crops("flower", 1, seed=9)]).tolist() == [TOWER, FLOWER]


def test_given_groups_are_held_out_together_and_kept_by_add(capsys):
    classes = {"a": "digit", "b": "china"}
    for seed in range(3):
        write_classes(Path("photos"), classes, 1, seed=seed)
    run(*fit("photos", "my.model", "--group-pattern", r"/(\d)-"))
    run("add", "my.model", write_classes(Path("more"), classes, 1, seed=3), "--group-pattern", r"/(\d)-")
    assert re.findall(r"your (\d) groups", capsys.readouterr().out) == ["3", "4"]
    assert sorted(load_model(Path("my.model")).examples.groups) == list("00112233")

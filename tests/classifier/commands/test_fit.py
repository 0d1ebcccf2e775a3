"""`fit`, its report and its file."""

import html
import json
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image
from support.classifying import CLASSES, FLOWER, TOWER, candidate, fit, predicted, use
from support.commands import refused, run
from support.pictures import write_classes

from aristotelian.classifier.inputs import training_set
from aristotelian.classifier.model import methods
from aristotelian.classifier.model.examples_file import EXAMPLES
from aristotelian.classifier.model.file import FORMAT, load_model
from aristotelian.protocols.intervals import wilson_interval


def test_the_report_points_at_a_mislabelled_image_and_keeps_labels_as_text(capsys):
    photos = write_classes(Path("photos"), CLASSES, 8)
    (photos / TOWER / "0-0.png").rename(photos / FLOWER / "wrong.png")
    shutil.copy(photos / FLOWER / "0-1.png", photos / FLOWER / "again.png")
    run(*fit(photos))
    said, page = capsys.readouterr(), Path("my.model.html").read_text()
    assert re.search(
        r"(?s)16 images in 2 classes.*Method: informed.*: 9[2-4]% \(95% interval \d\d to (99|100)\)", said.out
    )
    assert "Leaving out 1 " in said.err
    for line in [*said.out.splitlines()[:-2], *said.err.splitlines()]:
        assert line in html.unescape(page)
    assert re.findall("<small>(.*?)</small>", page) == ["photos/007/wrong.png"]
    assert "塔 &lt;b&gt;" in page
    assert "<b>$x" not in page


def test_near_duplicates_are_fitted_but_inflate_no_estimate(capsys):
    for path in list(write_classes(Path("photos"), {"a": "digit", "b": "china"}, 3).glob("*/*")):
        Image.open(path).point(lambda level: level + 1).save(path.with_suffix(".tif"))
    run(*fit("photos"))
    assert re.search("12 images look like near-dup.*as [56] groups.*--group-column", capsys.readouterr().out)
    model = load_model(Path("my.model"))
    assert (len(model.examples), model.estimate.accuracy) == (12, pytest.approx(100))
    assert model.estimate.low <= wilson_interval(6, 6)[0] + 1e-6
    assert model.head.prototypes.radii.min() > 0.02


def test_the_two_files_keep_their_layout():
    use(candidate("Stage 3 with the cosine", ("block2", "mean")))
    arrays, details = EXAMPLES.load_arrays(Path("my.model.examples"))
    assert (EXAMPLES.version, sum(name.startswith("features/") for name in arrays)) == (1, 26)
    assert " ".join(sorted(arrays.keys() - {name for name in arrays if "/" in name})) == (
        "cameras digests picked suggested thumbnail_ends thumbnails vetted"
    )
    assert " ".join(details) == (
        "checksum columns corrections descriptions group_column group_pattern groups labels names overruled texts"
    )
    arrays, details = FORMAT.load_arrays(Path("my.model"))
    encoder, classifier = "settings mean_ components_ centroids_", "settings classes_ centre_ axes_ entries rows"
    assert FORMAT.version == 4
    assert set(arrays) == {
        "prototypes/centres",
        "prototypes/radii",
        *(f"method/encoder/{name}" for name in encoder.split()),
        *(f"method/classifier/{name}" for name in classifier.split()),
    }
    assert " ".join(details) == (
        "backbone balanced_estimate calibrated classes columns edited estimate examples fit_method logit_scale lone "
        "method rule sizes"
    )
    assert details["method"] | {"name": ""} == {"name": "", "columns": [["block2", "mean"]], "views": 1}
    assert json.loads(arrays["method/classifier/settings"].tobytes())["parameters"]["metric"] == "cosine"
    assert " ".join(details["backbone"]) == "image_size name others precision ranges resize revision version weights"


@pytest.mark.parametrize(("method", "views"), [("informed", 1), ("blend", 1), ("search", 8), ("paper", 8)])
def test_one_image_a_class_is_enough_but_gives_no_estimate(method, views, capsys):
    run(*fit(write_classes(Path("photos"), CLASSES, 1), "my.model", "--method", method))
    assert re.search(r"(?s)no estimate.*`predict` gives none.*Warning: .*stores", capsys.readouterr().out)
    assert load_model(Path("my.model")).examples.views == views
    rows = [(row["label"], row["confidence"]) for row in predicted("new")]
    assert rows == [(FLOWER, "")] * 2 + [(f"'{TOWER}", "")] * 2


def test_an_unknown_method_and_too_many_features_are_refused_before_any_image_is_read(monkeypatch):
    monkeypatch.setattr(training_set, "open_image", lambda *_: pytest.fail("An image was read."))
    assert re.search("'blends'.*blend", refused(*fit("new", "my.model", "--method", "blends")))
    monkeypatch.setattr(methods, "_SURELY_FEW", 1)
    monkeypatch.setattr(methods, "MOST_VALUES", 3 * 14 * 384)
    assert "with dinov2-small the method informed takes at most 3." in refused(*fit("new"))


def test_images_that_do_not_fit_in_memory_are_read_again_and_give_the_same_model(monkeypatch):
    run(*fit("new", "kept.model"))
    monkeypatch.setattr(training_set, "_MOST_KEPT", 1)
    run(*fit("new", "again.model"))
    assert Path("kept.model.examples").read_bytes() == Path("again.model.examples").read_bytes()

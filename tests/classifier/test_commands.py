"""`fit`, `predict`, `explain`, `add` and `export` with real weights, on small images."""

import csv
import json
import re
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image
from sklearn.base import clone
from support.commands import refused, run
from support.pictures import crops, write_classes
from support.standins import write_vit_with_registers

from aristotelian import AristotelianError, ImageClassifier
from aristotelian.backbones.backbone import Backbone
from aristotelian.classifier.csv_files import as_text
from aristotelian.classifier.inputs import training_set
from aristotelian.classifier.inputs.resizing import to_square
from aristotelian.classifier.model import examples, methods
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.file import FORMAT, load_model, save_model
from aristotelian.classifier.model.methods import FIT_METHODS
from aristotelian.method.fitted import FittedMethod
from aristotelian.method.selection.search import other_candidates, ridge
from aristotelian.protocols.intervals import wilson_interval

CLASSES = {"=塔 <b>$x^$": "china", "007": "flower"}
TOWER, FLOWER = CLASSES
SIZE = 56


@pytest.fixture(scope="module", autouse=True)
def one_backbone():
    with pytest.MonkeyPatch.context() as patch:
        opened = cache(BackboneConfig.load)
        patch.setattr(BackboneConfig, "load", lambda config, device: opened(replace(config, revision=None), "cpu"))
        yield


def fit(source, model="my.model", *options):
    return ("fit", source, "-o", model, "--image-size", SIZE, *options)


def predicted(*images):
    run("predict", "my.model", *images)
    with Path("predictions.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """A folder with a model whose training images are gone."""
    folder = tmp_path_factory.mktemp("fitted")
    run(*fit(write_classes(folder / "photos", CLASSES, 6), folder / "my.model"))
    run(*fit(folder / "photos", folder / "search.model", "--method", "search"))
    shutil.rmtree(folder / "photos")
    write_classes(folder / "new", CLASSES, 2, seed=1)
    return folder


@pytest.fixture(autouse=True)
def folder(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(fitted, tmp_path / "work"))


def use(spec):
    model = load_model(Path("search.model"))
    labels = np.searchsorted(model.classes, model.examples.labels)
    head = replace(model.head, method=FittedMethod.fit(spec, model.examples.features, labels), logit_scale=8.0)
    save_model(replace(model, head=head), Path("my.model"))


def candidate(words, *columns):
    return next(spec for spec in other_candidates(columns, columns[0], 1) if words in spec.name)


def test_predict_labels_a_folder_and_flags_a_stranger():
    crops("digit", 1)[0].save("digit.png")
    rows = predicted("new", "digit.png")
    assert list(rows[0]) == ["path", "label", "confidence", "unfamiliar"]
    assert [row["label"] for row in rows[:4]] == [FLOWER] * 2 + [f"'{TOWER}"] * 2
    assert (rows[0]["path"], rows[0]["unfamiliar"], rows[4]["unfamiliar"]) == ("new/007/1-0.png", "False", "True")
    assert min(float(row["confidence"]) for row in rows[:4]) > max(0.9, float(rows[4]["confidence"]))


@pytest.mark.parametrize(
    ("cell", "escaped"),
    [("=1+1", True), ("@SUM(A1)", True), ("-2+3", True), ("\t=A1", True), ("-1", False), ("+", False), ("NA", False)],
)
def test_only_a_formula_is_escaped(cell, escaped):
    assert as_text(cell) == "'" * escaped + cell


def test_the_report_points_at_a_mislabelled_image_and_keeps_labels_as_text(capsys):
    photos = write_classes(Path("photos"), CLASSES, 8)
    (photos / TOWER / "0-0.png").rename(photos / FLOWER / "wrong.png")
    shutil.copy(photos / FLOWER / "0-1.png", photos / FLOWER / "again.png")
    run(*fit(photos))
    said, page = capsys.readouterr(), Path("my.model.html").read_text()
    assert re.search(r"(?s)16 images in 2 classes.*Method: blend.*: 9[2-4]% \(95% interval \d\d to 99\)", said.out)
    assert "Leaving out 1 " in said.err
    assert re.findall("<small>(.*?)</small>", page) == ["photos/007/wrong.png"]
    assert "塔 &lt;b&gt;" in page
    assert "<b>$x" not in page


def test_near_duplicates_are_fitted_but_inflate_no_estimate(capsys):
    for path in list(write_classes(Path("photos"), {"a": "digit", "b": "china"}, 3).glob("*/*")):
        Image.open(path).point(lambda level: level + 1).save(path.with_suffix(".tif"))
    run(*fit("photos"))
    assert re.search("12 images look like near-dup.*as [56] groups.*--group-column", capsys.readouterr().out)
    model = load_model(Path("my.model"))
    assert (len(model.examples), model.estimate.accuracy) == (12, 100)
    assert model.estimate.low <= wilson_interval(6, 6)[0] + 1e-6
    assert model.head.ood_threshold > 0.02


def test_a_model_follows_its_folder_of_weights(monkeypatch):
    monkeypatch.setattr(BackboneConfig, "load", lambda config, _: Backbone(config.spec, 64, "cpu", "fp32"))
    write_vit_with_registers(Path("weights"))
    run(*fit("new", "my.model", "--backbone", "someone/vit", "--weights", "weights", "--image-size", 64))
    before = predicted("new")
    Path("weights").rename("moved")
    assert "should be in" in refused("predict", "my.model", "new")
    assert predicted("new", "--weights", "moved") == before


def test_version_3_of_the_model_file_keeps_its_layout():
    use(candidate("Stage 3 with the cosine", ("block2", "mean")))
    arrays, details = FORMAT.load_arrays(Path("my.model"))
    encoder, classifier = "settings mean_ components_ centroids_", "settings classes_ centre_ axes_ entries rows"
    assert (FORMAT.version, sum(name.startswith("features/") for name in arrays)) == (3, 26)
    assert {name for name in arrays if not name.startswith("features/")} == {
        "thumbnails",
        "thumbnail_ends",
        "digests",
        *(f"method/encoder/{name}" for name in encoder.split()),
        *(f"method/classifier/{name}" for name in classifier.split()),
    }
    assert set(details) == {
        "backbone",
        "names",
        "labels",
        "groups",
        "columns",
        "fit_method",
        "method",
        "sharpness",
        "reach",
        "estimate",
        "balanced_estimate",
    }
    assert details["method"] | {"name": ""} == {"name": "", "columns": [["block2", "mean"]], "views": 1}
    assert json.loads(arrays["method/classifier/settings"].tobytes())["parameters"]["metric"] == "cosine"
    assert set(details["backbone"]) == {"name", "weights", "image_size", "revision", "ranges", "resize"}


@pytest.mark.parametrize(("method", "views"), [("blend", 1), ("search", 8), ("paper", 8)])
def test_one_image_a_class_is_enough_but_gives_no_estimate(method, views, capsys):
    run(*fit(write_classes(Path("photos"), CLASSES, 1), "my.model", "--method", method))
    assert "no estimate" in capsys.readouterr().out
    assert load_model(Path("my.model")).examples.views == views
    assert [row["label"] for row in predicted("new")] == [FLOWER] * 2 + [f"'{TOWER}"] * 2


def test_add_embeds_only_the_new_images_and_gives_what_one_fit_would(monkeypatch):
    embed, counts = examples.embed_pixels, []
    monkeypatch.setattr(examples, "embed_pixels", lambda *given: counts.append(len(given[1])) or embed(*given))
    run("add", "my.model", write_classes(Path("more"), {"NA": "digit"}, 3) / "NA", "--label", "NA")
    run("add", "my.model", "more")
    assert counts == [3]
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
    assert not Path("predictions.csv").exists()
    assert len(predicted("new", "--skip-unreadable")) == 4
    Image.open(first).save(Path("new", TOWER, "copy.tif"))
    assert re.search(r"two labels.*1-0\.png.*copy\.tif", refused("add", "my.model", "new", "--skip-unreadable"))
    assert "The only class is 'one'" in refused(*fit(write_classes(Path("lone"), {"one": "digit"}, 2)))
    assert "name it with --label" in refused("add", "my.model", "lone/one")
    assert "also an input" in refused("predict", "my.model", first, "-o", "my.model")
    assert "missing or damaged" in refused("predict", first, first)
    with monkeypatch.context() as patch:
        patch.setitem(FIT_METHODS, "blend", FIT_METHODS["blend"]._replace(most_images=13))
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


def test_an_unknown_method_and_too_many_features_are_refused_before_any_image_is_read(monkeypatch):
    monkeypatch.setattr(training_set, "read_pixels", lambda *_: pytest.fail("An image was read."))
    assert re.search("'blends'.*blend", refused(*fit("new", "my.model", "--method", "blends")))
    monkeypatch.setattr(methods, "_SURELY_FEW", 1)
    monkeypatch.setattr(methods, "MOST_VALUES", 3 * 14 * 384)
    assert "with dinov2-small the method blend takes at most 3." in refused(*fit("new"))


def test_images_that_do_not_fit_in_memory_are_read_again_and_give_the_same_model(monkeypatch):
    run(*fit("new", "kept.model"))
    monkeypatch.setattr(training_set, "_MOST_KEPT", 1)
    run(*fit("new", "again.model"))
    assert Path("kept.model").read_bytes() == Path("again.model").read_bytes()


def test_given_groups_are_held_out_together_and_kept_by_add(capsys):
    classes = {"a": "digit", "b": "china"}
    for seed in range(3):
        write_classes(Path("photos"), classes, 1, seed=seed)
    run(*fit("photos", "my.model", "--group-pattern", r"/(\d)-"))
    run("add", "my.model", write_classes(Path("more"), classes, 1, seed=3), "--group-pattern", r"/(\d)-")
    assert re.findall(r"your (\d) groups", capsys.readouterr().out) == ["3", "4"]
    assert sorted(load_model(Path("my.model")).examples.groups) == list("00112233")


@pytest.mark.parametrize("method", ["blend", "blend_turns"])
def test_the_contributions_add_up_to_the_score_by_example_and_by_depth(method, capsys):
    run(*fit(write_classes(Path("new"), {"NA": "digit"}, 5), "my.model", "--method", method))
    why = ImageClassifier.load("my.model").explain(image := crops("china", 1, seed=9)[0])
    parts = why.contributions
    assert (len(why), why.label, why.neighbours[0].label) == (7, TOWER, TOWER)
    assert parts.examples.sum() + parts.bias == pytest.approx(parts.score, abs=1e-4)
    assert sum(parts.depths.values()) + parts.bias == pytest.approx(parts.score, abs=1e-4)
    assert parts.shown == [parts.examples[parts.names.index(each.name)] for each in why.neighbours]
    assert parts.shown[0] == parts.examples.max()
    image.save("asked.png")
    run("explain", "my.model", "asked.png")
    assert re.search(rf"(?s)score of {parts.score:.3f}.*\+0\.\d+ +=塔.*depths that give most", capsys.readouterr().out)


def test_explain_shows_the_voters_or_says_that_there_are_none(capsys):
    image = next(Path("new", TOWER).iterdir())
    run("explain", "search.model", image)
    assert "has no votes" in capsys.readouterr().out
    assert Image.open("why.png").width > 600
    use(candidate("Stage 2 with the euclidean", ("block2", "mean")))
    why = ImageClassifier.load("my.model").explain(image)
    assert (why.voted, why.label, [each.label for each in why.neighbours]) == (True, TOWER, [TOWER] * 6)
    assert all(TOWER in each.name for each in why.neighbours)
    assert [each.distance for each in why.neighbours] == sorted(each.distance for each in why.neighbours)


def test_predict_runs_no_deeper_than_the_chosen_layer():
    use(ridge({("block2", "mean"): 384}))
    model = ImageClassifier.load("my.model")
    with model._model.backbone._network.steps[2].register_forward_pre_hook(lambda *_: pytest.fail("block3 ran")):
        assert model.predict(crops("flower", 1, seed=5)).tolist() == [FLOWER]


@pytest.mark.parametrize(
    "spec",
    [
        ridge({("block1", "mean"): 384, ("block2", "cls"): 384}),
        candidate("kernel", ("block1", "mean"), ("block1", "cls")),
        candidate("Stage 3 with the mahalanobis", ("block1", "mean")),
        candidate("Stage 1 with the cosine", ("block1", "cls")),
    ],
    ids=lambda spec: spec.name,
)
def test_the_export_is_trimmed_and_predicts_as_we_do(spec):
    use(spec)
    run("export", "my.model")
    images = [image for kind in ("china", "flower", "digit") for image in crops(kind, 3, seed=7)]
    session, ours = onnxruntime.InferenceSession("model.onnx"), ImageClassifier.load("my.model")
    probabilities, unfamiliar = session.run(
        None, {"pixels": np.stack([to_square(image, SIZE, "stretch") for image in images])}
    )
    assert probabilities == pytest.approx(ours.predict_proba(images), abs=1e-4)
    assert unfamiliar.tolist() == ours.unfamiliar(images).tolist()
    assert session.run(None, {"pixels": to_square(images[0], SIZE, "stretch")[None]})[0] == pytest.approx(
        probabilities[:1], abs=1e-4
    )
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ours.classes_.tolist()
    assert json.loads(session.get_modelmeta().custom_metadata_map["resize"]) == "stretch"
    assert Path("model.onnx").stat().st_size < 17e6
    onnx.checker.check_model("model.onnx")


def test_the_default_method_is_exported_whole():
    ImageClassifier.load("my.model").export("model.onnx")
    images = [image for kind in ("china", "flower", "digit") for image in crops(kind, 2, seed=7)]
    pixels, ours = np.stack([to_square(image, SIZE, "stretch") for image in images]), ImageClassifier.load("my.model")
    probabilities, unfamiliar = onnxruntime.InferenceSession("model.onnx").run(None, {"pixels": pixels})
    assert probabilities == pytest.approx(ours.predict_proba(images), abs=1e-4)
    assert unfamiliar.tolist() == ours.unfamiliar(images).tolist()


def test_the_estimator_takes_arrays_and_numbers_and_survives_a_round_trip():
    images, labels = [*crops("china", 5), *crops("flower", 5)], np.repeat([10, 2], 5)
    model = clone(ImageClassifier(image_size=SIZE)).fit(np.stack(images), labels)
    assert model.score([*crops("china", 2, seed=1), *crops("flower", 2, seed=1)], [10, 10, 2, 2]) == 1
    model.save("numbers.model")
    loaded = ImageClassifier.load("numbers.model")
    assert (loaded.classes_.tolist(), loaded.estimate_, loaded.get_params()) == (
        [2, 10],
        model.estimate_,
        model.get_params(),
    )
    assert (loaded.predict_proba(images) == model.predict_proba(images)).all()
    for arguments, message in (((images, ["a"] * 10), "all strings or all whole"), ((images[0], [2]), "single image")):
        with pytest.raises(AristotelianError, match=message):
            model.add(*arguments)

"""A model that an earlier release fitted opens whole, predicts as it did, and can still be changed."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.classifying import holds_any
from support.commands import run

from aristotelian import ImageClassifier
from aristotelian.classifier.model.file import FORMAT, peek
from aristotelian.storage import Format

VERSION_1 = ["chosen", "ridge", "nearest_mean", "fused", "stage1", "stage2", "stage3", "views"]
VERSION_3 = ["default", "groups", "paper"]


@pytest.fixture
def released(name, tmp_path, monkeypatch):
    """Enter the folder that holds the model `name`, and give what its release said of it."""
    archive = "stored.tar.xz" if name in VERSION_1 else "models-0.1.0.tar.xz"
    shutil.unpack_archive(Path(__file__).with_name(archive), tmp_path, filter="data")
    monkeypatch.chdir(tmp_path / "models")
    return json.loads(Path("expected.json").read_text())[name]


@pytest.mark.parametrize("name", VERSION_1 + VERSION_3)
def test_it_predicts_and_explains_as_it_did_even_once_it_is_saved_again(released, name):
    queries = sorted(Path("queries").glob("*/*"))
    ImageClassifier.load(f"{name}.model").save("again.model")
    for model in map(ImageClassifier.load, (f"{name}.model", "again.model")):
        assert (model.classes_.tolist(), model.method_) == (released["classes"], released["method"])
        assert (model.estimate_ and list(model.estimate_[:4])) == released["estimate"]
        assert model.predict_proba(queries) == pytest.approx(np.array(released["probabilities"]), abs=1e-3)
        assert model.unfamiliar(queries).tolist() == released["unfamiliar"]
        why = model.explain(queries[0])
        assert why.voted == released["voted"]
        assert [[each.name, each.view] for each in why.neighbours] == released["neighbours"]
        assert (why.contributions and why.contributions.shown) == pytest.approx(released.get("contributions"), abs=1e-3)


@pytest.mark.parametrize("name", VERSION_3)
def test_it_loses_nothing_when_it_is_saved_again_and_audits_as_it_did(released, name):
    model = ImageClassifier.load(f"{name}.model")
    assert released["parameters"].items() <= model.get_params().items()
    assert list(model.balanced_estimate_) == released["balanced_estimate"]
    assert model.audit().set_index("path")["doubt"].to_dict() == pytest.approx(released["doubts"], abs=1e-3)
    model.save("again.model")
    (again, header), (arrays, details) = (FORMAT.load_arrays(Path(each)) for each in ("again.model", f"{name}.model"))
    del header["examples"]["checksum"]
    np.testing.assert_equal((again, header), (arrays, details))
    assert not Path("again.model.examples").exists()


@pytest.mark.parametrize("name", ["groups"])
def test_version_2_always_took_the_central_square(released):
    arrays, details = Format(FORMAT.name, 3, {1: None, 2: None}).load_arrays(Path("groups.model"))
    assert details["backbone"].pop("resize") == "pad"
    Format(FORMAT.name, 2, {1: None}).save_arrays(Path("old.model"), arrays, details)
    run("add", "old.model", "more")
    assert ImageClassifier.load("old.model").resize == "crop"


@pytest.mark.parametrize("name", ["default"])
def test_its_export_holds_no_example_and_a_new_fit_keeps_it(released, capsys):
    examples = ImageClassifier.load("default.model")._model.head.prototypes.centres
    run("export", "default.model")
    assert "by its classes' means" in capsys.readouterr().err
    assert not holds_any(Path("model.onnx"), examples)
    before = Path("default.model").read_bytes()
    run("fit", "queries", "-o", "default.model", "--backbone", "resnet18", "--image-size", 32)
    assert Path("default.1.model").read_bytes() == before


@pytest.mark.parametrize("name", ["chosen", "stage3", "views", *VERSION_3])
def test_it_takes_add_without_its_training_images(released, name, capsys):
    run("add", f"{name}.model", "more")
    assert ("your 3 groups" in capsys.readouterr().out) == (name == "groups")
    model = ImageClassifier.load(f"{name}.model")
    assert model.classes_.tolist() == [*released["classes"], "class7"]
    assert peek(Path(f"{name}.model"))["examples"] == peek(Path(f"{name}.model.examples"))["checksum"]
    assert set(model.predict(sorted(Path("more").glob("*/*")))) == {"class7"}


@pytest.mark.parametrize("name", ["fused", "stage3", "views", *VERSION_3])
def test_it_keeps_its_resize_and_takes_audit_and_relabel(released, name):
    model = ImageClassifier.load(f"{name}.model")
    suspects = model.audit(output="suspects.csv")
    model.relabel({suspects["path"][0]: "corrected"})
    assert model.resize == {"default": "stretch", "groups": "pad"}.get(name, "crop")
    assert ("corrected" in model.classes_, len(model.audit())) == (True, len(suspects))

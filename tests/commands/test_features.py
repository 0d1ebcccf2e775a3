"""`aristotelian features` and `read_features`: each row's vectors are those of the image that it names."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from support import standins, studies

from aristotelian import AristotelianError, read_features
from aristotelian.backbones.backbone import Backbone
from aristotelian.cli import main
from aristotelian.study.config import scope
from aristotelian.study.dag.status import Status
from aristotelian.study.dag.targets import target_files

CHANGES = {"datasets.mine": {"images": "photos"}, "episodic.datasets": ["mine"], "episodic.ways": 2, "parts": 2}


@pytest.fixture
def graph(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch)
    labels = np.arange(48) % 6
    for number, (label, pixels) in enumerate(zip(labels, standins.pictures(labels, 32, 0), strict=True)):
        Path(f"photos/00{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(f"photos/00{label}/{number}.png")
    Path("study.yaml").write_text(yaml.safe_dump(studies.tiny(CHANGES)))
    return studies.graph_of(CHANGES)


def extract(graph):
    for path in target_files(Status(graph), "features"):
        studies.make(graph, path)


def test_each_image_and_view_has_one_row_with_its_own_features(graph, monkeypatch):
    monkeypatch.setattr("aristotelian.features.shards.ROWS", 50)
    extract(graph)
    main(["features", "study.yaml", "mine", "toy-vit", "-o", "out.parquet"])
    frame = pd.read_parquet("out.parquet")
    pd.testing.assert_frame_equal(frame, read_features("study.yaml", "mine", "toy-vit"))
    assert list(frame)[:6] == ["name", "label", "split", "view", "block1.mean", "block1.cls"]
    assert not frame.duplicated(["name", "view"]).any()
    assert set(frame["split"]) == {"train", "validation", "test"}
    assert frame["label"].tolist() == [Path(name).parent.name for name in frame["name"]]
    turned = frame.query("view < 4")
    assert set(turned["view"]) == {0, 1, 2, 3}
    images = [Image.open(Path("photos", row.name)).rotate(90 * row.view) for row in turned.itertuples()]
    backbone = Backbone(scope.backbone_spec(graph.study, "toy-vit"), 32, "cpu", "fp32")
    assert np.stack(turned["block2.cls"]) == pytest.approx(backbone.embed(images, pooling="cls")["block2"], abs=1e-4)


def test_a_downloaded_datasets_images_are_named_by_split_label_and_digest(graph):
    extract(graph)
    frame = read_features("study.yaml", "breastmnist", "toy-vit", layers=["norm"])
    assert list(frame)[4:] == ["norm.mean", "norm.cls"]
    assert frame["name"].str.fullmatch(r"(train|validation|test)/[01]/[0-9a-f]{16}").all()
    assert frame["split"].value_counts().to_dict() == {"train": 60, "test": 30, "validation": 20}


def test_what_is_missing_is_named_with_the_command_that_makes_it(graph, capsys):
    def refusal(*arguments, **options):
        with pytest.raises(AristotelianError) as error:
            read_features("study.yaml", *arguments, **options)
        return str(error.value)

    assert refusal("mine", "toy-vit").endswith("aristotelian run study.yaml features")
    assert "Did you mean 'mine'" in refusal("mines", "toy-vit")
    assert "Choose from: toy-vit" in refusal("mine", "resnet18")
    for part in graph.features("mine", "toy-vit", "sweep"):
        studies.make(graph, part)
    main(["features", "study.yaml", "mine", "toy-vit"])
    assert "Only 1 of 2 feature sets" in capsys.readouterr().err
    extract(graph)
    assert "Unknown layer 'block9'" in refusal("mine", "toy-vit", layers=["block9"])
    shutil.rmtree("data/images")
    assert refusal("mine", "toy-vit").endswith(graph.store("mine").path)


def test_the_int8_features_of_an_earlier_release_still_open_and_are_never_used_with_new_ones(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch)
    changes = {"precision": "int8", "episodic.datasets": []}
    Path("study.yaml").write_text(yaml.safe_dump(studies.tiny(changes)))
    earlier = studies.graph_of(changes)
    earlier.int8_version = 2
    extract(earlier)
    with pytest.warns(UserWarning, match="An earlier release rounded these features"):
        assert len(read_features("study.yaml", "breastmnist", "toy-vit"))
    target_files(Status(graph := studies.graph_of(changes)), "features")
    old, new = (each.feature_sets["breastmnist", "toy-vit"].keys() for each in (earlier, graph))
    assert new and not old & new

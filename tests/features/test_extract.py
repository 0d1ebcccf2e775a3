import os
import shutil
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from support import standins, studies
from transformers import SiglipConfig, SiglipModel

from aristotelian import AristotelianError
from aristotelian.backbones.backbone import Backbone
from aristotelian.datasets.store import ImageStore
from aristotelian.features import extract, shards
from aristotelian.features.parts import discard_other_copies, finished_parts, keep_shards, manifest_of, stored_shards
from aristotelian.features.reader import FeatureSet
from aristotelian.overlap import overlapped
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.storage import NewerFormat
from aristotelian.study.dag.score_nodes import all_scores

JOB = ("mini_imagenet", "toy-vit", "episodic")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch)
    monkeypatch.setattr(shards, "ROWS", 64)


def extracted(changes=()):
    """The manifests and the feature set."""
    graph = studies.graph_of(changes)
    manifests = [manifest_of(studies.make(graph, node)) for node in graph.features(*JOB)]
    return manifests, FeatureSet(manifests, Plan.load(graph.plan(JOB[0], JOB[2]).path))


def inodes(manifest):
    return {path.name: path.stat().st_ino for path in manifest.parent.glob("*.parquet")}


def test_each_row_holds_its_images_view_at_every_layer_and_pooling():
    (manifest,), features = extracted({"image_size": 96})
    graph = studies.graph_of()
    plan, store = (
        Plan.load(graph.plan(JOB[0], JOB[2]).path),
        ImageStore(studies.make(graph, graph.store(JOB[0]))),
    )
    backbone = Backbone(graph.weights("toy-vit").settings["backbone"], 96, "cpu", "fp32")
    turned = [np.rot90(image, view % 4) for image, view in zip(store.read(plan.images), plan.views, strict=True)]
    views = [np.fliplr(image) if view >= 4 else image for image, view in zip(turned, plan.views, strict=True)]
    for pooling in ("mean", "cls"):
        for layer, expected in backbone.embed(views, pooling=pooling).items():
            # Resizing before turning and after it differ by a rounding of the pixels.
            assert np.abs(features.read(layer, pooling) - expected).max() < 0.05 * expected.std()
    schema = pq.read_schema(manifest.with_name("shard00000.parquet"))
    assert schema.names == [f"{layer}.{pooling}" for layer in features.layers for pooling in ("mean", "cls")]
    assert all(kind == pa.list_(pa.float32(), 16) for kind in schema.types)


def test_a_study_extracts_an_image_tower_that_has_no_cls_token(tmp_path):
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 1}
    SiglipModel(SiglipConfig(text_config=tower, vision_config=tower)).save_pretrained(folder := tmp_path / "siglip")
    (folder / "preprocessor_config.json").write_text('{"image_mean": [0, 0, 0], "image_std": [1, 1, 1]}')
    options = {"base": "google/siglip-base-patch16-224", "weights": str(folder), "depth": None, "width": None}
    _, features = extracted({"backbones": {"toy-vit": options}})
    assert (features.layers, features.poolings) == (["block1", "block2", "norm"], ["mean"])
    assert features.read("norm", "mean").shape[1] == 16


def test_parts_give_the_same_features(tmp_path):
    whole = extracted()[1].read("norm", "mean")
    shutil.rmtree(tmp_path / "data/studies")
    manifests, features = extracted({"parts": 3})
    assert len(manifests) == 3
    assert (features.read("norm", "mean") == whole).all()


def test_another_number_of_parts_takes_over_the_stored_shards(monkeypatch):
    whole = extracted()[1].read("norm", "mean")
    monkeypatch.delattr(extract, "embed_pixels")
    assert (extracted({"parts": 3})[1].read("norm", "mean") == whole).all()


def test_stray_copies_in_a_feature_set_are_neither_read_nor_deleted():
    (manifest,), _ = extracted()
    part, shard = manifest.parent, manifest.with_name("shard00001.parquet")
    strays = [shutil.copytree(part, part.with_name(name)) for name in ("part1of1 copy", "part1of1.bak")]
    strays.append(shutil.copy(shard, part.with_name("shard00001 2.parquet")))
    part.with_name("shard00009.parquet").symlink_to("nowhere")
    keep_shards(part, 1, 1)
    assert finished_parts(part.parent, with_sd=False) == [part]
    discard_other_copies([part])
    assert set(part.parent.iterdir()) == {part, part.with_name("origin.json"), *strays}


def flip(path):
    content = bytearray(path.read_bytes())
    content[200] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [
        flip,
        os.remove,
        lambda path: os.truncate(path, 999),
        lambda path: shutil.copy(path.with_name("shard00000.parquet"), path),
    ],
    ids=["flipped", "missing", "truncated", "misplaced"],
)
def test_a_bad_shard_is_named_and_then_extracted_alone(damage):
    (manifest,), features = extracted()
    before, kept = features.read("block1", "mean"), inodes(manifest)
    damage(shard := manifest.with_name("shard00002.parquet"))
    with pytest.raises(AristotelianError, match=f"shard00002.parquet is missing or damaged.*Delete {shard}"):
        features.read("block1", "mean")
    shard.unlink(missing_ok=True)
    assert (extracted()[1].read("block1", "mean") == before).all()
    del kept["shard00002.parquet"]
    assert kept.items() < inodes(manifest).items()


def test_auto_precision_is_resolved_by_the_first_part(monkeypatch):
    graph = studies.graph_of({"precision": "auto", "parts": 2})
    first, second = graph.features(*JOB)
    monkeypatch.setattr("torch.cpu.get_capabilities", dict)
    studies.make(graph, first)
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"amx_bf16": True})
    studies.make(graph, second)
    assert extracted({"precision": "auto", "parts": 2})[1].origin["precision"] == "fp32"


def test_a_set_begun_in_bf16_stops_on_hardware_without_it(monkeypatch):
    graph = studies.graph_of({"precision": "auto", "parts": 2})
    first, second = graph.features(*JOB)
    monkeypatch.setattr("torch.cpu.get_capabilities", lambda: {"amx_bf16": True})
    before = inodes(manifest := manifest_of(studies.make(graph, first)))
    monkeypatch.setattr("torch.cpu.get_capabilities", dict)
    with pytest.raises(AristotelianError, match="set `precision: fp32`"):
        studies.make(graph, second)
    assert inodes(manifest) == before


def test_features_of_two_copies_of_the_data_are_never_mixed(tmp_path, monkeypatch):
    (manifest,), _ = extracted()
    manifest.unlink()
    for folder in ("raw", "images"):
        shutil.rmtree(tmp_path / "data" / folder)
    studies.enter(tmp_path, monkeypatch, standins.mini_imagenet_contents(seeds=(0, 1, 9)))
    with pytest.raises(AristotelianError, match="drawn from another copy of the data"):
        extracted()
    shutil.rmtree(tmp_path / "data/studies/tiny/plans")
    with pytest.raises(AristotelianError, match=f"another copy of the data.*Delete the folder {manifest.parents[1]}"):
        extracted()


def test_nan_features_leave_no_shard_and_no_manifest(tmp_path, monkeypatch):
    monkeypatch.setattr("aristotelian.backbones.fused.transformer.IMAGENET_STANDARD_MEAN", [np.nan] * 3)
    with pytest.raises(AristotelianError, match="NaN"):
        extracted()
    assert [path.name for path in tmp_path.glob("data/studies/tiny/features/**/[!.]*.*")] == ["origin.json"]


def test_reading_ahead_resizing_on_the_device_and_writing_behind_give_the_same_features(monkeypatch):
    (manifest,), features = extracted()
    plain = features.read("norm", "cls")
    shutil.rmtree(manifest.parent)
    write_shards = extract.write_shards
    monkeypatch.setattr(extract, "write_shards", lambda *arguments: write_shards(*arguments[:-2], helpers=2))
    monkeypatch.setattr(extract, "square", None)
    assert np.abs(extracted()[1].read("norm", "cls") - plain).max() < 0.01 * plain.std()


def test_overlapped_work_keeps_its_order_stays_near_and_passes_on_a_failure():
    taken = []
    results = overlapped(lambda number: 12 // number, (taken.append(n) or n for n in (4, 3, 2, 1, 0, 6, 6, 6)), 2)
    assert (next(results), len(taken)) == (3, 3)
    assert [next(results) for _ in range(3)] == [4, 6, 12]
    with pytest.raises(ZeroDivisionError):
        next(results)


def embedding(monkeypatch, dataset="breastmnist", experiment="sweep"):
    """Extract a set again, beside the pair's others. It gives the number of forward passes, and the shards' bytes."""
    graph, passes, embed = studies.graph_of(), [], extract.embed_pixels
    all_scores(graph)
    (node,) = graph.features(dataset, "toy-vit", experiment)
    shutil.rmtree(Path(node.path).parent, ignore_errors=True)
    with monkeypatch.context() as patch:
        patch.setattr(extract, "embed_pixels", lambda *given: passes.append(len(given[1])) or embed(*given))
        folder = studies.make(graph, node)
    return sum(passes), {path.name: path.read_bytes() for path in folder.glob("*.parquet")}


@pytest.mark.parametrize(("dataset", "other_experiment"), [("breastmnist", "all_way"), ("mini_imagenet", "episodic")])
def test_an_image_that_another_set_has_is_not_embedded_again(monkeypatch, dataset, other_experiment):
    passes, alone = embedding(monkeypatch, dataset)
    embedding(monkeypatch, dataset, other_experiment)
    graph = studies.graph_of()
    own, other = (Plan.load(graph.plan(dataset, experiment).path) for experiment in ("sweep", other_experiment))
    shared = np.isin(own.images, other.images[other.views == 0]).sum()
    assert shared
    assert embedding(monkeypatch, dataset) == (passes - shared, alone)


@pytest.mark.parametrize("spoil", ["damaged", "another precision"])
def test_nothing_is_reused_from_a_doubtful_shard(monkeypatch, spoil):
    alone = embedding(monkeypatch)
    embedding(monkeypatch, experiment="all_way")
    for path in Path().glob("data/studies/tiny/features/*/*/all_way-test/*/*/*.parquet"):
        start = 64 * int(path.stem[5:])
        columns, origin = shards.read_shard(path, start, pq.read_schema(path).names)
        flip(path) if spoil == "damaged" else shards.write_shard(path, start, columns, origin | {"precision": "bf16"})
    assert embedding(monkeypatch) == alone


def rewrite_as_newer(path, monkeypatch):
    start = 64 * int(path.stem[5:])
    columns, origin = shards.read_shard(path, start, pq.read_schema(path).names)
    with monkeypatch.context() as patch:
        patch.setattr(shards, "SHARD", replace(shards.SHARD, version=2, migrations={1: None}))
        shards.write_shard(path, start, columns, origin)


def test_a_shard_from_a_newer_release_stops_the_job_and_is_not_overwritten(monkeypatch):
    (manifest,), _ = extracted()
    rewrite_as_newer(shard := manifest.with_name("shard00001.parquet"), monkeypatch)
    before = shard.read_bytes()
    manifest.unlink()
    with pytest.raises(NewerFormat, match=r"shard00001\.parquet was written by a newer release.*Upgrade"):
        extracted()
    assert stored_shards(manifest.parents[1])[shard.name].read_bytes() == before


def test_a_shard_from_a_newer_release_stops_a_job_that_would_reuse_it(monkeypatch):
    embedding(monkeypatch, experiment="all_way")
    for path in Path().glob("data/studies/tiny/features/*/*/all_way-test/*/*/*.parquet"):
        rewrite_as_newer(path, monkeypatch)
    with pytest.raises(NewerFormat):
        embedding(monkeypatch)


def test_the_precision_and_the_name_are_those_of_the_gpu_that_the_job_claimed(monkeypatch):
    asked = []
    monkeypatch.setattr(extract, "claim", lambda *_: nullcontext(torch.device("cuda", 1)))
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda gpu: (8, 0) if gpu.index == 1 else (7, 5))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda gpu: f"card {gpu.index}")

    def on_cpu(spec, size, device, precision):
        asked.append((device, precision))
        return Backbone(spec, size, "cpu", "fp32")

    monkeypatch.setattr(extract, "Backbone", on_cpu)
    _, features = extracted({"precision": "auto"})
    assert asked == [("cuda:1", "bf16")]
    assert features.machines[0]["hardware"] == "card 1"

"""Images that are packed in the Hub's Parquet files, or in .npz archives."""

import io
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from support.labels import labels, read, refusal, write

from aristotelian.classifier.inputs.pictures import name_of, open_image
from aristotelian.classifier.inputs.sources import labelled_sources
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.images.decoding.bit_depth import Scale
from aristotelian.images.labels.options import ReadOptions


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def greys(*levels):
    return np.array(levels, np.uint8)[:, None, None] * np.ones((4, 6), np.uint8)


def write_parquet(name, levels, **columns):
    images = []
    for pixels in greys(*levels):
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
        images.append({"bytes": file.getvalue(), "path": "same.png"})
    features = {"label": {"_type": "ClassLabel", "names": ["cat", "dog"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"img": images, **columns}, metadata=metadata), name, row_group_size=2)


def sources(source, use="train", **options):
    return labelled_sources(source, None, None, ReadOptions(**options), use)


def seen(found):
    """Give the grey level and the label of each image."""
    levels = [
        open_image(image, BackboneConfig.of("dinov2-small", "hub", 28, "crop"), Scale(())).getpixel((5, 3))[0]
        for image in found.images
    ]
    return list(zip(levels, found.labels, strict=True))


def test_a_parquet_file_gives_its_images_with_the_names_of_their_classes():
    write_parquet("test-00000-of-00001.parquet", [10, 20, 30], label=[1, -1, 0], who=["A", "B", "C"])
    found = sources("test-00000-of-00001.parquet", group_column="who")
    assert (seen(found), found.groups) == ([(10, "dog"), (30, "cat")], ["A", "C"])
    assert name_of(found.images[1], 0) == "test-00000-of-00001.parquet/2/same.png"
    assert Path("test-00000-of-00001.parquet") in found.files


def test_a_folder_of_shards_has_the_splits_that_their_names_give():
    for level, name in enumerate(["train-00000-of-00002", "train-00001-of-00002", "test-00000-of-00001"]):
        write_parquet(f"hub/data/{name}.parquet", [level], label=[level % 2])
    assert (seen(sources("hub")), seen(sources("hub", "test"))) == ([(0, "cat"), (1, "dog")], [(2, "cat")])
    write_parquet("hub/cropped/train/0.parquet", [0], label=[0])
    assert "in several folders" in refusal(read, "hub")


def test_a_parquet_file_of_paths_is_a_table():
    write("1.png")
    pq.write_table(pa.table({"path": ["1.png"], "label": [2.0]}), "labels.parquet")
    assert labels(read("labels.parquet", in_study=True)) == {"1.png": "2"}


def test_a_parquet_file_that_is_ambiguous_or_damaged_is_refused():
    write_parquet("a.parquet", [1], fine=[1], mask=[b"x"])
    assert "'img', 'mask'. Choose with --path-column" in refusal(read, "a.parquet")
    assert "'img', 'fine'. Name one with --label-column" in refusal(read, "a.parquet", path_column="img")
    assert "a study needs each as a file" in refusal(read, "a.parquet", path_column="img", in_study=True)
    Path("a.parquet").write_bytes(Path("a.parquet").read_bytes()[:-20])
    assert "cannot be read as Parquet" in refusal(read, "a.parquet")


def test_medmnists_archive_gives_its_training_or_its_test_images():
    arrays = {"train": (greys(1, 2), [[0], [1]]), "val": (greys(3), [[0]]), "test": (greys(4), [[1]])}
    parts = {
        f"{split}_{kind}": pair[n] for split, pair in arrays.items() for n, kind in enumerate(("images", "labels"))
    }
    np.savez_compressed("a.npz", **parts)
    assert seen(sources("a.npz")) == [(1, "0"), (2, "1")]
    assert seen(sources("a.npz", include=["*"])) == [(1, "0"), (2, "1"), (3, "0")]
    assert seen(sources("a.npz", "test")) == [(4, "1")]
    np.savez("b.npz", X=np.asfortranarray(greys(5, 6)), y=["cat", "dog"])
    assert seen(sources("b.npz")) == [(5, "cat"), (6, "dog")]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"images": greys(1), "labels": np.array(["a"], object)}, "Object arrays cannot be loaded"),
        ({"images": greys(1).astype(object), "labels": [0]}, "images.npy is object"),
        ({"images": np.zeros((1, 3, 8, 8), np.uint8), "labels": [0]}, "shape (1, 3, 8, 8)"),
        ({"images": greys(1), "labels": [[0, 1, 1]]}, "not one label for each"),
        ({"pixels": greys(1)}, "has the arrays 'pixels'"),
    ],
)
def test_an_archive_of_pickles_or_of_other_arrays_is_refused(arrays, message):
    np.savez("a.npz", **arrays)
    assert message in refusal(read, "a.npz")


def test_only_the_images_that_are_used_are_held_in_memory():
    np.savez("a.npz", images=np.zeros((100, 256, 256), np.uint8), labels=np.arange(100) % 2)
    tracemalloc.start()
    found = sources("a.npz", per_class=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found.images) == 4
    assert peak < 20 * 256 * 256

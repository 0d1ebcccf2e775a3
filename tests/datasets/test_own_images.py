"""The ImageNet subsets from a user's ILSVRC-2012 folder, or from folders of splits."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image
from support import standins, studies

from aristotelian import AristotelianError
from aristotelian.datasets.store import ImageStore

SHORT = {"train": "train", "validation": "val", "test": "test"}
NUMBERS = [2, 10, 100, 9]  # In the order of their names, 10 and 100 would come first.
CLASS = "n01930112"


def picture(red, green, kind="PNG", mode="RGB"):
    Image.new("RGB", (12, 9), (red, green, 200)).convert(mode).save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def write_images(folder, dataset, way):
    """Each image's red is its class's position, and its green its own number."""
    files = {}
    for position, row in enumerate(standins.class_splits(dataset)):
        place = row["class"] if way == "ilsvrc" else f"{SHORT[row['split']]}/{row['class']}"
        for number in NUMBERS:
            files[f"{place}/{row['class']}_{number}.JPEG"] = picture(position % 256, number)
        files[f"{place}/._{row['class']}_2.JPEG"] = files[f"{place}/Thumbs.db"] = b"litter"
    standins.write_files(folder, files)


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    lists = {f"mini_imagenet_lists/{short}.csv": "filename,label\n" for short in SHORT.values()}
    for row in standins.class_splits("mini_imagenet"):
        for position in (2, 4):
            lists[f"mini_imagenet_lists/{SHORT[row['split']]}.csv"] += (
                f"{row['class']}{position:08}.jpg,{row['class']}\n"
            )
    studies.enter(tmp_path, monkeypatch, {name: text.encode() for name, text in lists.items()})


def graph_of(way, dataset="mini_imagenet", folder="my images"):
    sizes = {"episodic.shots": [1], "episodic.queries": 1, "episodic.views": 1}
    return studies.graph_of({f"datasets.{dataset}": {"way": way, "folder": folder}} | sizes)


@pytest.mark.parametrize(
    ("dataset", "way", "numbers"),
    [
        ("mini_imagenet", "ilsvrc", [9, 100]),
        ("mini_imagenet", "folders", NUMBERS),
        ("tiered_imagenet", "ilsvrc", NUMBERS),
        ("tiered_imagenet", "folders", NUMBERS),
    ],
)
def test_each_way_gives_the_official_classes_their_images_in_rgb(tmp_path, dataset, way, numbers):
    write_images(tmp_path / "my images", dataset, way)
    graph = graph_of(way, dataset)
    store = ImageStore(studies.make(graph, graph.store(dataset)), "my images")
    colours = [tuple(pixels[0, 0]) for pixels in store.read(range(len(store.labels)))]
    expected = [
        (row["split"], row["class"], (position % 256, number, 200))
        for position, row in enumerate(standins.class_splits(dataset))
        for number in numbers
    ]
    assert sorted(zip(store.splits, store.labels, colours, strict=True)) == sorted(expected)


def test_a_folder_counts_by_content_wherever_it_lies(tmp_path):
    write_images(tmp_path / "my images", "mini_imagenet", "folders")
    graph = graph_of("folders")
    store = studies.make(graph, graph.store("mini_imagenet"))
    (tmp_path / "my images").rename(tmp_path / "moved")
    moved = graph_of("folders", folder="moved")
    assert moved.store("mini_imagenet").path == str(store)
    assert studies.make(moved, moved.scores("mini_imagenet", "toy-vit", "episodic")).exists()
    (tmp_path / f"moved/test/{CLASS}/{CLASS}_2.JPEG").write_bytes(picture(1, 2, "JPEG", "CMYK"))
    assert graph_of("folders", folder="moved").store("mini_imagenet").path != str(store)
    with pytest.raises(AristotelianError, match=f"{CLASS}_2.JPEG changed"):
        list(ImageStore(store, "moved").read(range(400)))


def test_other_class_splits_are_refused_before_any_job(tmp_path):
    write_images(tmp_path / "my images", "mini_imagenet", "folders")
    shutil.move(tmp_path / "my images/test" / CLASS, tmp_path / "my images/train")
    with pytest.raises(AristotelianError, match=f"{CLASS} is a test class of mini_imagenet"):
        graph_of("folders").store("mini_imagenet")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.unlink(), f"needs image 4 of {CLASS}, whose folder has 3"),
        (lambda file: shutil.copy(file, file.with_name("copy.jpg")), "copy.jpg is not named as"),
        (lambda file: file.write_bytes(b"<html>"), f"{CLASS}_9.JPEG is missing or damaged"),
    ],
)
def test_a_spoiled_ilsvrc_folder_is_named(tmp_path, spoil, message):
    write_images(tmp_path / "my images", "mini_imagenet", "ilsvrc")
    spoil(tmp_path / f"my images/{CLASS}/{CLASS}_9.JPEG")
    graph = graph_of("ilsvrc")
    with pytest.raises(AristotelianError, match=message):
        list(ImageStore(studies.make(graph, graph.store("mini_imagenet")), "my images").read(np.arange(200)))

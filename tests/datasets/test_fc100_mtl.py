"""FC100 as its cited source distributes it: our reconstruction, and a user's own archives."""

import io
import tarfile
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, JpegImagePlugin
from support import standins, studies

from aristotelian import AristotelianError
from aristotelian.datasets.readers.fc100_mtl import encode
from aristotelian.datasets.store import ImageStore

SHORT = {"train": "train", "validation": "val", "test": "test"}
CLASSES = standins.class_splits("fc100")
OWN = {"datasets.fc100_mtl": {"way": "archives", "folder": "my copy"}}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch)


def contents(dataset="fc100_mtl", changes=()):
    graph = studies.graph_of(changes)
    node = graph.store(dataset)
    store = ImageStore(studies.make(graph, node), node.settings.get("own", {}).get("folder"))
    return list(zip(store.splits, store.labels, store.read(range(len(store.labels))), strict=True))


def picture(red, green):
    Image.new("RGB", (6, 6), (red, green, 200)).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def images():
    """Two of each class. An image's red is its class's id, and its green its own number."""
    return {
        f"{SHORT[row['split']]}/{row['class']}/{number}.png": picture(int(row["id"]), number)
        for row in CLASSES
        for number in range(2)
    }


def write_archives(files):
    Path("my copy").mkdir(exist_ok=True)
    for split in SHORT.values():
        with tarfile.open(f"my copy/{split}.tar", "w") as archive:
            for name in (name for name in files if name.startswith(f"{split}/")):
                member = tarfile.TarInfo(name)
                member.size = len(files[name])
                archive.addfile(member, io.BytesIO(files[name]))


def test_the_recipe_is_a_jpeg_of_area_weighted_pixels_with_red_and_blue_swapped():
    pixels = np.random.default_rng(0).integers(0, 256, (32, 32, 1)).repeat(3, -1) // 2 + [100, 50, 0]
    edges = np.arange(85) * 32 / 84
    overlaps = np.minimum(edges[1:, None], np.arange(1, 33)) - np.maximum(edges[:-1, None], np.arange(32))
    weights = overlaps.clip(0) * 84 / 32
    expected = np.einsum("ai,bj,ijc->abc", weights, weights, pixels[..., ::-1], optimize=True)
    jpeg = Image.open(io.BytesIO(encode(pixels.astype(np.uint8))))
    assert (jpeg.format, JpegImagePlugin.get_sampling(jpeg), jpeg.quantization[0][0]) == ("JPEG", 2, 2)
    assert np.abs(np.asarray(jpeg) - expected).mean() < 2


def test_the_reconstruction_has_fc100s_images_in_its_splits_through_the_recipe():
    expected = [
        (split, label, Image.open(io.BytesIO(encode(pixels))).tobytes()) for split, label, pixels in contents("fc100")
    ]
    assert sorted((split, label, pixels.tobytes()) for split, label, pixels in contents()) == sorted(expected)


@pytest.mark.parametrize("write", [write_archives, lambda files: standins.write_files(Path("my copy"), files)])
def test_a_copy_is_read_as_it_is_whether_packed_or_unpacked(write):
    write(images() | {"train/apple/._0.png": b"litter", "train/apple/Thumbs.db": b"litter"})
    before = sorted(Path("my copy").rglob("*"))
    found = [(split, label, tuple(pixels[0, 0])) for split, label, pixels in contents(changes=OWN)]
    expected = [(row["split"], row["class"], (int(row["id"]), number, 200)) for row in CLASSES for number in range(2)]
    assert sorted(found) == sorted(expected)
    assert sorted(Path("my copy").rglob("*")) == before
    assert not Path("data/raw").exists()


def test_class_folders_may_have_any_names_and_another_archive_than_the_published_is_remarked_on(caplog):
    write_archives({name.replace("/", "/class_", 1): content for name, content in images().items()})
    assert Counter(split for split, *_ in contents(changes=OWN)) == {"train": 120, "validation": 40, "test": 40}
    assert "test.tar is not the published archive" in caplog.text


def test_an_archives_links_are_not_followed_and_its_paths_are_never_written(tmp_path):
    write_archives({name.replace("test/", "test/../../out/", 1): content for name, content in images().items()})
    with tarfile.open("my copy/val.tar", "a") as archive:
        link = tarfile.TarInfo("val/linked/0.png")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private.png")
        archive.addfile(link)
    (tmp_path / "private.png").write_bytes(picture(0, 0))
    assert len(contents(changes=OWN)) == 200
    assert not list(tmp_path.rglob("out"))


def test_another_copy_gives_another_store():
    write_archives(images())
    first = studies.graph_of(OWN).store("fc100_mtl").key
    write_archives(images() | {"train/apple/0.png": picture(1, 2)})
    assert len({first, *(studies.graph_of(each).store("fc100_mtl").key for each in (OWN, {}))}) == 3


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "neither test.tar nor a folder test"),
        (lambda path: path.write_text("<html>"), r"test\.tar is not a whole tar archive"),
        (lambda path: path.write_bytes(path.read_bytes()[: 39 * 1024]), "20 class folders of equal size.* 39 images"),
        (lambda path: path.write_bytes(path.read_bytes()[: 39 * 1024 + 530]), r"\.png is not a whole JPEG or PNG"),
        (lambda path: path.write_bytes(path.with_name("val.tar").read_bytes()), "which is not a test class"),
    ],
)
def test_a_faulty_copy_is_named_and_leaves_no_store(damage, message):
    write_archives(images())
    damage(Path("my copy/test.tar"))
    with pytest.raises(AristotelianError, match=message):
        contents(changes=OWN)
    assert not [path for path in Path().glob("data/images/**/*") if path.is_file()]


@pytest.mark.parametrize(
    ("dataset", "way", "ways"),
    [("fc100_mtl", "folders", "archives"), ("mini_imagenet", "archives", "ilsvrc or folders")],
)
def test_a_way_that_a_dataset_lacks_is_answered_with_those_that_it_has(dataset, way, ways):
    with pytest.raises(AristotelianError, match=rf"way \({ways}\)"):
        studies.graph_of({f"datasets.{dataset}": {"way": way, "folder": "my copy"}})

import os
import pickle
from collections import Counter

import numpy as np
import pytest
from medmnist import INFO
from support import standins, studies

from aristotelian import AristotelianError
from aristotelian.datasets.catalog import DATASETS, MEDMNIST
from aristotelian.datasets.download.sources import remote_file
from aristotelian.datasets.store import ImageStore

MINI_TEST = "mini_imagenet/mini-imagenet-cache-test.pkl"


@pytest.fixture
def store_of(tmp_path, monkeypatch):
    """A dataset's store, through the real download and reader, from a mirror that holds `files`."""

    def build(dataset, files=()):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        studies.enter(folder, monkeypatch, files)
        graph = studies.graph_of()
        return ImageStore(studies.make(graph, graph.store(dataset)).absolute())

    return build


def contents(store, split=None):
    rows = np.flatnonzero(store.splits == split) if split else range(len(store.splits))
    return [(store.labels[row], pixels.tobytes()) for row, pixels in zip(rows, store.read(rows), strict=True)]


def test_the_medmnist_sets_are_all_the_single_label_2d_ones_at_every_size():
    assert set(MEDMNIST) == {name for name in INFO if not name.endswith("3d")} - {"chestmnist"}
    for name, dataset in MEDMNIST.items():
        facts = (tuple(INFO[name]["n_samples"].values()), len(INFO[name]["label"]), INFO[name]["n_channels"])
        assert (dataset.images, dataset.classes.test, dataset.channels) == facts
        for size, (file,) in dataset.files.items():
            remote = remote_file(file)
            assert f"/{file.removeprefix('medmnist/')}?" in remote.url
            assert remote.checksum == INFO[name]["MD5" if size == 28 else f"MD5_{size}"]


@pytest.mark.parametrize(("dataset", "grey"), [("breastmnist", True), ("retinamnist", False)])
def test_medmnist_keeps_each_images_split_label_and_pixels(store_of, dataset, grey):
    arrays = standins.medmnist_arrays(grey)
    store = store_of(dataset, {f"medmnist/{dataset}.npz": standins.npz(arrays)})
    for split, prefix in {"train": "train", "validation": "val", "test": "test"}.items():
        images = arrays[f"{prefix}_images"][..., None].repeat(3, -1) if grey else arrays[f"{prefix}_images"]
        labels = arrays[f"{prefix}_labels"][:, 0]
        expected = [(str(label), image.tobytes()) for label, image in zip(labels, images, strict=True)]
        assert sorted(contents(store, split)) == sorted(expected)


@pytest.mark.parametrize("dataset", ["cifar_fs", "fc100"])
def test_cifar_pools_both_files_and_splits_by_class(store_of, dataset):
    store = store_of(dataset)
    expected = {(row["split"], row["class"]): 8 for row in standins.class_splits(dataset)}
    assert Counter(zip(store.splits, store.labels, strict=True)) == expected
    assert ("crab", standins.pictures(list(range(100)) * 2, 32, 1)[26].tobytes()) in contents(store)


def test_any_row_order_of_cifar_gives_the_same_store(store_of):
    labels = np.tile(np.arange(100), 6)
    order = np.random.default_rng(0).permutation(600)
    shuffled = standins.cifar_parquet(standins.pictures(labels, 32, 0)[order], labels[order].tolist())
    other = store_of("cifar_fs", {"cifar100/train-00000-of-00001.parquet": shuffled})
    assert contents(other) == contents(store_of("cifar_fs"))


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_mini_imagenet_keeps_labels_and_channel_order(store_of, protocol):
    files = standins.mini_imagenet_contents(protocol=protocol)
    if protocol == 2:  # As NumPy 1 named its modules.
        files = {name: content.replace(b"numpy._core", b"numpy.core") for name, content in files.items()}
    source = pickle.loads(standins.mini_imagenet_contents()[MINI_TEST])
    expected = [
        (name, source["image_data"][row].tobytes()) for name, rows in source["class_dict"].items() for row in rows
    ]
    assert sorted(contents(store_of("mini_imagenet", files), "test")) == sorted(expected)


def test_tiered_imagenet_keeps_labels_and_channel_order(store_of):
    labels = np.concatenate([np.arange(160), np.arange(5).repeat(7)])
    images = standins.pictures(labels, 16, 2)
    expected = [(f"test{label:03}", image.tobytes()) for label, image in zip(labels, images, strict=True)]
    store = store_of("tiered_imagenet", standins.tiered_imagenet_contents())
    assert sorted(contents(store, "test")) == sorted(expected)


@pytest.mark.parametrize("labels", [np.arange(160), np.arange(195) % 97])
def test_tiered_imagenets_labels_have_no_checksum_so_their_counts_are_checked(store_of, labels):
    wrong = {"tiered_imagenet/tiered-imagenet-test_labels.pkl": pickle.dumps({"label_specific": labels})}
    with pytest.raises(AristotelianError, match="should give 160 classes to 195 images"):
        store_of("tiered_imagenet", standins.tiered_imagenet_contents() | wrong)


def test_a_pickle_cannot_run_code(store_of, tmp_path):
    class Intruder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(AristotelianError, match=r"mkdir, which is not plain data"):
        store_of("mini_imagenet", {MINI_TEST: pickle.dumps({"image_data": Intruder()})})
    assert not (tmp_path / "ran").exists()


def test_a_base_class_among_the_test_classes_is_refused(store_of):
    train = standins.mini_imagenet_contents()["mini_imagenet/mini-imagenet-cache-train.pkl"]
    with pytest.raises(AristotelianError, match="not a test class"):
        store_of("mini_imagenet", {MINI_TEST: train})


@pytest.mark.parametrize(
    ("dataset", "file"),
    [
        ("breastmnist", "medmnist/breastmnist.npz"),
        ("fc100", "cifar100/test-00000-of-00001.parquet"),
        ("mini_imagenet", MINI_TEST),
    ],
)
def test_a_file_in_another_format_is_named_and_leaves_no_store(store_of, tmp_path, dataset, file):
    with pytest.raises(AristotelianError, match=f"Could not read {dataset} from .*{file}"):
        store_of(dataset, {file: b"<html>"})
    assert not [path for path in tmp_path.glob("*/data/images/**/*") if path.is_file()]


@pytest.mark.parametrize("name", [name for name, dataset in DATASETS.items() if dataset.class_splits])
def test_the_catalogue_counts_the_classes_of_the_split_files(name):
    rows = standins.class_splits(DATASETS[name].class_splits.removesuffix(".csv"))
    assert len({row["class"] for row in rows}) == len(rows)
    assert Counter(row["split"] for row in rows) == DATASETS[name].classes._asdict()


def test_the_digits_are_all_there_and_the_few_shot_test_classes_are_0_to_4(store_of):
    all_way, few_shot = store_of("digits"), store_of("digits_fs")
    assert sorted(contents(all_way)) == sorted(contents(few_shot))
    assert Counter(all_way.splits) == DATASETS["digits"].images._asdict()
    assert Counter(few_shot.splits) == DATASETS["digits_fs"].images._asdict()
    assert all(len(set(all_way.labels[all_way.splits == split])) == 10 for split in set(all_way.splits))
    assert set(few_shot.labels[few_shot.splits == "test"]) == set("01234")
    assert min(Counter(few_shot.labels).values()) == DATASETS["digits_fs"].smallest_class


def test_a_damaged_store_is_named(store_of):
    store = store_of("digits")
    os.truncate(store.index.with_name("pixels.bin"), 1000)
    with pytest.raises(AristotelianError, match=r"pixels\.bin is damaged"):
        contents(store)

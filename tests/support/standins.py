"""Small made-up datasets in the publishers' real formats."""

import csv
import hashlib
import io
import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

ROOT = Path(__file__).parents[2]


def pictures(labels, size, seed):
    """RGB noise around a pattern of each class's own, noisy enough that layers and stages score differently."""
    random = np.random.RandomState(seed)
    patterns = np.array([np.random.RandomState(label).randint(90, 166, (4, 4, 3)) for label in labels])
    coarse = patterns + random.randint(-60, 61, patterns.shape)
    fine = coarse.repeat(size // 4, 1).repeat(size // 4, 2)
    return (fine + random.randint(-20, 21, fine.shape)).astype(np.uint8)


def class_folders(folder, classes, images):
    """Write `images` pictures into each of the folders `c0`, `c1` and so on."""
    labels = np.arange(classes * images) % classes
    for number, (label, pixels) in enumerate(zip(labels, pictures(labels, 32, 0), strict=True)):
        (folder / f"c{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"c{label}/{number}.png")


def medmnist_arrays(grey=True, classes=3):
    arrays = {}
    for seed, (split, count) in enumerate({"train": 60, "val": 24, "test": 30}.items()):
        labels = np.arange(count) % classes
        images = pictures(labels, 28, seed)
        arrays[f"{split}_images"] = images[..., 0] if grey else images
        arrays[f"{split}_labels"] = labels[:, None].astype(np.uint8)
    return arrays


def npz(arrays):
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def cifar_parquet(images, labels):
    records = []
    for pixels, label in zip(images, labels, strict=True):
        Image.fromarray(pixels).save(png := io.BytesIO(), "PNG")
        records.append({"img": {"bytes": png.getvalue(), "path": None}, "fine_label": label, "coarse_label": 0})
    pq.write_table(pa.Table.from_pylist(records), buffer := io.BytesIO())
    return buffer.getvalue()


def cifar_files():
    files = {}
    for seed, (part, each) in enumerate({"train": 6, "test": 2}.items()):
        labels = list(range(100)) * each
        files[f"cifar100/{part}-00000-of-00001.parquet"] = cifar_parquet(pictures(labels, 32, seed), labels)
    return files


def class_splits(dataset):
    return list(csv.DictReader((ROOT / f"data/splits/{dataset}.csv").read_text().splitlines()))


def mini_imagenet_contents(seeds=(0, 1, 2), protocol=2):
    """Six classes of eight images for each split."""
    contents = {}
    for position, split in enumerate(["train", "validation", "test"]):
        names = [row["class"] for row in class_splits("mini_imagenet") if row["split"] == split][:6]
        contents[f"mini_imagenet/mini-imagenet-cache-{split}.pkl"] = pickle.dumps(
            {
                "image_data": pictures(np.arange(48) // 8 + 6 * position, 84, seeds[position]),
                "class_dict": {name: list(range(8 * i, 8 * i + 8)) for i, name in enumerate(names)},
            },
            protocol,
        )
    return contents


def tiered_imagenet_contents(test_images=1):
    """One image for each class, or `test_images` for a test class, and seven more for each of a split's first five."""
    contents = {}
    for seed, (split, short) in enumerate({"train": "train", "validation": "val", "test": "test"}.items()):
        classes = sum(row["split"] == split for row in class_splits("tiered_imagenet"))
        labels = np.concatenate(
            [np.arange(classes).repeat(test_images if split == "test" else 1), np.arange(5).repeat(7)]
        ).astype(np.int32)
        buffers = []
        for pixels in pictures(labels, 16, seed):
            Image.fromarray(pixels).save(png := io.BytesIO(), "PNG")
            buffers.append(np.frombuffer(png.getvalue(), np.uint8)[:, None])
        names = [f"class {number}" for number in range(classes)]
        stem = f"tiered_imagenet/tiered-imagenet-{short}"
        contents[f"{stem}_images_png.pkl"] = pickle.dumps(buffers, 2)
        contents[f"{stem}_labels.pkl"] = pickle.dumps({"label_specific": labels, "label_specific_str": names}, 2)
    return contents


def with_sums(files):
    sums = "".join(f"{hashlib.sha256(content).hexdigest()}  {name}\n" for name, content in files.items())
    return files | {"SHA256SUMS": sums.encode()}


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def write_vit_with_registers(folder):
    """A tiny DINOv2 with four register tokens and random weights, laid out as a Hub repository."""
    from transformers import Dinov2WithRegistersConfig, Dinov2WithRegistersModel  # Slow to import.

    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 1, "patch_size": 16, "image_size": 64}
    Dinov2WithRegistersModel(Dinov2WithRegistersConfig(num_register_tokens=4, **sizes)).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text('{"image_mean": [0.5, 0.5, 0.5], "image_std": [0.25, 0.25, 0.25]}')

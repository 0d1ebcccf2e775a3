"""The time and memory of `fit`, `predict` and `add` as whole commands, on made-up images: `make bench-fit`.

The backbone sees only 28 px, so that the embedding hides as little of the other work as it can. Only the
smallest model also runs `predict` and `add`. Given numbers of images, it measures only those rows, by `--method`.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import ARISTOTELIAN, RESULTS, hardware, measure, publish
from PIL import Image

CLASSES_BY_IMAGES = {2000: 40, 50_000: 1000}
SIZE = 28


def write_images(folder: Path, images: int, classes: int, seed: int) -> None:
    """Each image is its class's pattern of coloured squares, under a stronger pattern of its own."""
    patterns, random = np.random.default_rng(0).normal(size=(classes, 7, 7, 3)), np.random.default_rng(seed)
    for number in range(images):
        path = folder / f"class {number % classes}" / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        squares = 128 + 30 * patterns[number % classes] + 45 * random.normal(size=patterns.shape[1:])
        Image.fromarray(squares.clip(0, 255).astype(np.uint8)).resize((SIZE, SIZE)).save(path)


def costs(images: int, classes: int, method: str) -> dict:
    commands = {
        "fit": ["labelled", "-o", "my.model", "--image-size", SIZE, "--method", method],
        "predict": ["my.model", "labelled"],
        "add": ["my.model", "one"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder, row = Path(scratch), {"images": images, "classes": classes, "method": method}
        write_images(folder / "labelled", images, classes, seed=1)
        write_images(folder / "one", 1, classes, seed=2)
        for name in commands if images == min(CLASSES_BY_IMAGES) else ["fit"]:
            measured = measure([ARISTOTELIAN, name, *commands[name]], folder)
            row |= {f"{name}_{unit}": value for unit, value in measured.items()}
        files = {"model_mb": "my.model", "examples_mb": "my.model.examples"}
        return row | {name: round((folder / file).stat().st_size / 1e6) for name, file in files.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=list(CLASSES_BY_IMAGES))
    parser.add_argument("--method", default="informed")
    path, options = RESULTS / "fit_costs.csv", parser.parse_args()
    kept = pd.read_csv(path, dtype=object).to_dict("records") if path.exists() else []
    rows = {int(row["images"]): row for row in kept}
    measured = {images: costs(images, CLASSES_BY_IMAGES[images], options.method) for images in options.sizes}
    rows |= {images: row | {"hardware": hardware()} for images, row in measured.items()}
    publish("fit_costs", pd.DataFrame(rows.values(), dtype=object))

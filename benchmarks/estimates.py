"""How often the interval that `fit` prints holds the accuracy on new images: `make bench-estimates FOLDERS=...`.

Most pools are embedded at 56 px, so that they can be large enough to give a model's true accuracy.
With `--develop` it draws from the other pools that the rule was developed on, and writes nothing.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from bursts import shots
from few_labels import fit_blend, tensors
from measuring import folders_parser, publish
from PIL import Image
from pools import Pool, embedded
from tasks import Images, _classes, loaders

from aristotelian.classifier.model.held_out import class_weights
from aristotelian.images.decoding.photos import read_photo

PLAIN = ("BloodMNIST, validation", "CIFAR fish", "TrashNet")
POOL, SMALL, DRAWS = 1700, 56, 100
# A class's examples, or groups, in each design. The sizes repeat if there are more classes.
BALANCED, UNBALANCED, GROUPED = (12,), (40, 10, 4), (8,)
BURSTS, SHOTS, SINGLES = 150, 4, 450
# The classes of EuroSAT that are hard to tell apart, and the designs of two classes of which one is tiny.
FIELDS = ("AnnualCrop", "HerbaceousVegetation", "Highway", "Pasture", "PermanentCrop", "River")
TINY = {"15 against 2": (15, 2), "15 against 3": (15, 3)}


def numbered(pool: Pool) -> Pool:
    return pool._replace(labels=np.unique(pool.labels, return_inverse=True)[1])


def draws(pool: Pool, groups: np.ndarray, eligible: np.ndarray, sizes: tuple[int, ...], given: bool) -> Iterator[dict]:
    """Draw whole groups of the `eligible` images, and score the model on the images of all other groups."""
    everything = tensors(pool, slice(None))
    for seed in range(DRAWS):
        random, classes = np.random.RandomState(seed), np.unique(pool.labels)
        drawn = [
            random.permutation(np.unique(groups[eligible & (pool.labels == label)]))[:size]
            for label, size in zip(classes, np.resize(sizes, len(classes)), strict=True)
        ]
        fitted = np.isin(groups, np.concatenate(drawn))
        head, held_out = fit_blend(pool, np.flatnonzero(fitted), groups[fitted].astype(str) if given else None)
        if len(held_out.untested):
            yield from ({"measure": measure, "estimated": 0} for measure in ("accuracy", "balanced accuracy"))
            continue
        truth = pool.labels[~fitted]
        hits = 100 * (head(everything)[0].argmax(1).numpy()[~fitted] == truth)
        # Plain accuracy is promised for new images whose classes are mixed as the examples' are.
        mixed = class_weights(truth) * np.bincount(pool.labels[fitted])[truth]
        for measure, weights in {"accuracy": mixed, "balanced accuracy": class_weights(truth)}.items():
            expected, low, high, images = held_out.estimate(balanced=measure != "accuracy")
            actual = np.average(hits, weights=weights)
            row = {"measure": measure, "examples": images, "expected": expected, "actual": actual, "width": high - low}
            yield row | {"covered": 100 * (low <= actual <= high), "flattering": 100 * (actual < low), "estimated": 100}


def with_bursts(images: Images, size: int, classes: tuple[str, ...] = ()) -> tuple[Pool, np.ndarray, np.ndarray]:
    """Give a pool of shots of the images, the image that each shows, and whether it is one of a burst."""
    random, counts = np.random.RandomState(0), [SHOTS] * BURSTS + [1] * SINGLES
    rows = random.permutation(len(images.labels))
    rows = rows[np.isin(images.labels[rows], classes or images.labels)][: len(counts)]
    # A store's images are arrays, and too small to crop.
    photos = (
        Image.fromarray(image).resize((128, 128)) if isinstance(image, np.ndarray) else image
        for image in images.read(rows)
    )
    taken = (shot for each in zip(photos, counts, strict=True) for shot in shots(*each, random))
    pool = numbered(embedded(taken, images.labels[rows].repeat(counts), size=size))
    return pool, rows.repeat(counts), np.repeat(counts, counts) > 1


def development_designs(folders: Path) -> Iterator[tuple[str, str, Iterator[dict]]]:
    load = loaders("development", folders)
    for name, (pool, groups, in_burst) in {
        "flower photos": with_bursts(_classes(folders / "flower_photos"), SMALL),
        "EuroSAT": with_bursts(_classes(folders / "eurosat"), 84, FIELDS),
        "CIFAR reptiles": with_bursts(load["CIFAR reptiles"](), 112),
        "CIFAR containers": with_bursts(load["CIFAR containers"](), 112),
    }.items():
        yield "bursts found", name, draws(pool, groups, in_burst, GROUPED, given=False)
        for design, sizes in {"balanced": BALANCED, **TINY}.items():
            rows = pool.labels < 2 if design in TINY else np.ones(len(groups), bool)
            part = Pool({column: array[rows] for column, array in pool.features.items()}, pool.labels[rows])
            yield design, name, draws(part, groups[rows], ~in_burst[rows], sizes, given=False)


def designs(folders: Path) -> Iterator[tuple[str, str, Iterator[dict]]]:
    load = loaders("development", folders)
    for name in PLAIN:
        images = load[name]()
        rows = np.random.RandomState(0).permutation(len(images.labels))[:POOL]
        pool = numbered(embedded(images.read(rows), images.labels[rows], size=SMALL))
        for design, sizes in {"balanced": BALANCED, "unbalanced": UNBALANCED}.items():
            yield design, name, draws(pool, rows, np.ones(len(rows), bool), sizes, given=False)

    table = pd.read_csv(folders / "ham/HAM10000_metadata.csv").sort_values(["lesion_id", "image_id"])
    table = table[table.duplicated("lesion_id", keep=False) & table["dx"].isin(["bcc", "bkl", "mel", "nv"])]
    table = table.groupby("dx").head(POOL // 4)
    photos = (read_photo(folders / f"ham/images/{name}.jpg") for name in table["image_id"])
    pool, lesions = numbered(embedded(photos, table["dx"], size=SMALL)), table["lesion_id"].to_numpy(str)
    yield "groups given", "HAM10000", draws(pool, lesions, np.ones(len(table), bool), GROUPED, given=True)

    yield "bursts found", "TrashNet", draws(*with_bursts(load["TrashNet"](), 224), GROUPED, given=False)


def main() -> None:
    parser = folders_parser(__doc__)
    parser.add_argument("--develop", action="store_true", help="draw from the development pools, and write nothing")
    arguments = parser.parse_args()
    every = (development_designs if arguments.develop else designs)(arguments.folders)
    table = pd.DataFrame([{"design": design, "task": task} | row for design, task, rows in every for row in rows])
    table = table.groupby(["design", "task", "measure"], sort=False).mean().round(1).reset_index()
    if arguments.develop:
        print(table.to_string(index=False))
    else:
        publish("estimates", table)


if __name__ == "__main__":
    main()

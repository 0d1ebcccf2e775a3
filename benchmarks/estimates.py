"""How often the interval that `fit` prints holds the accuracy on new images: `make bench-estimates FOLDERS=...`.

Most pools are embedded at 56 px, so that they can be large enough to give a model's true accuracy.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from bursts import shots
from few_labels import fit_default, tensors
from measuring import folders_parser, publish
from pools import Pool, embedded
from tasks import loaders

from aristotelian.classifier.model.held_out import class_weights
from aristotelian.images.decoding.photos import read_photo

PLAIN = ("BloodMNIST, validation", "CIFAR fish", "TrashNet")
POOL, SMALL, DRAWS = 1700, 56, 100
# A class's examples, or groups, in each design. The sizes repeat if there are more classes.
BALANCED, UNBALANCED, GROUPED = (12,), (40, 10, 4), (8,)
BURSTS, SHOTS, SINGLES = 150, 4, 450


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
        head, held_out = fit_default(pool, np.flatnonzero(fitted), groups[fitted].astype(str) if given else None)
        truth = pool.labels[~fitted]
        hits = 100 * (head(everything)[0].argmax(1).numpy()[~fitted] == truth)
        # Plain accuracy is promised for new images whose classes are mixed as the examples' are.
        mixed = class_weights(truth) * np.bincount(pool.labels[fitted])[truth]
        for measure, weights in {"accuracy": mixed, "balanced accuracy": class_weights(truth)}.items():
            expected, low, high, images = held_out.estimate(balanced=measure != "accuracy")
            actual = np.average(hits, weights=weights)
            row = {"measure": measure, "examples": images, "expected": expected, "actual": actual, "width": high - low}
            yield row | {"covered": 100 * (low <= actual <= high), "flattering": 100 * (actual < low)}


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

    images, random = load["TrashNet"](), np.random.RandomState(0)
    rows, counts = random.permutation(len(images.labels))[: BURSTS + SINGLES], [SHOTS] * BURSTS + [1] * SINGLES
    taken = (shot for each in zip(images.read(rows), counts, strict=True) for shot in shots(*each, random))
    pool, in_burst = numbered(embedded(taken, images.labels[rows].repeat(counts))), np.repeat(counts, counts) > 1
    yield "bursts found", "TrashNet", draws(pool, rows.repeat(counts), in_burst, GROUPED, given=False)


def main() -> None:
    parser = folders_parser(__doc__)
    every = designs(parser.parse_args().folders)
    table = pd.DataFrame([{"design": design, "task": task} | row for design, task, rows in every for row in rows])
    publish("estimates", table.groupby(["design", "task", "measure"], sort=False).mean().round(1).reset_index())


if __name__ == "__main__":
    main()

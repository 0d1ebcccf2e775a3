"""The three ways to make a picture square, on development tasks with wide pictures: `make bench-resize FOLDERS=...`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from few_labels import fit_blend, tensors
from measuring import folders_parser, publish
from pools import embedded, first_of_each
from tasks import Task, tasks

from aristotelian.classifier.inputs.resizing import RESIZE_RULES, to_square
from aristotelian.classifier.model.held_out import class_weights

WIDE = ("magnetic tiles", "TrashNet")
PER_CLASS, DRAWS = (5, 25), 20


def rows_of(task: Task) -> Iterator[dict]:
    """Each draw takes its examples from all the task's images, and scores the rest."""
    rows = np.r_[task.examples, task.scored]
    photos, labels = list(task.images.read(rows)), np.unique(task.images.labels[rows], return_inverse=True)[1]
    aspect = np.median([max(photo.size) / min(photo.size) for photo in photos])
    pools = {
        resize: embedded((to_square(photo, 224, resize) for photo in photos), labels, "fp32")._replace(labels=labels)
        for resize in RESIZE_RULES
    }
    for per_class in PER_CLASS:
        scores = {resize: [] for resize in pools}
        for seed in range(DRAWS):
            drawn = first_of_each(labels, np.random.RandomState(seed).permutation(len(rows)), per_class)
            rest = np.setdiff1d(np.arange(len(rows)), drawn)
            for resize, pool in pools.items():
                predicted = fit_blend(pool, drawn)[0](tensors(pool, rest))[0].argmax(1).numpy()
                scores[resize].append(100 * np.average(predicted == labels[rest], weights=class_weights(labels[rest])))
        about = {"task": task.name, "images": len(rows), "median_aspect": aspect, "examples_a_class": per_class}
        yield about | {resize: np.mean(each) for resize, each in scores.items()}


def main() -> None:
    parser = folders_parser(__doc__)
    wide = tasks("development", parser.parse_args().folders, WIDE)
    publish("resize", pd.DataFrame([row for task in wide for row in rows_of(task)]).round(1))


if __name__ == "__main__":
    main()

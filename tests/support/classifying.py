"""The classes of the command tests' model, and shorthands for fitting, changing and running it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from aristotelian.classifier.model.file import load_model, save_model
from aristotelian.method.fitted import FittedMethod
from aristotelian.method.selection.search import other_candidates
from support.commands import run
from support.reviewing import SMALL, rows

CLASSES = {"=塔 <b>$x^$": "china", "007": "flower"}
TOWER, FLOWER = CLASSES
_, SIZE = SMALL


def fit(source, model="my.model", *options):
    return ("fit", source, "-o", model, *SMALL, *options)


def predicted(*images):
    run("predict", "my.model", *images)
    return rows("predictions.csv")


def use(spec):
    model = load_model(Path("search.model"))
    labels = np.searchsorted(model.classes, model.examples.labels)
    head = replace(model.head, method=FittedMethod.fit(spec, model.examples.features, labels), logit_scale=8.0)
    save_model(replace(model, head=head), Path("my.model"))


def candidate(words, *columns):
    return next(spec for spec in other_candidates(columns, columns[0], 1) if words in spec.name)

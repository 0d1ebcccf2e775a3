"""Our recipe for each protocol. Both were fixed on validation data, from the candidates in `benchmarks/recipes.py`."""

from collections.abc import Iterator, Mapping
from itertools import product

from sklearn.compose import ColumnTransformer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from aristotelian.comparison.contest import Contender, Task
from aristotelian.method.fused import FusedRidge

_WEIGHTS = {"cls": 1.0, "mean": 0.5}


def contenders(task: Task) -> Iterator[Contender]:
    yield few_shot(task, _WEIGHTS) if task.episodic else all_way(task)


def all_way(task: Task) -> Contender:
    return Contender("ours", list(product(task.layers, task.poolings)), FusedRidge())


def few_shot(task: Task, weights: Mapping[str, float]) -> Contender:
    """The last layer's poolings, each centred on the unlabelled images and given its weight as its length."""
    layer, poolings = task.layers[-1], [pooling for pooling in task.poolings if pooling in weights]
    unit, width = make_pipeline(StandardScaler(with_std=False), Normalizer()), task.widths[layer]
    parts = [(pooling, unit, slice(place * width, (place + 1) * width)) for place, pooling in enumerate(poolings)]
    encoder = ColumnTransformer(parts, transformer_weights=dict(weights))
    # An intercept would centre on the support, which five images place badly.
    classifier = RidgeClassifier(alpha=1, fit_intercept=False)
    return Contender("ours", [(layer, pooling) for pooling in poolings], classifier, encoder)

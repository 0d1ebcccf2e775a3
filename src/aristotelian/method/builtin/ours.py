"""A recipe for each protocol. Both were fixed on validation data, from the candidates in `benchmarks/recipes.py`."""

from collections.abc import Iterator, Mapping
from itertools import product

from aristotelian.method.linear.fused import FusedRidge
from aristotelian.method.linear.ridge import UncentredRidge
from aristotelian.method.linear.scaling import CentredNormalizer
from aristotelian.method.parameters import POSITIVE
from aristotelian.method.spec import MethodSpec, Task
from aristotelian.method.task_parameters import parameter

_LENGTHS = {"cls": 1.0, "mean": 0.5}


def contenders(task: Task) -> Iterator[MethodSpec]:
    yield few_shot(task, _LENGTHS) if task.episodic else all_way(task)


def all_way(task: Task) -> MethodSpec:
    classifier = FusedRidge(parameter(task, "gamma", FusedRidge().gamma, POSITIVE))
    return MethodSpec("ours", list(product(task.layers, task.poolings)), classifier)


def few_shot(task: Task, lengths: Mapping[str, float]) -> MethodSpec:
    """Describe ridge regression on the last layer's poolings, each centred on the unlabelled images and scaled."""
    poolings = [pooling for pooling in task.poolings if pooling in lengths]
    encoder = CentredNormalizer([lengths[pooling] for pooling in poolings])
    # An intercept would centre on the support images, which are too few to estimate a centre.
    classifier = UncentredRidge(parameter(task, "penalty", 1.0, POSITIVE))
    return MethodSpec("ours", [(task.layers[-1], pooling) for pooling in poolings], classifier, encoder)

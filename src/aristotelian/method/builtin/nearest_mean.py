"""SimpleShot (Wang et al., 2019) on the last layer: centre, normalise, and take the nearest class mean by cosine."""

from collections.abc import Iterator

from aristotelian.method.linear.class_means import NearestMean
from aristotelian.method.linear.scaling import CentredNormalizer
from aristotelian.method.spec import MethodSpec, Task


def contenders(task: Task) -> Iterator[MethodSpec]:
    for pooling in task.poolings:
        yield MethodSpec(f"nearest_mean ({pooling})", [(task.layers[-1], pooling)], NearestMean(), CentredNormalizer())

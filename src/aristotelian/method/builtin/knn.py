"""Plain nearest neighbours on the last layer: Euclidean, with no views, PCA or LDA."""

from collections.abc import Iterator

from aristotelian.method.paper.dictionary import ConceptDictionary
from aristotelian.method.spec import MethodSpec, Task


def contenders(task: Task) -> Iterator[MethodSpec]:
    # At one shot, a class has only one neighbour to offer.
    classifier = ConceptDictionary(1 if task.episodic else 15, "euclidean", lda=False)
    for pooling in task.poolings:
        yield MethodSpec(f"knn ({pooling})", [(task.layers[-1], pooling)], classifier)

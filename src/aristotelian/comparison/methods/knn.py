"""Plain nearest neighbours on the last layer: Euclidean, with no views, PCA or LDA."""

from collections.abc import Iterator

from aristotelian.comparison.contest import Contender, Task
from aristotelian.method.dictionary import ConceptDictionary


def contenders(task: Task) -> Iterator[Contender]:
    # One shot leaves room for one neighbour.
    classifier = ConceptDictionary(1 if task.episodic else 15, "euclidean", lda=False)
    for pooling in task.poolings:
        yield Contender(f"knn ({pooling})", [(task.layers[-1], pooling)], classifier)

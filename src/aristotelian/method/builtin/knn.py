"""Plain nearest neighbours on the last layer: by default Euclidean, with no views, PCA or LDA."""

from collections.abc import Iterator

from aristotelian.method.paper.dictionary import ConceptDictionary
from aristotelian.method.paper.distances import DISTANCES
from aristotelian.method.parameters import COUNT, one_of
from aristotelian.method.spec import MethodSpec, Task
from aristotelian.method.task_parameters import parameter


def contenders(task: Task) -> Iterator[MethodSpec]:
    # At one shot, a class has only one neighbour to offer.
    n_neighbors = parameter(task, "n_neighbors", 1 if task.episodic else 15, COUNT)
    classifier = ConceptDictionary(n_neighbors, parameter(task, "metric", "euclidean", one_of(*DISTANCES)), lda=False)
    for pooling in task.poolings:
        yield MethodSpec(f"knn ({pooling})", [(task.layers[-1], pooling)], classifier)

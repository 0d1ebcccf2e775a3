"""A logistic-regression probe on the last layer, standardised by the unlabelled images."""

from collections.abc import Iterator

from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from aristotelian.comparison.contest import Contender, Task


def contenders(task: Task) -> Iterator[Contender]:
    classifier = LogisticRegression(C=1, max_iter=1000)
    for pooling in task.poolings:
        yield Contender(f"logistic ({pooling})", [(task.layers[-1], pooling)], classifier, StandardScaler())

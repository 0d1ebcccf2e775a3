"""The candidates that `ours` was chosen from, on validation data alone: `make bench-recipes`.

It reads the features of the `laptop` study, which must have run in this folder.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import ROOT, publish
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aristotelian import ConceptDictionary, FusedRidge, HierarchicalEncoder
from aristotelian.features.reader import FeatureSet
from aristotelian.method.builtin import logistic, ours
from aristotelian.method.linear.class_means import NearestMean
from aristotelian.method.paper.distances import DISTANCES
from aristotelian.method.paper.words import RepairedWords
from aristotelian.method.spec import MethodSpec, Task
from aristotelian.protocols.comparison import score_method
from aristotelian.protocols.method_inputs import MethodInputs
from aristotelian.protocols.sampling.plan import FORMAT, Plan
from aristotelian.study.config import scope
from aristotelian.study.config.load import read_study
from aristotelian.study.dag.graph import Graph

EPISODES, WAYS, SHOTS, QUERIES = 300, 5, (1, 5), 15


def all_way(task: Task) -> Iterator[MethodSpec]:
    chosen = ours.all_way(task)
    yield chosen
    for gamma in (0.03, 0.5):
        yield chosen._replace(name=f"gamma {gamma}", classifier=FusedRidge(gamma))
    linear = make_pipeline(StandardScaler(), RidgeClassifierCV(np.logspace(0, 5, 11)))
    yield chosen._replace(name="no kernel", classifier=linear)
    for pooling in task.poolings:
        yield chosen._replace(name=f"{pooling} alone", columns=list(product(task.layers, [pooling])))
    yield chosen._replace(name="last layer alone", columns=list(product(task.layers[-1:], task.poolings)))


def episodic(task: Task) -> Iterator[MethodSpec]:
    (chosen,) = ours.contenders(task)
    yield chosen
    for weights in ({"cls": 1}, {"cls": 1, "mean": 0.25}, {"cls": 1, "mean": 1}, {"mean": 1}):
        name = " + ".join(f"{weight} {pooling}" for pooling, weight in weights.items())
        yield ours.few_shot(task, weights)._replace(name=name)
    yield chosen._replace(name="nearest mean", classifier=NearestMean())
    yield chosen._replace(name="an intercept", classifier=RidgeClassifier())
    yield chosen._replace(name="penalty 0.1", classifier=RidgeClassifier(0.1, fit_intercept=False))
    yield chosen._replace(name="all views", views=task.views)
    yield chosen._replace(name="block before", columns=list(product(task.layers[-3:-2], task.poolings)))
    yield list(logistic.contenders(task))[-1]
    yield from stages(task)


def stages(task: Task) -> Iterator[MethodSpec]:
    words = HierarchicalEncoder(3, 256, 256)
    encoders = {"Stage 2": HierarchicalEncoder(2, 256), "Stage 3": words}
    encoders |= {f"Stage 3, words at {weight}": RepairedWords(256, 256, weight=weight) for weight in (0.25, 1)}
    for metric, (name, encoder) in product(DISTANCES, encoders.items()):
        voter = ConceptDictionary(metric=metric, lda=False)
        yield MethodSpec(f"{metric}: {name}", [(task.layers[-1], "mean")], voter, encoder, task.views)


def without_test_classes(plan: Plan, classes: list[str]) -> Plan:
    """New episodes, because a validation class of CIFAR-FS may be a test class of FC100, and the reverse."""
    splits = pd.concat(pd.read_csv(ROOT / f"data/splits/{name}.csv") for name in ("cifar_fs", "fc100"))
    allowed = np.flatnonzero(~np.isin(classes, splits.query("split == 'test'")["class"]))
    random = np.random.RandomState(0)
    # An image's views follow it in the plan.
    pools = [np.intersect1d(plan.labelled[..., 0], np.flatnonzero(plan.labels == number)) for number in allowed]
    ways = [random.choice(len(pools), WAYS, replace=False) for _ in range(EPISODES)]
    drawn = np.array([[random.choice(pools[way], max(SHOTS) + QUERIES, replace=False) for way in row] for row in ways])
    labelled = drawn[..., QUERIES:, None] + np.arange(plan.labelled.shape[-1])
    return replace(plan, labelled=labelled, evaluated=drawn[..., :QUERIES])


def main() -> None:
    graph, rows = Graph(scope.as_run(read_study(ROOT / "studies/laptop.yaml"), "val_scored"), ROOT), []
    for experiment, candidates in {"episodic": episodic, "all_way": all_way}.items():
        for pair in scope.pairs(graph.study, experiment):
            plan = Plan.load(path := Path(graph.plan(pair.dataset, experiment).path))
            features = FeatureSet([Path(node.path) for node in graph.features(*pair, experiment)], plan)
            if plan.episodic:
                plan = without_test_classes(plan, FORMAT.load_arrays(path)[1]["classes"])
            inputs = MethodInputs(plan, {pair.backbone: features})
            for candidate in candidates(inputs.task()):
                place = {"protocol": experiment, "candidate": candidate.name, "dataset": pair.dataset, "shots": ""}
                rows += [place | row for row in score_method(candidate, inputs, SHOTS)]
    by_dataset = (
        pd.DataFrame(rows).groupby(["protocol", "candidate", "shots", "dataset"], sort=False)["accuracy"].mean()
    )
    publish("recipes", by_dataset.groupby(level=[0, 1, 2], sort=False).mean().round(2).reset_index())


if __name__ == "__main__":
    main()

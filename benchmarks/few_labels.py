"""`blend` against two linear probes on the last embedding: `make bench-labels FOLDERS=...`.

With `--develop` it scores the development tasks in place of the test tasks, and writes nothing. With `--main-only`
it keeps the rows of the other backbones as they were.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from measuring import RESULTS, folders_parser, hardware, publish
from pools import Pool, embedded, first_of_each
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tasks import Task, tasks

from aristotelian.classifier.model.fitted import fit_head
from aristotelian.classifier.model.held_out import class_weights
from aristotelian.classifier.model.methods import FIT_METHODS
from aristotelian.method.spec import Task as Layout
from aristotelian.method.tensors import as_tensor
from aristotelian.protocols.intervals import Z95

# The draws of examples for each number of them in a class.
DRAWS = {1: 30, 5: 12, 10: 10, 25: 5}
PROBES = ("logistic", "tuned")
# The other backbones are slower, and get a part of the tasks: their names, and the examples and scored images a class.
OTHERS = ("vit-base", "google/siglip-base-patch16-224", "resnet50")
FEWER = {"BloodMNIST", "EuroSAT", "BreastMNIST", "CIFAR aquatic mammals", "CIFAR insects"}, 12, 15
FOREIGN_STRIDE, BINS = 20, 10
UNFAMILIAR = ("unfamiliar_known", "unfamiliar_foreign", "unfamiliar_foreign_with_strays")


def embed(task: Task, backbone: str, precision: str) -> Pool:
    """The images that examples are drawn from come first."""
    rows = np.r_[task.examples, task.scored]
    pool = embedded(task.images.read(rows), task.images.labels[rows], precision, backbone)
    return pool._replace(labels=np.unique(pool.labels, return_inverse=True)[1])


def smaller(task: Task, examples: int, scored: int) -> Task:
    labels = task.images.labels
    return task._replace(
        examples=first_of_each(labels, task.examples, examples), scored=first_of_each(labels, task.scored, scored)
    )


def fit_blend(pool: Pool, rows: np.ndarray, groups: np.ndarray | None = None):
    """Do what `fit --method blend` does after embedding."""
    widths = {layer: array.shape[1] for (layer, _), array in pool.features.items()}
    poolings = [pooling for pooling in ("mean", "cls") if (next(iter(widths)), pooling) in pool.features]
    layout, method = Layout(list(widths), poolings, widths, 1, False), FIT_METHODS["blend"]
    columns = method.choose(layout, {}, pool.labels).columns
    features = {column: pool.features[column][rows, None] for column in columns}
    return fit_head(method, layout, features, pool.labels[rows], np.full(len(rows), "") if groups is None else groups)


def tensors(pool: Pool, rows: np.ndarray | slice) -> dict:
    return {column: as_tensor(array[rows]) for column, array in pool.features.items()}


def tuned_probe(per_class: int):
    """Standardised features, and C by cross-validated log loss. One example a class leaves nothing to tune on."""
    probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    grid = {"logisticregression__C": [0.001, 0.01, 0.1, 1, 10]}
    return GridSearchCV(probe, grid, scoring="neg_log_loss", cv=3) if per_class > 1 else probe


def calibration_error(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """The expected calibration error of (draws, N, C) probabilities, with every class weighing the same."""
    confidence, hits = probabilities.max(-1), probabilities.argmax(-1) == truth
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    gaps = np.bincount(bins.ravel(), ((hits - confidence) * class_weights(truth)).ravel())
    return 100 * np.abs(gaps).sum() / hits.size


def variance_of_mean(differences: np.ndarray, truth: np.ndarray) -> float:
    """Add the variance from the draws of examples to that from the scored images. `differences` are (draws, N)."""
    by_draw, by_image = differences @ class_weights(truth) / len(truth), differences.mean(0)
    of_classes = [by_image[truth == each].var(ddof=1) / (truth == each).sum() for each in np.unique(truth)]
    return by_draw.var(ddof=1) / len(by_draw) + np.sum(of_classes) / len(of_classes) ** 2


def flagged_with_strays(pool: Pool, rows: np.ndarray, foreign: dict, sources: np.ndarray, seed: int) -> float:
    """Replace a tenth of the examples with images of one other task, and give the share of foreign images flagged."""
    random = np.random.RandomState(seed)
    replaced = random.permutation(len(rows))[: len(rows) // 10]
    strays = random.choice(np.flatnonzero(sources == random.choice(sources)), len(replaced))
    features = {column: array[rows] for column, array in pool.features.items()}
    for column, array in features.items():
        array[replaced] = foreign[column][strays].numpy()
    head, _ = fit_blend(Pool(features, pool.labels[rows]), np.arange(len(rows)))
    return head(foreign)[1].double().mean().item()


def score(pool: Pool, candidates: int, per_class: int, foreign: dict, sources: np.ndarray) -> dict:
    scored, last = slice(candidates, None), list(pool.features.values())[-1]
    truth, queries = pool.labels[scored], tensors(pool, scored)
    probabilities, flags = {name: [] for name in ("blend", *PROBES)}, []
    for seed in range(DRAWS[per_class]):
        rows = first_of_each(pool.labels, np.random.RandomState(seed).permutation(candidates), per_class)
        head, _ = fit_blend(pool, rows)
        ours, unfamiliar = head(queries)
        probabilities["blend"].append(ours.numpy())
        flags.append([each.double().mean().item() for each in (unfamiliar, head(foreign)[1])])
        flags[-1].append(flagged_with_strays(pool, rows, foreign, sources, seed) if per_class > 1 else np.nan)
        for name, probe in zip(PROBES, (LogisticRegression(max_iter=1000), tuned_probe(per_class)), strict=True):
            probabilities[name].append(probe.fit(last[rows], pool.labels[rows]).predict_proba(last[scored]))
    hits = {name: 100.0 * (np.argmax(each, -1) == truth) for name, each in probabilities.items()}
    row = {name: np.average(each.mean(0), weights=class_weights(truth)) for name, each in hits.items()}
    for name in PROBES:
        margin = Z95 * variance_of_mean(hits["blend"] - hits[name], truth) ** 0.5
        row |= {f"lead_{name}": row["blend"] - row[name], f"lead_{name}_ci95": margin}
    row |= {f"ece_{name}": calibration_error(np.array(each), truth) for name, each in probabilities.items()}
    return row | dict(zip(UNFAMILIAR, 100 * np.mean(flags, 0), strict=True))


def rows_of(backbone: str, every: list[Task]) -> Iterator[dict]:
    pools = {task.name: embed(task, backbone, "fp32") for task in every}
    for task in every:
        others = [tensors(pool, slice(None, None, FOREIGN_STRIDE)) for name, pool in pools.items() if name != task.name]
        foreign = {column: as_tensor(np.concatenate([each[column] for each in others])) for column in others[0]}
        sources = np.repeat(range(len(others)), [len(next(iter(each.values()))) for each in others])
        pool = pools[task.name]
        for per_class, draws in DRAWS.items():
            if per_class <= np.bincount(pool.labels[: len(task.examples)]).min():
                about = {"backbone": backbone, "kind": task.kind, "task": task.name}
                about |= {"per_class": per_class, "draws": draws, "scored": len(task.scored)}
                yield about | score(pool, len(task.examples), per_class, foreign, sources)


def main() -> None:
    parser = folders_parser(__doc__)
    parser.add_argument("--develop", action="store_true")
    parser.add_argument("--main-only", action="store_true")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The number of unique classes")
    every = list(tasks("development" if options.develop else "test", options.folders))
    rows = list(rows_of("dinov2-small", every))
    names, *sizes = FEWER
    for backbone in () if options.develop or options.main_only else OTHERS:
        rows += rows_of(backbone, [smaller(task, *sizes) for task in every if task.name in names])
    table = pd.DataFrame(rows).round(2).assign(hardware=hardware())
    if options.main_only:
        table = pd.concat([table, pd.read_csv(RESULTS / "few_labels.csv").query("backbone in @OTHERS")])
    # The other backbones score too few images for these.
    table.loc[table["backbone"].isin(OTHERS).to_numpy(), table.filter(regex="^(ece|unfamiliar)_").columns] = np.nan
    print(table.to_string(index=False)) if options.develop else publish("few_labels", table)
    print(table.pivot_table(["lead_logistic", "ece_blend"], ["backbone", "kind"], "per_class").round(1))


if __name__ == "__main__":
    main()

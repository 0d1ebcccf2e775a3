"""`audit` against cleanlab, and `suggest` against random picks: `make bench-reviewing FOLDERS=...`.

It needs `pip install cleanlab`. With `--develop` it scores the development tasks, and writes nothing.
"""

import warnings

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from few_labels import embed, fit_blend, tensors
from measuring import folders_parser, publish
from pools import Pool, first_of_each
from scipy.stats import t
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from tasks import tasks

from aristotelian.classifier.review.audit import cleaned_probabilities
from aristotelian.classifier.review.suggestion import most_informative

AUDITED, WRONG, AUDIT_DRAWS = 30, 0.1, 5
# A model starts with this many examples a class, and gets two rounds of this many picks.
START, PICKS, ROUNDS, SUGGEST_DRAWS = 3, 20, 2, 8


def audit_scores(pool: Pool, seed: int) -> dict[str, float]:
    """Give the average precision of each ranking, with wrong labels planted at random."""
    random, classes = np.random.RandomState(seed), pool.labels.max() + 1
    rows = random.permutation(first_of_each(pool.labels, random.permutation(len(pool.labels)), AUDITED))
    wrong = random.permutation(len(rows)) < WRONG * len(rows)
    labels = (pool.labels[rows] + wrong * random.randint(1, classes, len(rows))) % classes
    noisy = Pool({column: array[rows] for column, array in pool.features.items()}, labels)
    head, held_out = fit_blend(noisy, np.arange(len(rows)))
    features = {column: noisy.features[column][:, None] for column in held_out.spec.columns}
    ours = cleaned_probabilities(held_out.spec, features, labels, np.full(len(rows), ""), head.logit_scale)
    columns = [array[:, 0] for array in features.values()]

    def cleanlab(features: np.ndarray) -> np.ndarray:
        probe = LogisticRegression(max_iter=1000)
        return get_label_quality_scores(labels, cross_val_predict(probe, features, labels, method="predict_proba"))

    qualities = {
        "audit": np.nan_to_num(ours[np.arange(len(rows)), labels], nan=1),
        "cleanlab_last": cleanlab(columns[-1]),
        "cleanlab_all": cleanlab(_standardised(np.concatenate(columns, axis=1))),
    }
    return {name: 100 * average_precision_score(wrong, -quality) for name, quality in qualities.items()}


def _standardised(features: np.ndarray) -> np.ndarray:
    return (features - features.mean(0)) / features.std(0)


def suggest_scores(pool: Pool, seed: int) -> dict[str, float]:
    """Give the balanced accuracy before and after the picks. A third of the images are scored, and never picked."""
    random = np.random.RandomState(seed)
    order, last = random.permutation(len(pool.labels)), list(pool.features.values())[-1]
    scored = np.concatenate([order[pool.labels[order] == label][::3] for label in np.unique(pool.labels)])
    rest = order[~np.isin(order, scored)]
    start = first_of_each(pool.labels, rest, START)

    def accuracy(rows: np.ndarray) -> float:
        predicted = fit_blend(pool, rows)[0](tensors(pool, scored))[0].argmax(1)
        return 100 * balanced_accuracy_score(pool.labels[scored], predicted)

    picked = start
    for _ in range(ROUNDS):
        free = rest[~np.isin(rest, picked)]
        probabilities = fit_blend(pool, picked)[0](tensors(pool, free))[0].numpy()
        picked = np.r_[picked, free[most_informative(last[picked], last[free], probabilities, PICKS)]]
    drawn = np.r_[start, random.choice(np.setdiff1d(rest, start), ROUNDS * PICKS, replace=False)]
    return {"suggest": accuracy(picked), "random": accuracy(drawn), "before": accuracy(start)}


def summarised(draws: pd.DataFrame, ours: str, rivals: list[str]) -> pd.DataFrame:
    """Give each task's means and those of all tasks, with our lead. Its interval is over the draws alone."""
    overall = draws.drop(columns="task").groupby("seed", as_index=False).mean().assign(task="mean")
    draws = pd.concat([draws, overall]).drop(columns="seed")
    table = draws.groupby("task", sort=False).mean()
    for rival in rivals:
        leads = (draws[ours] - draws[rival]).groupby(draws["task"], sort=False)
        table[f"lead_{rival}"], table[f"lead_{rival}_ci95"] = (
            leads.mean(),
            t.ppf(0.975, leads.count() - 1) * leads.sem(),
        )
    return table.round(1).reset_index()


def main() -> None:
    parser = folders_parser(__doc__)
    parser.add_argument("--develop", action="store_true")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The number of unique classes")
    audits, suggestions = [], []
    for task in tasks("development" if options.develop else "test", options.folders):
        pool, about = embed(task, "dinov2-small", "fp32"), {"task": task.name}
        audits += [about | {"seed": seed} | audit_scores(pool, seed) for seed in range(AUDIT_DRAWS)]
        suggestions += [about | {"seed": seed} | suggest_scores(pool, seed) for seed in range(SUGGEST_DRAWS)]
    for name, draws, rivals in (
        ("audit", audits, ["cleanlab_last", "cleanlab_all"]),
        ("suggest", suggestions, ["random"]),
    ):
        table = summarised(pd.DataFrame(draws), name, rivals)
        print(table.to_string(index=False)) if options.develop else publish(name, table)


if __name__ == "__main__":
    main()

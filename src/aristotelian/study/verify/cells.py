"""Compare two runs' versions of one CSV result, cell by cell."""

from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import NormalDist

import pandas as pd

from aristotelian.protocols.intervals import Z95, binomial_variance

# The columns that identify a row in any table, and the extra ones that some tables need.
_KEYS = ["setting", "id", "source", "method", "dataset", "backbone", "stage", "metric", "shots", "seed", "trial"]
_EXTRA_KEYS = {"sweep": ["layer", "n_components", "n_words"], "comparison": ["selection"], "layer_episodes": ["layer"]}
_EXTRA_KEYS["alignment"] = ["layer", "other_backbone", "other_layer"]
CHOICE = ["layer", "n_components", "n_words"]
_EXTRA_KEYS["tied_layers"] = CHOICE
# The numeric columns, each with the factor that converts it to percentage points.
_POINTS = {"cka": 100} | dict.fromkeys(
    (
        *("accuracy", "balanced_accuracy", "auc", "ci95", "difference", "gain", "gain_low", "gain_high"),
        *("accuracy_on_validation", "shallowest_accuracy", "mound", "plateau", "rising"),
        *("ci95_images", "difference_low", "difference_high", "tied_low", "tied_high", "sweep_gap", "afterwards_gap"),
    ),
    1,
)
# `ours` and `conditions` are prose, whose numbers the tables repeat. The precision may differ while the scores agree.
_IGNORED = ["ours", "precision", "conditions", "accuracy_by_seed"]
# Both files round to hundredths.
_ROUNDING = 0.0101


@dataclass
class Differences:
    """The outcome of comparing one file.

    `cells` counts the cells that were compared, and `largest` is their largest difference, in points. `mismatches` are
    the differences that fail the check. `choices` say where the sweep chose another layer or size. `skipped` is the
    reason that is shown if no cell was compared.
    """

    cells: int = 0
    largest: float = 0
    mismatches: list[str] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)
    skipped: str = "the two files have no cell in common"


def compare_tables(
    name: str,
    ours: pd.DataFrame,
    theirs: pd.DataFrame,
    tolerance: float,
    other_images: Collection[str] = (),
    ignored: Collection[str] = (),
) -> Differences:
    """Match the rows of two tables of strings, and compare their cells, except for the `ignored` columns.

    A score may differ by `tolerance` points, or by one scored image if that is more and `tolerance` is not zero.

    `other_images` are the datasets on which the two runs used different images. There an accuracy may differ by the
    confidence interval of the difference, and the only other cells compared are the chosen layers and sizes.
    """
    keys = [column for column in _KEYS + _EXTRA_KEYS.get(name, []) if column in ours]
    mine, other = (
        {tuple(row[key] for key in keys): row for row in table.to_dict("records")} for table in (ours, theirs)
    )
    found = Differences(mismatches=[f"this run has no column {column}" for column in theirs if column not in ours])
    # Bonferroni's correction: the intervals of all the table's rows hold together 95% of the time.
    z = NormalDist().inv_cdf(1 - 0.025 / max(1, len(mine)))
    for key in mine | other:
        place = ", ".join(
            f"{column} {value}" if value.isdigit() else value for column, value in zip(keys, key, strict=True) if value
        )
        if key not in mine or key not in other:
            side, row = "only in" if key in mine else "missing from", mine.get(key) or other[key]
            # One scored image can decide whether a layer ties, and the sweep is allowed to differ by that.
            if name == "tied_layers" and (tolerance or row["dataset"] in other_images):
                where = f"{row['backbone']} on {row['dataset']}, stage {row['stage']}"
                found.choices.append(f"Another tied layer or size: {where}, at {row['layer']}, is {side} this run.")
            else:
                found.mismatches.append(f"{place}: {side} this run")
            continue
        here, there = mine[key], other[key]
        by_image = here.get("protocol", name) in ("sweep", "all_way") and here["n_evaluated"]
        image = 100 / int(here["n_evaluated"]) if tolerance and by_image else 0
        allowed = max(tolerance, image + _ROUNDING) if image else tolerance + 1e-9
        columns = [column for column in here if column in there and column not in (*keys, *_IGNORED, *ignored)]
        if here.get("dataset") in other_images and (by_image or here.get("ci95_images")):
            allowed = max(allowed, z * _difference_variance(here, there) ** 0.5)
            columns = [column for column in columns if column in ("accuracy", *CHOICE)]
        for column in columns:
            found.cells += 1
            same = here[column] == there[column]
            if column in _POINTS and here[column] and there[column]:
                gap = _POINTS[column] * abs(float(here[column]) - float(there[column]))
                found.largest, same = max(found.largest, gap), gap <= allowed
            if not same:
                found.mismatches.append(
                    f"{place}: {column} is {here[column] or 'empty'}, was {there[column] or 'empty'}"
                )
        for column in (column for column in CHOICE if column in here and here[column] != there.get(column)):
            where = f"{here['backbone']} on {here['dataset']}, stage {here['stage']}"
            found.choices.append(f"Another chosen {column}: {where}, has {here[column]} here, and had {there[column]}.")
    found.choices = list(dict.fromkeys(found.choices))
    return found


def _difference_variance(here: dict[str, str], there: dict[str, str]) -> float:
    """Estimate the variance of the difference of two rows' accuracies, measured on independent images."""
    if here.get("ci95_images"):
        # Results from an earlier release lack the column, and are taken to be as uncertain as ours.
        return sum((float(row.get("ci95_images") or here["ci95_images"]) / Z95) ** 2 for row in (here, there))
    return sum(binomial_variance(float(row["accuracy"]), int(row["n_evaluated"])) for row in (here, there))

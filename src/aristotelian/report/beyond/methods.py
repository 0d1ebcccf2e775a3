"""`comparison`: every method beside the paper's, on the same features and draws."""

from collections.abc import Iterator

import pandas as pd

from aristotelian.config import scope
from aristotelian.report.beyond.layout import as_tables, conditions
from aristotelian.report.beyond.paired import MEAN, Cell, Entry, cells, summarise
from aristotelian.report.material import Material

PAPER = "paper"


def render(material: Material) -> dict[str, bytes]:
    rows, means = summarise(entries(material))
    published, published_means = _published(material, rows)
    rows = pd.concat([rows.assign(source="this study"), published], ignore_index=True)
    shown = pd.concat([rows, means, published_means], ignore_index=True)
    marks = shown["selection"].map({"test": ", chosen on test"}).fillna("")
    shown["label"] = shown["method"] + marks.mask(shown["source"] == "published", " (published)")
    credits = " and ".join(
        material.published.loc[material.published["method"].isin(published["method"]), "credit"].unique()
    )
    note = (
        "Accuracy in percent. In brackets is the gain over the paper's method, with its paired 95% interval. "
        "The layer, sizes, stage and metric of that method were chosen on validation data. "
        + (
            f"Published rows are from {credits}, for files of the same resolution, and were not run here. "
            * bool(credits)
        )
        + conditions(material, "honest")
    )
    return as_tables(material, rows.astype({"n_evaluated": "Int64"}), shown, note)


def entries(material: Material) -> Iterator[Entry]:
    runs = {role: dict(cells(scores)) for role, scores in material.by_role.items()}
    for cell in runs["honest"]:
        honest, flattered = paper_runs(runs, cell)
        yield Entry(cell, PAPER, "validation", honest, None, {"choice": describe(honest)})
        yield Entry(cell, PAPER, "test", flattered, honest, {"choice": describe(flattered)})
        for method, run in runs["methods"][cell].groupby("method", sort=False):
            yield Entry(cell, method, "validation", run, honest)


def paper_runs(runs: dict[str, dict[Cell, pd.DataFrame]], cell: Cell) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The paper's method on test data, with everything chosen on validation data, and with everything on test data."""
    honest, flattered = runs["honest"][cell], runs["flattered"][cell]
    return setting(honest, *_best(runs["choosing"][cell])), setting(flattered, *_best(flattered))


def setting(scores: pd.DataFrame, stage: int, metric: str) -> pd.DataFrame:
    return scores[(scores["stage"] == stage) & (scores["metric"] == metric)]


def describe(run: pd.DataFrame) -> str:
    first = run.iloc[0]
    return f"{first['layer']}, Stage {first['stage']}, {first['metric']}"


def _best(scores: pd.DataFrame) -> tuple[int, str]:
    """Ties go to the earlier stage, and then to the metric that the config lists first."""
    return scores.groupby(["stage", "metric"], sort=False)["accuracy"].mean().round(9).idxmax()


def _published(material: Material, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those for each all-way dataset at its resolution, and their means where they cover every dataset."""
    ran = rows.loc[rows["protocol"] == "all_way", list(Cell._fields)].drop_duplicates()
    ran["resolution"] = [scope.resolution(material.study, dataset) or 0 for dataset in ran["dataset"]]
    published = ran.merge(material.published, on=["dataset", "resolution"])[[*Cell._fields, "method", "accuracy"]]
    grouped = published.groupby(["backbone", "method"], sort=False, as_index=False)["accuracy"]
    means = grouped.agg(accuracy="mean", count="size").query("count == @ran.dataset.nunique()")
    return published.assign(source="published"), means.assign(dataset=MEAN, source="published")

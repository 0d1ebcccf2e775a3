"""`comparison`: every method beside the paper's, on the same features and draws."""

from collections.abc import Iterator

import pandas as pd

from aristotelian.config import scope
from aristotelian.report import paper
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
    sentences = ["Accuracy in percent. In brackets is the gain over the paper's method, with its paired 95% interval."]
    sentences.append(describe_reference(material))
    if credits:
        sentences.append(f"Published rows are from {credits}, for files of the same resolution, and were not run here.")
    note = " ".join([*sentences, conditions(material, "methods")])
    return as_tables(material, rows.astype({"n_evaluated": "Int64"}), shown, note)


def entries(material: Material) -> Iterator[Entry]:
    runs = {role: dict(cells(scores)) for role, scores in material.by_role.items()}
    for cell, methods in runs["methods"].items():
        if material.study.comparison.validation:
            reference, flattered = paper_runs(runs, cell)
            yield Entry(cell, PAPER, "validation", reference, None, {"choice": describe(reference)})
            yield Entry(cell, PAPER, "test", flattered, reference, {"choice": describe(flattered)})
        else:
            reference = _as_run(runs[cell.protocol][cell], cell.protocol)
            yield Entry(cell, PAPER, reference["selection"].iloc[0], reference, None, {"choice": describe(reference)})
        for method, run in methods.groupby("method", sort=False):
            yield Entry(cell, method, "validation", run, reference)


def describe_reference(material: Material) -> str:
    if material.study.comparison.validation:
        return "The paper's method has its layer, sizes, stage and metric chosen on validation data."
    if (material.by_role["methods"]["selection"] == "test").all():
        return "The paper's method has its layer, sizes, stage and metric chosen on test data, which flatters it."
    return (
        "The paper's method has the layer and sizes of this study's own tables, and the stage and metric of the "
        "paper's headlines unless its row says that they were chosen on test data."
    )


def _as_run(scores: pd.DataFrame, protocol: str) -> pd.DataFrame:
    """The paper's method in a comparison with no validation runs. Only `selection: test` may choose on test data."""
    if scores["selection"].iloc[0] == "test":
        return setting(scores, *_best(scores))
    stage, metric = paper.HEADLINES[protocol]
    return setting(scores, stage, metric if metric in set(scores["metric"]) else scores["metric"].iloc[0])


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

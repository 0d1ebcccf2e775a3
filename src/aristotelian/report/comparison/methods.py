"""`comparison`: every method beside the paper's, on the same features and draws."""

from collections.abc import Iterator

import pandas as pd

from aristotelian.errors import AristotelianError
from aristotelian.report import paper
from aristotelian.report.comparison.layout import as_tables, conditions
from aristotelian.report.comparison.paired import MEAN, Cell, PairedRun, cells, summarise
from aristotelian.report.inputs import ReportInputs
from aristotelian.study.config import scope

PAPER = "paper"
_MEASURES = ["balanced_accuracy", "auc"]
_CROSS_DOMAIN = (
    "Published episodes are from Table 1 of Fu et al., 2023 (StyleAdv), and were not run here. PMF is by Hu et al., "
    "2022, and its 1-shot figures are Fu et al.'s run. Their conditions differ from ours: a ViT-S that was pretrained "
    "by DINO and meta-trained on miniImageNet, 1,000 episodes from all images, and for HAM10000 the full-size photos "
    "of ISIC 2018, with all images of a lesion."
)


def render(inputs: ReportInputs) -> dict[str, bytes]:
    runs = list(entries(inputs))
    rows, means = summarise(runs)
    # Scores from an earlier release may lack these, and a classifier with only `predict` has no AUC.
    measures = pd.DataFrame([each.run.reindex(columns=_MEASURES).mean(skipna=False) for each in runs])
    published, published_means = _published(inputs, rows)
    episodes, episode_means = _published_episodes(inputs, rows)
    rows = pd.concat([rows.assign(source="this study"), published, *episodes], ignore_index=True).join(measures)
    shown = pd.concat([rows, means, published_means, *episode_means], ignore_index=True)
    marks = shown["selection"].map({"test": ", chosen on test"}).fillna("")
    shown["label"] = shown["method"] + marks.mask(shown["source"] == "published", " (published)")
    credits = " and ".join(
        inputs.published.loc[inputs.published["method"].isin(published["method"]), "credit"].unique()
    )
    sentences = ["Accuracy in percent. In brackets is the gain over the paper's method, with its paired 95% interval."]
    sentences.append(describe_reference(inputs))
    if credits:
        which = "Published all-way rows" if episodes else "Published rows"
        sentences.append(f"{which} are from {credits}, for files of the same resolution, and were not run here.")
    if episodes:
        sentences.append(_CROSS_DOMAIN)
    note = " ".join([*sentences, conditions(inputs, "methods")])
    return as_tables(inputs, rows.astype({"n_evaluated": "Int64"}), shown, note)


def entries(inputs: ReportInputs) -> Iterator[PairedRun]:
    runs = {experiment: dict(cells(scores)) for experiment, scores in inputs.by_experiment.items()}
    for cell, methods in runs["methods"].items():
        if inputs.study.comparison.validation:
            reference, test_selected = paper_runs(runs, cell)
            yield PairedRun(cell, PAPER, "validation", reference, None, {"choice": describe(reference)})
            yield PairedRun(cell, PAPER, "test", test_selected, reference, {"choice": describe(test_selected)})
        else:
            reference = _unvalidated_reference(runs[cell.protocol][cell], cell.protocol)
            yield PairedRun(
                cell, PAPER, reference["selection"].iloc[0], reference, None, {"choice": describe(reference)}
            )
        for method, run in methods.groupby("method", sort=False):
            if run.duplicated("episode" if cell.shots else "trial").any():
                raise AristotelianError(
                    f"Two entries of comparison.methods yield a method named {method!r}. Rename one."
                )
            yield PairedRun(cell, method, "validation", run, reference)


def describe_reference(inputs: ReportInputs) -> str:
    if inputs.study.comparison.validation:
        return "The paper's method has its layer, sizes, stage and metric chosen on validation data."
    if (inputs.by_experiment["methods"]["selection"] == "test").all():
        return (
            "The paper's method has its layer, sizes, stage and metric chosen on test data, which inflates its "
            "accuracy."
        )
    return (
        "The paper's method has the layer and sizes of this study's own tables, and the stage and metric of the "
        "paper's headlines unless its row says that they were chosen on test data."
    )


def _unvalidated_reference(scores: pd.DataFrame, protocol: str) -> pd.DataFrame:
    """Pick the paper's stage and metric to compare with, in a study that has no validation runs.

    With `selection: test` they are the best on test data. Otherwise they are those of the paper's headlines.
    """
    if scores["selection"].iloc[0] == "test":
        return setting(scores, *_best(scores))
    stage, metric = paper.HEADLINES[protocol]
    return setting(scores, stage, metric if metric in set(scores["metric"]) else scores["metric"].iloc[0])


def paper_runs(runs: dict[str, dict[Cell, pd.DataFrame]], cell: Cell) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the test scores of the paper's method twice: as tuned on validation data, and as tuned on test data."""
    val_selected, test_selected = runs["val_selected"][cell], runs["test_selected"][cell]
    return setting(val_selected, *_best(runs["val_scored"][cell])), setting(test_selected, *_best(test_selected))


def setting(scores: pd.DataFrame, stage: int, metric: str) -> pd.DataFrame:
    return scores[(scores["stage"] == stage) & (scores["metric"] == metric)]


def describe(run: pd.DataFrame) -> str:
    first = run.iloc[0]
    return f"{first['layer']}, Stage {first['stage']}, {first['metric']}"


def _best(scores: pd.DataFrame) -> tuple[int, str]:
    """Find the best stage and metric. Ties go to the earlier stage, and then to the metric that is listed first."""
    return scores.groupby(["stage", "metric"], sort=False)["accuracy"].mean().round(9).idxmax()


def _published(inputs: ReportInputs, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the published rows for each all-way dataset and resolution, and their means if no dataset is missing."""
    ran = rows.loc[rows["protocol"] == "all_way", list(Cell._fields)].drop_duplicates()
    ran["resolution"] = [scope.resolution(inputs.study, dataset) or 0 for dataset in ran["dataset"]]
    published = ran.merge(inputs.published, on=["dataset", "resolution"])[[*Cell._fields, "method", "accuracy"]]
    grouped = published.groupby(["backbone", "method"], sort=False, as_index=False)["accuracy"]
    means = grouped.agg(accuracy="mean", count="size").query("count == @ran.dataset.nunique()")
    return published.assign(source="published"), means.assign(dataset=MEAN, source="published")


def _published_episodes(inputs: ReportInputs, rows: pd.DataFrame) -> tuple[list[pd.DataFrame], list[pd.DataFrame]]:
    """Give the same for the cross-domain datasets, at the study's ways and shots. The lists are empty if none apply."""
    ran = rows.loc[rows["protocol"] == "episodic", list(Cell._fields)].drop_duplicates()
    if inputs.cross_domain is None:
        return [], []
    built_in = [name for name in ran["dataset"] if scope.is_built_in(inputs.study, name)]
    figures = inputs.cross_domain[inputs.cross_domain["dataset"].isin(built_in)]
    figures = figures[figures["ways"] == inputs.study.episodic.ways].drop(columns="ways")
    published = ran.merge(figures.astype({"shots": "Int64"}), on=["dataset", "shots"]).assign(source="published")
    if published.empty:
        return [], []
    grouped = published.groupby(["backbone", "shots", "method", "source"], sort=False, as_index=False)["accuracy"]
    means = grouped.agg(accuracy="mean", count="size")
    return [published], [means[means["count"] == ran["dataset"].nunique()].assign(dataset=MEAN)]

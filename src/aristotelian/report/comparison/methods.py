"""`comparison`: every method beside the paper's, on the same features and draws."""

import json
from collections.abc import Iterator

import pandas as pd

from aristotelian.report import paper
from aristotelian.report.captions import listed
from aristotelian.report.comparison.layout import as_tables, conditions
from aristotelian.report.comparison.paired import MEAN, PLACE, Cell, PairedRun, by_row, cells, summarise
from aristotelian.report.inputs import ReportInputs
from aristotelian.study.config import scope
from aristotelian.study.config.method_checks import check_names
from aristotelian.study.config.method_entries import PAPER, assignments, by_identifier, inputs_of, spelt, tag_of, tagged
from aristotelian.study.config.schema import Study

_MEASURES = ["balanced_accuracy", "auc"]
_CROSS_DOMAIN = (
    "Published episodes are from Table 1 of Fu et al., 2023 (StyleAdv), and were not run here. PMF is by Hu et al., "
    "2022, and its 1-shot figures are Fu et al.'s run. Their conditions differ from ours: a ViT-S that was pretrained "
    "by DINO and meta-trained on miniImageNet, 1,000 episodes from all images, and for HAM10000 the full-size photos "
    "of ISIC 2018, with all images of a lesion."
)
_WITH_NAMES = (
    "Those with class names are from arXiv 2603.05235 (VtT), at second hand. They fine-tune a CLIP ViT-B/16 or a "
    "PE-Core in each episode."
)


def render(inputs: ReportInputs) -> dict[str, bytes]:
    runs = list(entries(inputs))
    rows, means = summarise(runs)
    # Scores from an earlier release may lack these, and a classifier with only `predict` has no AUC.
    measured = (pd.concat([each.run.reindex(columns=_MEASURES) for each in seeds]) for seeds in by_row(runs))
    measures = pd.DataFrame([each.mean(skipna=False) for each in measured])
    published, published_means = _published(inputs, rows)
    episodes, episode_means = _published_episodes(inputs, rows)
    rows = pd.concat([rows.assign(source="this study"), published, *episodes], ignore_index=True).join(measures)
    shown = pd.concat([rows, means, published_means, *episode_means], ignore_index=True)
    shown["label"] = labels(shown).mask(shown["source"] == "published", shown["method"] + " (published)")
    credits = " and ".join(
        inputs.published.loc[inputs.published["method"].isin(published["method"]), "credit"].unique()
    )
    baseline = describe_baseline(inputs.study)
    sentences = [f"Accuracy in percent. In brackets is the gain over {baseline}, with its paired 95% interval."]
    sentences += [describe_reference(inputs), *describe_parameters(inputs)]
    if credits:
        which = "Published all-way rows" if episodes else "Published rows"
        sentences.append(f"{which} are from {credits}, for files of the same resolution, and were not run here.")
    if episodes:
        sentences += [_CROSS_DOMAIN, *[_WITH_NAMES] * _has_names(inputs.study)]
    note = " ".join([*sentences, conditions(inputs, "methods")])
    return as_tables(inputs, rows.astype({"n_evaluated": "Int64"}), shown, note)


def entries(inputs: ReportInputs) -> Iterator[PairedRun]:
    """Yield each method's run in each cell, paired with the baseline's."""
    study = inputs.study
    runs = {experiment: dict(cells(scores)) for experiment, scores in inputs.by_experiment.items()}
    for cell, scores in runs["methods"].items():
        if study.comparison.validation:
            papers = list(paper_runs(runs, cell))
        else:
            papers = [_unvalidated_reference(runs[cell.protocol][cell], cell.protocol)]
        found = [
            PairedRun(cell, PAPER, run["selection"].iloc[0], run, None, {"choice": describe(run)}) for run in papers
        ]
        found += _method_runs(study, cell, scores)
        check_names(study, cell.dataset, cell.backbone, [each.method for each in found[len(papers) :]])
        baseline = next(each for each in found if each.method == study.comparison.baseline)
        yield from (each if each is baseline else each._replace(reference=baseline.run) for each in found)


def _method_runs(study: Study, cell: Cell, scores: pd.DataFrame) -> Iterator[PairedRun]:
    known = by_identifier(study)
    for (identifier, name), run in scores.groupby(["entry", "method"], sort=False):
        entry = known[identifier]
        details = {"params": ", ".join(assignments(entry.params))} if entry.params else {}
        if entry.choose:
            details["choice"] = ", ".join(assignments(json.loads(run["choice"].iloc[0])))
        yield PairedRun(cell, tagged(name, tag_of(study, entry)), "validation", run, None, details)


def labels(rows: pd.DataFrame) -> pd.Series:
    """Name the rows of `summarise` as tables show them."""
    return rows["method"] + rows["selection"].map({"test": ", chosen on test"}).fillna("")


def describe_baseline(study: Study) -> str:
    return "the paper's method" if study.comparison.baseline == PAPER else study.comparison.baseline


def describe_parameters(inputs: ReportInputs) -> list[str]:
    """Give a sentence for each entry that chooses values, or has parameters that its name does not show."""
    study, scores, sentences = inputs.study, inputs.by_experiment["methods"], []
    for identifier, entry in by_identifier(study).items():
        tag, names = tag_of(study, entry), scores.loc[scores["entry"] == identifier, "method"].unique()
        parts = [text for text in (*assignments(entry.params), *inputs_of(entry)) if text not in tag.split(", ")]
        for name, values in entry.choose.items():
            parts.append(f"{name} chosen on validation data from {listed(list(map(spelt, values)))}")
        if parts:
            sentences.append(f"For {listed([tagged(name, tag) for name in names])}: {'; '.join(parts)}.")
    return sentences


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
    ran = rows.loc[rows["protocol"] == "all_way", PLACE].drop_duplicates()
    ran["resolution"] = [scope.resolution(inputs.study, dataset) or 0 for dataset in ran["dataset"]]
    published = ran.merge(inputs.published, on=["dataset", "resolution"])[[*PLACE, "method", "accuracy"]]
    grouped = published.groupby(["backbone", "method"], sort=False, as_index=False)["accuracy"]
    means = grouped.agg(accuracy="mean", count="size").query("count == @ran.dataset.nunique()")
    return published.assign(source="published"), means.assign(dataset=MEAN, source="published")


def _published_episodes(inputs: ReportInputs, rows: pd.DataFrame) -> tuple[list[pd.DataFrame], list[pd.DataFrame]]:
    """Give the same for the cross-domain datasets, at the study's ways and shots. The lists are empty if none apply."""
    ran = rows.loc[rows["protocol"] == "episodic", PLACE].drop_duplicates()
    if inputs.cross_domain is None:
        return [], []
    built_in = [name for name in ran["dataset"] if scope.is_built_in(inputs.study, name)]
    figures = inputs.cross_domain[inputs.cross_domain["dataset"].isin(built_in)]
    figures = figures[figures["ways"] == inputs.study.episodic.ways]
    figures = figures[~figures["class_names"] | _has_names(inputs.study)].drop(columns=["ways", "class_names"])
    published = ran.merge(figures.astype({"shots": "Int64"}), on=["dataset", "shots"]).assign(source="published")
    if published.empty:
        return [], []
    grouped = published.groupby(["backbone", "shots", "method", "source"], sort=False, as_index=False)["accuracy"]
    means = grouped.agg(accuracy="mean", count="size")
    return [published], [means[means["count"] == ran["dataset"].nunique()].assign(dataset=MEAN)]


def _has_names(study: Study) -> bool:
    return any("names" in entry.given for entry in study.comparison.methods)

"""Tables 3 and 4: episodic accuracy, above the figures that the paper prints for the same datasets."""

from typing import Any

import pandas as pd

from aristotelian.report import captions, paper
from aristotelian.report.episodes import in_order, mean_over_seeds, summarise_episodes
from aristotelian.report.inputs import POOL_COLUMNS, ReportInputs, as_csv
from aristotelian.report.published_cells import RULE, compared_cells, published_figures
from aristotelian.report.sources import REPRODUCTION
from aristotelian.report.tables.markup import as_markup
from aristotelian.study.config import scope

_ROW = ["source", "method", "backbone", "metric", "stage"]
_COUNTS = ["ways", "episodes", "views", "n_neighbors", "images_per_class", "n_unlabelled", "image_size"]
_CELL = ["dataset", "backbone", "metric", "stage", "shots"]
_COMPARED = ["published", "published_ci95", "verdict"]
_COLUMNS = [
    *("study", *_ROW, "dataset", "shots", "accuracy", "ci95", "difference", "selection", "split", "pooling", "layer"),
    *("n_components_used", "n_words_used", "weights", *_COUNTS, "ci95_images", *_COMPARED),
]
_COMMITTED = "committed"


def render(inputs: ReportInputs) -> dict[str, bytes]:
    episodic, has_seeds = inputs.study.episodic, len(inputs.study.seeds) > 1

    def rows(scores: pd.DataFrame, source: str) -> pd.DataFrame:
        runs = in_order(summarise_episodes(scores), backbone=episodic.backbones, metric=episodic.metrics)
        return runs.assign(source=source, method=paper.METHOD)

    ours = rows(inputs.scores, "this study")
    ours = mean_over_seeds(ours) if has_seeds else ours
    published = inputs.published.assign(source="published", ways=paper.WAYS)
    published = published[published["shots"].isin(ours["shots"]) & (published["ways"] == episodic.ways)]
    # The verdicts are those of `against_paper`, which reads one seed.
    alike = [not (has_seeds or paper.departures(inputs.study, "episodic", dataset)) for dataset in ours["dataset"]]
    ours["difference"] = (ours["accuracy"] - published_figures(ours, published)["accuracy"]).where(alike)
    pairs = map(scope.Pair._make, ours[["dataset", "backbone"]].to_numpy())
    if not has_seeds and any(paper.has_cells(inputs.study, pair) for pair in pairs):
        ours = ours.merge(compared_cells(inputs)[[*_CELL, *_COMPARED]], "left", _CELL)
    parts = [ours, _for_datasets(published, ours["dataset"])]
    if inputs.committed is not None:
        committed = inputs.committed[inputs.committed["metric"].isin(episodic.metrics)]
        parts.insert(1, rows(committed, _COMMITTED))
    pools = list(ours.filter(POOL_COLUMNS))
    cells = pd.concat(parts, ignore_index=True).reindex(columns=[*_COLUMNS, *pools])
    cells = cells.astype(dict.fromkeys(("stage", *_COUNTS, *pools), "Int64"))
    cells = cells[cells["shots"].isin(episodic.shots)]
    title = f"{episodic.ways}-way few-shot accuracy in percent, with 95% intervals."
    title += " This is a quick run, whose small pools widen those in square brackets." if inputs.study.quick else ""
    tables = as_markup(title, *_wide(cells), _note(inputs, cells))
    tables["md"] = f"Table {inputs.name.removeprefix('table')}. ".encode() + tables["md"]  # LaTeX numbers its own.
    return tables | {"csv": as_csv(cells[cells["source"] != _COMMITTED])}


def _for_datasets(published: pd.DataFrame, datasets: pd.Series) -> pd.DataFrame:
    """Select the published rows of `datasets`. Another version of a dataset gets that dataset's rows."""
    versions = [published[published["dataset"] == own].assign(dataset=name) for name, own in paper.VERSIONS.items()]
    rows = pd.concat([published, *versions], ignore_index=True)
    return rows[rows["dataset"].isin(datasets)]


def _text(cell: Any) -> str:
    images = f" [± {cell.ci95_images:.2f}]" if pd.notna(cell.ci95_images) else ""
    text = f"{cell.accuracy:.2f} ± {cell.ci95:.2f}{images}"
    if pd.isna(cell.difference):
        return text
    return f"{text} ({cell.difference:+.2f}) against {cell.published:.2f}: {cell.verdict}"


def _wide(cells: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """Lay out a header and a row for each method. Each dataset has its chosen layer, and a column for each shot."""
    datasets, shots = cells["dataset"].unique(), cells["shots"].unique()
    header = ["Source", "Method", "Backbone"]
    for dataset in datasets:
        header += ["Layer", *(f"{scope.title(dataset)} {count}-shot" for count in shots)]
    rows = []
    for (source, method, backbone, metric, stage), group in cells.groupby(_ROW, dropna=False, sort=False):
        row = [source, f"{metric.capitalize()}, Stage {stage}" if method == paper.METHOD else method, backbone]
        for dataset in datasets:
            found = group[group["dataset"] == dataset]
            texts = {cell.shots: _text(cell) for cell in found.itertuples()}
            row += [describe_choice(found), *(texts.get(count, "") for count in shots)]
        rows.append(row)
    return header, rows


def describe_choice(cells: pd.DataFrame) -> str:
    """Format the layer and sizes that a row's cells used, such as `block24, A=499`."""
    if cells["layer"].isna().all():
        return ""
    first = cells.iloc[0]
    sizes = {"A": first["n_components_used"], "V": first["n_words_used"]}
    return ", ".join([first["layer"], *(f"{name}={size}" for name, size in sizes.items() if pd.notna(size))])


def _note(inputs: ReportInputs, cells: pd.DataFrame) -> str:
    episodic = inputs.study.episodic
    pool = captions.pool(episodic.images_per_class)
    sentences = [
        "The first interval is computed as in the paper, and treats the pool of images as fixed. The one in square "
        "brackets also covers the sampling of those images.",
        captions.conditions(inputs),
        f"{episodic.episodes} episodes with {episodic.queries} queries a class, drawn from {pool} of each "
        f"{episodic.split} class; {episodic.unlabelled} unlabelled images, "
        f"{episodic.views} views, k = {episodic.n_neighbors}, "
        f"{'with' if episodic.lda else 'no'} LDA.",
        captions.selection(inputs),
        *captions.own_images(inputs),
    ]
    if "tiered_imagenet" in set(cells["dataset"]):
        sentences += captions.tiered_copy(inputs.study)
    if (committed := inputs.committed) is not None:
        first = committed.iloc[0]
        sentences += [
            f"Committed rows are the project's own {REPRODUCTION} study, and were not run here: "
            f"{captions.pool(first['images_per_class'])} a class, {' and '.join(committed['precision'].unique())}.",
            *(f"There, {sentence}" for sentence in captions.copies(committed)),
        ]
        if "fc100_mtl" in set(committed["dataset"]):
            sentences.append(f"There, {scope.title('fc100_mtl')} is {captions.RECONSTRUCTION}.")
    if (cells["source"] == "published").any():
        sentences.append(f"Published rows are quoted from {paper.CITATION} and were not run here.")
        sentences += [
            f"Those under {scope.title(name)} are its figures for {scope.title(own)}."
            for name, own in paper.VERSIONS.items()
            if name in set(cells["dataset"])
        ]
    if cells["difference"].notna().any():
        sentences.append(
            "In round brackets is our accuracy minus the published one for the same backbone and protocol. "
            f"Then come that figure and the verdict. {RULE}"
        )
    return " ".join(sentences)

"""Tables 3 and 4: episodic accuracy, above the figures that the paper prints for the same datasets."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from aristotelian.config import scope
from aristotelian.config.schema import Study
from aristotelian.report import captions, paper
from aristotelian.report.material import Material, as_csv, summarise_episodes
from aristotelian.report.tables.markup import as_markup

_ROW = ["source", "method", "backbone", "metric", "stage"]
_COUNTS = ["ways", "episodes", "views", "n_neighbors", "images_per_class", "n_unlabelled", "image_size"]
_COLUMNS = [
    *("study", *_ROW, "dataset", "shots", "accuracy", "ci95", "difference", "selection", "split", "pooling", "layer"),
    *("n_components_used", "n_words_used", "weights", *_COUNTS),
]


def render(material: Material) -> dict[str, bytes]:
    episodic = material.study.episodic
    ours = summarise_episodes(material.scores).assign(source="this study", method=paper.METHOD)
    order: dict[str, Sequence[str]] = {"backbone": episodic.backbones, "metric": episodic.metrics}
    ours = ours.sort_values(list(order), key=lambda column: column.map(order[column.name].index), kind="stable")
    published = material.published.assign(source="published", ways=5)
    comparable = published["dataset"].isin(ours["dataset"]) & published["shots"].isin(ours["shots"])
    published = published[comparable & (published["ways"] == episodic.ways)]
    ours["difference"] = _differences(material.study, ours, published)
    cells = pd.concat([ours, published], ignore_index=True)[_COLUMNS]
    cells = cells.astype(dict.fromkeys(("stage", *_COUNTS), "Int64"))
    title = f"{episodic.ways}-way few-shot accuracy in percent, with 95% intervals."
    return {"csv": as_csv(cells)} | as_markup(title, *_wide(cells), _note(material, cells))


def _differences(study: Study, ours: pd.DataFrame, published: pd.DataFrame) -> pd.Series:
    """Our accuracy less the published one, where the backbone and the protocol are the paper's."""
    cell = ["backbone", "metric", "stage", "dataset", "shots"]
    theirs = ours[cell].merge(published[published["method"] == paper.METHOD], "left", on=cell).set_axis(ours.index)
    alike = [not paper.departures(study, "episodic", row.dataset) for row in ours.itertuples()]
    return (ours["accuracy"] - theirs["accuracy"]).where(alike)


def _text(cell: Any) -> str:
    difference = f" ({cell.difference:+.2f})" if pd.notna(cell.difference) else ""
    return f"{cell.accuracy:.2f} ± {cell.ci95:.2f}{difference}"


def _wide(cells: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """A row for each method; for each dataset, the chosen layer and a column for each number of shots."""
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
            row += [_choice(found), *(texts.get(count, "") for count in shots)]
        rows.append(row)
    return header, rows


def _choice(cells: pd.DataFrame) -> str:
    if cells["layer"].isna().all():
        return ""
    first = cells.iloc[0]
    sizes = {"A": first["n_components_used"], "V": first["n_words_used"]}
    return ", ".join([first["layer"], *(f"{name}={size}" for name, size in sizes.items() if pd.notna(size))])


def _note(material: Material, cells: pd.DataFrame) -> str:
    episodic = material.study.episodic
    pool = f"at most {episodic.images_per_class} images" if episodic.images_per_class else "all images"
    sentences = [
        captions.conditions(material),
        f"{episodic.episodes} episodes with {episodic.queries} queries a class, drawn from {pool} of each "
        f"{episodic.split} class; {episodic.unlabelled} unlabelled images, "
        f"{episodic.views} views, k = {episodic.n_neighbors}, "
        f"{'with' if episodic.lda else 'no'} LDA.",
        captions.selection(material),
        *captions.own_images(material),
    ]
    if (cells["source"] == "published").any():
        sentences.append(f"Published rows are quoted from {paper.CITATION} and were not run here.")
    if cells["difference"].notna().any():
        sentences.append("In brackets is our accuracy less the published one for the same backbone and protocol.")
    return " ".join(sentences)

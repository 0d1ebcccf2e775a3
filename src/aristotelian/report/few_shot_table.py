"""Tables 3 and 4: episodic accuracy, above the figures that the paper prints for the same datasets."""

from collections.abc import Sequence

import pandas as pd

from aristotelian.datasets.catalog import DATASETS
from aristotelian.report import captions
from aristotelian.report.markup import as_markup
from aristotelian.report.material import Material, as_csv, summarise_episodes

_METHOD = "Aristotelian"
_ROW = ["source", "method", "backbone", "metric", "stage"]
_COLUMNS = [
    *("study", *_ROW, "dataset", "shots", "accuracy", "ci95", "selection", "split", "pooling", "layer"),
    *("n_components_used", "n_words_used", "ways", "episodes", "images_per_class", "image_size"),
]


def render(material: Material) -> dict[str, bytes]:
    episodic = material.study.episodic
    ours = summarise_episodes(material.scores).assign(
        source="this study", method=_METHOD, ways=episodic.ways, images_per_class=episodic.images_per_class
    )
    order: dict[str, Sequence[str]] = {"backbone": episodic.backbones, "metric": episodic.metrics}
    ours = ours.sort_values(list(order), key=lambda column: column.map(order[column.name].index), kind="stable")
    published = material.published.assign(source="published", ways=5)
    comparable = published["dataset"].isin(ours["dataset"]) & published["shots"].isin(ours["shots"])
    published = published[comparable & (published["ways"] == episodic.ways)]
    cells = pd.concat([ours, published], ignore_index=True)[_COLUMNS]
    cells = cells.astype(dict.fromkeys(("stage", "episodes", "images_per_class", "image_size"), "Int64"))
    title = f"{episodic.ways}-way few-shot accuracy in percent, with 95% intervals."
    return {"csv": as_csv(cells)} | as_markup(title, *_wide(cells), _note(material, len(published) > 0))


def _wide(cells: pd.DataFrame) -> tuple[list[str], list[list[str]]]:
    """A row for each method; for each dataset, the chosen layer and a column for each number of shots."""
    datasets, shots = cells["dataset"].unique(), cells["shots"].unique()
    header = ["Source", "Method", "Backbone"]
    for dataset in datasets:
        header += ["Layer", *(f"{DATASETS[dataset].title} {count}-shot" for count in shots)]
    rows = []
    for (source, method, backbone, metric, stage), group in cells.groupby(_ROW, dropna=False, sort=False):
        row = [source, f"{metric.capitalize()}, Stage {stage}" if method == _METHOD else method, backbone]
        for dataset in datasets:
            found = group[group["dataset"] == dataset]
            texts = {cell.shots: f"{cell.accuracy:.2f} ± {cell.ci95:.2f}" for cell in found.itertuples()}
            row += [_choice(found), *(texts.get(count, "") for count in shots)]
        rows.append(row)
    return header, rows


def _choice(cells: pd.DataFrame) -> str:
    if cells["layer"].isna().all():
        return ""
    first = cells.iloc[0]
    sizes = {"A": first["n_components_used"], "V": first["n_words_used"]}
    return ", ".join([first["layer"], *(f"{name}={size}" for name, size in sizes.items() if pd.notna(size))])


def _note(material: Material, has_published: bool) -> str:
    episodic = material.study.episodic
    pool = f"at most {episodic.images_per_class} images" if episodic.images_per_class else "all images"
    sentences = [
        captions.conditions(material),
        f"{episodic.episodes} episodes with {episodic.queries} queries a class, drawn from {pool} of each "
        f"{episodic.split} class; {episodic.views} views, k = {episodic.n_neighbors}, "
        f"{'with' if episodic.lda else 'no'} LDA.",
        captions.selection(material),
    ]
    if has_published:
        sentences.append(
            "Published rows are quoted from Aristotelian Manifolds (arXiv 2608.20682) and were not run here."
        )
    return " ".join(sentences)

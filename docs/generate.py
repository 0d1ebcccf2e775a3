"""Rewrite the parts of the manual that come from the code or from `results/`: `make docs`.

A block lies between `<!-- generated: NAME -->` and `<!-- end -->`, and is what the function NAME returns.
"""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from aristotelian.backbones.catalog import BACKBONES
from aristotelian.config.schema import SECTIONS, Section, Study
from aristotelian.config.scope import title
from aristotelian.datasets.catalog import DATASETS
from aristotelian.datasets.sources import SOURCES
from aristotelian.report.beyond.selection_cost import HEADLINES

ROOT = Path(__file__).parents[1]
STUDIES = ("laptop", "workstation")
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header: list[str], rows: list[list[object]]) -> str:
    padded = tabulate(rows, header, tablefmt="github", disable_numparse=True)
    return re.sub(r"-{4,}", "---", re.sub(r" {2,}", " ", padded))


def pivoted(wide: pd.DataFrame, style: str = "{:.1f}") -> str:
    """A pivot's numbers as a table, with its gaps left empty."""
    texts = wide.map(style.format, na_action="ignore").fillna("").reset_index()
    return table(list(texts), texts.to_numpy().tolist())


def config_keys() -> str:
    parts = []
    for place, section in SECTIONS.items():
        rows: list[list[object]] = []
        for name, field in section.model_fields.items():
            if field.description and not isinstance(field.default, Section):
                default = "required" if field.is_required() else f"`{json.dumps(field.default).replace(chr(34), '')}`"
                rows.append([f"`{name}`", default.replace("`null`", "unset"), field.description])
        parts += [f"## `{place}`" if place else "## Top level", table(["key", "default", "meaning"], rows)]
    return "\n\n".join(parts)


def sources() -> str:
    rows: list[list[object]] = [
        [", ".join(f"`{name}`" for name in DATASETS if DATASETS[name].source == key), source.citation, source.licence]
        for key, source in SOURCES.items()
    ]
    return table(["datasets", "credit", "licence"], rows)


def backbones() -> str:
    rows: list[list[object]] = [
        [f"`{name}`", spec.checkpoint, f"`{spec.layers[0]}` to `{spec.layers[-1]}`", (spec.revision or "none")[:8]]
        for name, spec in BACKBONES.items()
    ]
    return table(["name", "checkpoint", "layers", "pinned commit"], rows)


def results(name: str, *studies: str) -> pd.DataFrame:
    frame = pd.concat([pd.read_csv(ROOT / f"results/{study}/{name}.csv") for study in studies], ignore_index=True)
    return frame.assign(dataset=frame["dataset"].map(title)) if "dataset" in frame else frame


def mini_imagenet() -> str:
    cells = results("table3", "check_mini_imagenet").query("method == 'Aristotelian'")
    texts = cells.assign(text=[f"{cell.accuracy:.1f} ± {cell.ci95:.1f}" for cell in cells.itertuples()])
    wide = texts.pivot(index=["metric", "stage"], columns=["source", "shots"], values="text")
    rows = [[metric.capitalize(), int(stage), *row] for (metric, stage), row in wide.iterrows()]
    whose = {"this study": "ours, ViT-B/16", "published": "published, ViT-L/16"}
    return table(["metric", "stage", *(f"{shots}-shot, {whose[source]}" for source, shots in wide)], rows)


def breastmnist() -> str:
    scores = results("all_way", "check_breastmnist")
    wide = scores.pivot_table("accuracy", ["stage", "layer"], "metric")
    rows = [[stage, f"`{layer}`", *(f"{value:.1f}" for value in row)] for (stage, layer), row in wide.iterrows()]
    return table(["stage", "chosen layer", *wide.columns.str.capitalize()], rows)


def episodic(study: str) -> str:
    rows: list[list[object]] = []
    scores = results("episodic", study).query("stage == 1")
    for (dataset, layer), cells in scores.groupby(["dataset", "layer"], sort=False):
        for metric, own in cells.groupby("metric", sort=False):
            texts = [f"{cell.accuracy:.1f} ± {cell.ci95:.1f}" for cell in own.itertuples()]
            rows.append([dataset, f"`{layer}`", metric.capitalize(), *texts])
    return table(["dataset", "chosen layer", "metric", "1-shot", "5-shot"], rows)


def all_way(study: str) -> str:
    scores = results("all_way", study).query("metric == 'euclidean'")
    means = scores.groupby(["dataset", "stage", "layer"], sort=False, as_index=False)["accuracy"].mean().round(2)
    rows = [
        [dataset, *(f"{cell.accuracy:.1f} at `{cell.layer}`" for cell in cells.itertuples())]
        for dataset, cells in means.groupby("dataset", sort=False)
    ]
    return table(["dataset", "Stage 1", "Stage 2", "Stage 3"], rows)


laptop_episodic, workstation_episodic = (partial(episodic, study) for study in STUDIES)
laptop_all_way, workstation_all_way = (partial(all_way, study) for study in STUDIES)


def claims() -> str:
    verdicts = pd.DataFrame({study: results("claims", study).set_index("claim")["verdict"] for study in STUDIES})
    tested = verdicts[(verdicts != "not testable").any(axis=1)]
    rest = f"Neither study can test the other {len(verdicts) - len(tested)}, the published numbers among them."
    return f"{table(['claim', *STUDIES], tested.reset_index().to_numpy().tolist())}\n\n{rest}"


def headlines() -> str:
    episodes = results("episodic", *STUDIES).query("metric == 'mahalanobis' and stage == 1")
    medical = results("all_way", *STUDIES).query("metric == 'euclidean' and stage == 2")
    scores = pd.concat([episodes, medical], ignore_index=True)
    return pivoted(scores.assign(task=tasks(scores)).pivot_table("accuracy", "task", "study", sort=False).round(2))


def protocols(frame: pd.DataFrame) -> pd.Series:
    return frame["shots"].map("{:.0f}-shot".format, na_action="ignore").fillna("all-way")


def tasks(frame: pd.DataFrame) -> pd.Series:
    return frame["dataset"] + ", " + protocols(frame)


def by_protocol(frame: pd.DataFrame, label: str, values: str, style: str) -> str:
    """The mean of `values` over datasets, for each `label` and study, all-way and at each number of shots."""
    columns = protocols(frame) + (", " + frame["study"] if "study" in frame else "")
    wide = frame.assign(column=columns).pivot_table(values, label, "column", sort=False)
    return pivoted(wide[sorted(wide, key=lambda name: (not name.startswith("all-way"), name))], style)


def contenders() -> pd.DataFrame:
    frame = results("comparison", *STUDIES)
    frame.loc[frame["selection"] == "test", "method"] += ", chosen on test"
    frame.loc[frame["source"] == "published", "method"] += " (published)"
    return frame


def comparison() -> str:
    return by_protocol(contenders().query("source != 'published'"), "method", "accuracy", "{:.1f}")


def medical() -> str:
    frame = contenders().query("protocol == 'all_way' and (source == 'published' or method in ('paper', 'ours'))")
    frame = frame.sort_values("source", ascending=False, kind="stable")
    columns = frame["dataset"].str.removesuffix("MNIST") + ", " + frame["study"]
    wide = frame.assign(column=columns).pivot_table("accuracy", "method", "column", sort=False)
    return pivoted(wide.sort_index(axis=1))


def selection_cost() -> str:
    frame = results("selection_cost", *STUDIES)
    headline = frame[frame["method"] == frame["protocol"].map(HEADLINES)]
    rows: list[list[object]] = [
        [
            *(row.task, f"`{row.backbone}`"),
            f"{row.accuracy_on_validation:.1f} at `{row.choice_on_validation.split(',')[0]}`",
            f"{row.accuracy:.1f} at `{row.choice.split(',')[0]}`",
            f"{row.gain:+.1f} ({row.gain_low:+.1f} to {row.gain_high:+.1f})",
        ]
        for row in headline.assign(task=tasks(headline)).itertuples()
    ]
    return table(["task", "backbone", "chosen on validation", "chosen on test", "difference"], rows)


def ablations() -> str:
    frame = results("ablations", *STUDIES).dropna(subset="gain").rename(columns={"method": "change"})
    return by_protocol(frame[~frame["change"].str.contains("Stage")], "change", "gain", "{:+z.1f}")


def stage_three() -> str:
    frame = results("ablations", *STUDIES).rename(columns={"method": "setting"})
    return by_protocol(frame[frame["setting"].str.contains("Stage")], "setting", "accuracy", "{:.1f}")


def layer_shapes() -> str:
    rows: list[list[object]] = [
        [
            *(row.study, row.dataset, f"`{row.backbone}`", f"{row.shape} ({getattr(row, row.shape):.0f}%)"),
            *(f"`{row.shallowest_layer}`", f"{row.saving:.0f} ({row.saving_low:.0f} to {row.saving_high:.0f})"),
        ]
        for row in results("layer_shapes", *STUDIES).itertuples()
    ]
    return table(["study", "dataset", "backbone", "shape", "shallowest layer", "compute saved (%)"], rows)


def recipes() -> str:
    frame = measured("recipes")
    return by_protocol(frame[~frame["candidate"].str.contains("Stage")], "candidate", "accuracy", "{:.1f}")


def measured(name: str, **options: Any) -> pd.DataFrame:
    return pd.read_csv(ROOT / f"results/benchmarks/{name}.csv", **options)


def as_measured(name: str) -> str:
    """A benchmark's whole table. Hardware that all its rows share is said once."""
    frame = measured(name, dtype=str, keep_default_na=False)
    shared = f"\n\nMeasured on {frame.pop('hardware')[0]}." if frame["hardware"].nunique() == 1 else ""
    return table([name.replace("_mb", " MB").replace("_", " ") for name in frame], frame.to_numpy().tolist()) + shared


speed, precision, scale, cores, photos = (
    partial(as_measured, name) for name in ("speed", "precision", "scale", "cores", "photos")
)


def few_labels() -> str:
    frame = measured("few_labels")
    cells = frame.assign(text=[f"{row.ours:.1f} ({row.gain:+.1f})" for row in frame.itertuples()])
    rows = [[task, *group["text"]] for task, group in cells.groupby("task", sort=False)]
    header = ["task", *(f"{count} a class" for count in frame["per_class"].unique())]
    kept = frame["default_kept"].mean()
    summary = f"The lead is {frame['gain'].mean():+.1f} on average, and {frame['gain'].min():+.1f} at worst."
    return f"{table(header, rows)}\n\n{summary} The default method was kept in {kept:.0f}% of the fits."


def unfamiliar() -> str:
    frame = measured("few_labels")
    means = frame.groupby("per_class")[["unfamiliar_known", "unfamiliar_foreign"]].mean()
    return table(
        ["images a class", "known", "foreign"], [[count, *map("{:.1f}".format, row)] for count, row in means.iterrows()]
    )


def pages() -> dict[Path, str]:
    """Each generated file as it should be."""
    texts = {ROOT / "config.schema.json": json.dumps(Study.model_json_schema(), indent=1) + "\n"}
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        text = path.read_text(encoding="utf-8")
        texts[path] = BLOCK.sub(lambda block: f"{block[1]}{globals()[block[2]]()}\n{block[3]}", text)
    return texts


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content, encoding="utf-8")

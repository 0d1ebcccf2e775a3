"""Rewrite the parts of the manual that come from the code or from `results/`: `make docs`.

A block lies between `<!-- generated: NAME -->` and `<!-- end -->`, and is what the function NAME returns.
"""

import json
import re
import runpy
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from tabulate import tabulate

from aristotelian.backbones.catalog import BACKBONES
from aristotelian.config.load import read_study
from aristotelian.config.packaged import packaged_studies
from aristotelian.config.schema import SECTIONS, Section, Study
from aristotelian.config.scope import title
from aristotelian.datasets.catalog import DATASETS
from aristotelian.datasets.sources import SOURCES
from aristotelian.pipeline.forecast import forecast, missing
from aristotelian.pipeline.graph import Graph
from aristotelian.pipeline.preflight import size_in_words
from aristotelian.pipeline.targets import files_behind, with_pieces_expanded
from aristotelian.report import summary
from aristotelian.report.comparison.selection_cost import HEADLINES

ROOT = Path(__file__).parents[1]
STUDIES = ("laptop", "reproduction")
REVIEWING = runpy.run_path(str(ROOT / "docs/generate_reviewing.py"))["TABLES"]
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header: list[str], rows: list[list[object]]) -> str:
    padded = tabulate(rows, header, tablefmt="github", disable_numparse=True)
    return re.sub(r"-{4,}", "---", re.sub(r" {2,}", " ", padded))


def pivoted(wide: pd.DataFrame, style: str = "{:.1f}") -> str:
    """Format a pivot table as Markdown, with missing values left empty."""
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


def cell_summary() -> str:
    cells = pd.read_csv(ROOT / "results/reproduction/against_paper.csv")
    header = ["dataset", "reproduce", "inconclusive", "differ", "ours minus published, Stages 1 and 2", "Stage 3"]
    rows = [list(row.values())[: len(header)] for row in summary.cells_by_dataset(cells)]
    return f"**{summary.cell_counts(cells)}**\n\n{table(header, rows)}"


def cell_table() -> str:
    cells, rows = results("against_paper", "reproduction"), []
    for (dataset, metric, stage, layer), own in cells.groupby(["dataset", "metric", "stage", "layer"], sort=False):
        texts = [
            f"{cell.accuracy:.1f} ± {cell.ci95_images:.1f} / {cell.published:.1f}, {cell.verdict}"
            for cell in own.itertuples()
        ]
        rows.append([dataset, f"{metric.capitalize()}, Stage {stage}", f"`{layer}`", *texts])
    return table(["dataset", "method", "chosen layer", "1-shot: ours / published", "5-shot: ours / published"], rows)


def fc100() -> str:
    cells = results("against_paper", "reproduction").query("dataset == 'FC100' and stage == 1")
    published = cells.assign(hypothesis="The paper (published)", text=cells["published"].map("{:.1f}".format))
    tried = measured("fc100")
    tried["text"] = [f"{row.accuracy:.1f} ± {row.ci95_images:.1f}" for row in tried.itertuples()]
    frame = pd.concat([published, tried])
    columns = frame["metric"].str.capitalize() + ", " + protocols(frame)
    return pivoted(frame.assign(column=columns).pivot_table("text", "hypothesis", "column", "first", sort=False), "{}")


def all_way() -> str:
    scores = results("all_way", "reproduction").query("metric == 'euclidean' and trial == 1")
    rows = [
        [f"{dataset}, {side} px", count, *(f"{cell.accuracy:.1f} at `{cell.layer}`" for cell in cells.itertuples())]
        for (dataset, side, count), cells in scores.groupby(["dataset", "resolution", "n_evaluated"], sort=False)
    ]
    return table(["dataset", "test images", "Stage 1", "Stage 2", "Stage 3"], rows)


def claims() -> str:
    verdicts = results("claims", "reproduction")
    tested = verdicts[verdicts["verdict"] != "not testable"]
    rest = f"The study cannot test the other {len(verdicts) - len(tested)}."
    return f"{table(['claim', 'verdict'], tested[['claim', 'verdict']].to_numpy().tolist())}\n\n{rest}"


def costs() -> str:
    asked = {
        "`reproduction fc100/episodic --committed-choices`": ("reproduction", ["fc100/episodic"], True),
        "`reproduction`": ("reproduction", [], False),
        "`paper results/table3.csv`": ("paper", ["results/table3.csv"], False),
        "`paper`": ("paper", [], False),
    }
    rows: list[list[object]] = []
    with TemporaryDirectory() as empty, chdir(empty):
        for label, (study, targets, committed) in asked.items():
            graph = Graph(read_study(packaged_studies()[study]), ROOT)
            files = files_behind(graph, with_pieces_expanded(graph, targets, committed))
            left = forecast(graph, missing(graph, files))
            sizes = (left.dataset_bytes + left.weight_bytes, sum(left.disk_bytes.values()))
            rows.append([label, f"{round(left.passes, -2):,}", f"{left.flops / 1e15:,.1f}", *map(size_in_words, sizes)])
    return table(["study and target", "forward passes", "PFLOP", "downloads", "disk"], rows)


def coverage() -> str:
    frame = measured("intervals").drop(columns="hardware").astype(str)
    header = ["images a class", "shots", "true accuracy", "the paper's interval covers (%)", "ours covers (%)"]
    return table(header, frame.to_numpy().tolist())


def protocols(frame: pd.DataFrame) -> pd.Series:
    return frame["shots"].map("{:.0f}-shot".format, na_action="ignore").fillna("all-way")


def tasks(frame: pd.DataFrame) -> pd.Series:
    return frame["dataset"] + ", " + protocols(frame)


def by_protocol(frame: pd.DataFrame, label: str, values: str, style: str) -> str:
    """Tabulate the mean of `values` over datasets: a row for each `label`, a column for each protocol and study."""
    columns = protocols(frame) + (", " + frame["study"] if "study" in frame else "")
    wide = frame.assign(column=columns).pivot_table(values, label, "column", sort=False)
    return pivoted(wide[sorted(wide, key=lambda name: (not name.startswith("all-way"), name))], style)


def compared_methods() -> pd.DataFrame:
    frame = results("comparison", *STUDIES)
    frame.loc[frame["selection"] == "test", "method"] += ", chosen on test"
    frame.loc[frame["source"] == "published", "method"] += " (published)"
    return frame


def comparison() -> str:
    return by_protocol(compared_methods().query("source != 'published'"), "method", "accuracy", "{:.1f}")


def medical() -> str:
    wanted = "source == 'published' or method in ('paper', 'paper, chosen on test', 'ours')"
    frame = compared_methods().query(f"protocol == 'all_way' and ({wanted})")
    frame = frame.sort_values("source", ascending=False, kind="stable")
    return "\n\n".join(
        pivoted(own.pivot_table("accuracy", "method", "dataset", sort=False).rename_axis(f"method, in `{study}`"))
        for study, own in frame.groupby("study")
    )


def selection_cost() -> str:
    frame = results("selection_cost", "laptop")
    headline = frame[frame["method"] == frame["protocol"].map(HEADLINES)]
    rows: list[list[object]] = [
        [
            row.task,
            f"{row.accuracy_on_validation:.1f} at `{row.choice_on_validation.split(',')[0]}`",
            f"{row.accuracy:.1f} at `{row.choice.split(',')[0]}`",
            f"{row.gain:+.1f}",
        ]
        for row in headline.assign(task=tasks(headline)).itertuples()
    ]
    return table(["task", "chosen on validation", "chosen on test", "difference"], rows)


def ablations() -> str:
    frame = (
        results("ablations", "laptop").drop(columns="study").dropna(subset="gain").rename(columns={"method": "change"})
    )
    return by_protocol(frame[~frame["change"].str.contains("Stage")], "change", "gain", "{:+z.1f}")


def stage_three() -> str:
    frame = results("ablations", "laptop").drop(columns="study").rename(columns={"method": "setting"})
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
    """Format a benchmark's whole table. If all rows share their hardware, name it once below the table."""
    frame = measured(name, dtype=str, keep_default_na=False)
    shared = f"\n\nMeasured on {frame.pop('hardware')[0]}." if frame["hardware"].nunique() == 1 else ""
    return table([name.replace("_mb", " MB").replace("_", " ") for name in frame], frame.to_numpy().tolist()) + shared


speed, precision, scale, cores, fit_costs, forecasts = (
    partial(as_measured, name) for name in ("speed", "precision", "scale", "cores", "fit_costs", "forecast")
)


def by_examples(frame: pd.DataFrame, rows: list[str], cells: pd.Series) -> str:
    wide = frame.assign(cell=cells, column=frame["per_class"].astype(str) + " a class")
    return pivoted(wide.pivot_table("cell", rows, "column", "first", sort=False), "{}")


def mean_leads(frame: pd.DataFrame, rows: list[str], probe: str) -> pd.DataFrame:
    """Average the lead over tasks. Their errors are independent."""
    groups = frame.groupby([*rows, "per_class"], sort=False)
    margins = groups[f"lead_{probe}_ci95"].agg(lambda each: (each**2).sum() ** 0.5 / len(each))
    cells = groups[f"lead_{probe}"].mean().map("{:+.1f}".format) + margins.map(" ± {:.1f}".format)
    return cells.rename("lead").reset_index()


def main_backbone() -> pd.DataFrame:
    return measured("few_labels").query("backbone == 'dinov2-small'").rename(columns={"kind": "tasks"})


def leads() -> str:
    probes = {"logistic": "logistic regression", "tuned": "the tuned probe"}
    means = [mean_leads(main_backbone(), ["tasks"], key).assign(**{"lead over": name}) for key, name in probes.items()]
    frame = pd.concat(means, ignore_index=True)
    return by_examples(frame, ["lead over", "tasks"], frame["lead"])


def few_labels() -> str:
    frame = main_backbone()
    cells = [f"{row.blend:.1f} ({row.lead_logistic:+.1f} ± {row.lead_logistic_ci95:.1f})" for row in frame.itertuples()]
    return by_examples(frame, ["task"], pd.Series(cells, frame.index))


def other_backbones() -> str:
    others = measured("few_labels").query("backbone != 'dinov2-small'").rename(columns={"kind": "tasks"})
    frame = mean_leads(others, ["backbone", "tasks"], "logistic")
    return by_examples(frame, ["backbone", "tasks"], frame["lead"])


def calibration() -> str:
    names = {
        "ece_blend": "calibration error of `blend`",
        "ece_logistic": "of logistic regression",
        "ece_tuned": "of the tuned probe",
        "unfamiliar_known": "`unfamiliar`, on the task's own images",
        "unfamiliar_foreign": "on other tasks' images",
    }
    means = main_backbone().groupby("per_class")[list(names)].mean().rename(columns=names).T
    return pivoted(means.add_suffix(" a class").rename_axis("percent"))


def estimates() -> str:
    means = measured("estimates").drop(columns=["task", "hardware"]).groupby(["design", "measure"], sort=False).mean()
    return pivoted(means.drop(columns="examples"))


def domains() -> str:
    frame = results("comparison", "domains")
    frame.loc[frame["source"] == "published", "method"] += " (published)"
    frame = frame.assign(task=tasks(frame)).sort_values("source", ascending=False, kind="stable")
    episodes = frame.query("protocol != 'all_way'").pivot_table("accuracy", "method", "task", sort=False)
    ours = frame.query("protocol == 'all_way' and source != 'published'")
    all_way = ours.pivot_table("balanced_accuracy", "method", "dataset", sort=False)
    return f"{pivoted(episodes)}\n\n{pivoted(all_way.rename_axis('all-way, balanced accuracy'))}"


def block(name: str) -> str:
    return table(*REVIEWING[name]()) if name in REVIEWING else globals()[name]()


def pages() -> dict[Path, str]:
    """Give the up-to-date text of each file that has generated parts."""
    texts = {ROOT / "config.schema.json": json.dumps(Study.model_json_schema(), indent=1) + "\n"}
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        text = path.read_text(encoding="utf-8")
        texts[path] = BLOCK.sub(lambda found: f"{found[1]}{block(found[2])}\n{found[3]}", text)
    return texts


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content, encoding="utf-8")

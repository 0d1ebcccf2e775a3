"""The blocks that give the committed studies' results."""

import pandas as pd
from blocks.tables import ROOT, measured, pivoted, protocols, results, table, tasks

from aristotelian.report import summary
from aristotelian.report.comparison.selection_cost import HEADLINES

STUDIES = ("laptop", "reproduction")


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


def coverage() -> str:
    frame = measured("intervals").drop(columns="hardware").astype(str)
    header = ["images a class", "shots", "true accuracy", "the paper's interval covers (%)", "ours covers (%)"]
    return table(header, frame.to_numpy().tolist())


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


def domains() -> str:
    frame = results("comparison", "domains")
    frame.loc[frame["source"] == "published", "method"] += " (published)"
    frame = frame.assign(task=tasks(frame)).sort_values("source", ascending=False, kind="stable")
    episodes = frame.query("protocol != 'all_way'").pivot_table("accuracy", "method", "task", sort=False)
    ours = frame.query("protocol == 'all_way' and source != 'published'")
    all_way = ours.pivot_table("balanced_accuracy", "method", "dataset", sort=False)
    return f"{pivoted(episodes)}\n\n{pivoted(all_way.rename_axis('all-way, balanced accuracy'))}"

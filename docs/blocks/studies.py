"""The blocks that give the committed studies' results."""

import pandas as pd
from blocks.tables import ROOT, measured, pivoted, protocols, results, table, tasks

from aristotelian.report import summary

STUDIES = ("laptop", "reproduction")


def cell_summary() -> str:
    cells = pd.read_csv(ROOT / "results/reproduction/against_paper.csv")
    header = ["dataset", "reproduce", "inconclusive", "differ", "ours minus published, Stages 1 and 2", "Stage 3"]
    rows = []
    for dataset, own in results("against_paper", "reproduction").groupby("dataset", sort=False):
        counts = [(own["verdict"] == verdict).sum() for verdict in ("reproduces", "inconclusive", "differs")]
        spans = [f"{gaps.min():+.1f} to {gaps.max():+.1f}" for _, gaps in own["difference"].groupby(own["stage"] == 3)]
        rows.append([dataset, *counts, *spans])
    return f"**{summary.cell_counts(cells)}**\n\n{table(header, rows)}"


def nearest_layers() -> str:
    frame = results("nearest_layers", "reproduction")
    cells = "`" + frame["afterwards_layer"] + "`: " + frame["afterwards_within"].astype(str)
    wide = frame.assign(cell=cells).pivot_table("cell", "dataset", "stage", "first", sort=False)
    return pivoted(wide.add_prefix("Stage "), "{}")


def all_way() -> str:
    scores = results("all_way", "reproduction").query("metric == 'euclidean' and trial == 1")
    rows = [
        [f"{dataset}, {side} px", count, f"{cells['commonest_class'].iloc[0]:.1f}"]
        + [f"{cell.accuracy:.1f} at `{cell.layer}`" for cell in cells.itertuples()]
        for (dataset, side, count), cells in scores.groupby(["dataset", "resolution", "n_evaluated"], sort=False)
    ]
    return table(["dataset", "test images", "commonest class", "Stage 1", "Stage 2", "Stage 3"], rows)


def claims() -> str:
    verdicts = results("claims", "reproduction")
    tested = verdicts[verdicts["verdict"] != "not testable"]
    rest = f"The study cannot test the other {len(verdicts) - len(tested)}."
    return f"{table(['claim', 'verdict'], tested[['claim', 'verdict']].to_numpy().tolist())}\n\n{rest}"


def coverage() -> str:
    paper, ours = (f"{each.min():.0f} to {each.max():.0f}%" for _, each in measured("intervals").iloc[:, 3:5].items())
    return f"[It covers](../../results/benchmarks/intervals.csv) {ours} of the time, and the paper's {paper}."


def by_protocol(frame: pd.DataFrame, label: str, values: str, style: str) -> str:
    """Tabulate the mean of `values` over datasets: a row for each `label`, a column for each protocol and study."""
    columns = protocols(frame) + (", " + frame["study"] if "study" in frame else "")
    wide = frame.assign(column=columns).pivot_table(values, label, "column", sort=False)
    return pivoted(wide[sorted(wide, key=lambda name: (not name.startswith("all-way"), name))], style)


def compared_methods() -> pd.DataFrame:
    frame = results("comparison", *STUDIES).query("dataset != 'FC100-MTL'")
    frame.loc[frame["selection"] == "test", "method"] += ", chosen on test"
    frame.loc[frame["source"] == "published", "method"] += " (published)"
    return frame


def comparison() -> str:
    return by_protocol(
        compared_methods().query("source != 'published' and not method.str.startswith('knn')"),
        "method",
        "accuracy",
        "{:.1f}",
    )


def ablations() -> str:
    frame = (
        results("ablations", "laptop").drop(columns="study").dropna(subset="gain").rename(columns={"method": "change"})
    )
    return by_protocol(frame[~frame["change"].str.contains("Stage")], "change", "gain", "{:+z.1f}")


def domains() -> str:
    frame = results("comparison", "domains", "names").query("method != 'paper' or study != 'names'")
    frame = frame[~frame["method"].str.match(r"knn|.*\(mean\)|.*not fine-tuned|CLIP-LoRA,")]
    frame.loc[frame["source"] == "published", "method"] += " (published)"
    frame = frame.assign(task=tasks(frame)).sort_values("source", ascending=False, kind="stable")
    episodes = frame.query("protocol != 'all_way'").pivot_table("accuracy", "method", "task", sort=False)
    return pivoted(episodes)


def laptop() -> str:
    wide = measured("laptop").pivot_table("accuracy", "method", "setting", sort=False)
    return pivoted(wide[["all-way", "1-shot", "5-shot"]])

"""`main_table`: backbones and methods against datasets and shots, ready for a paper."""

from itertools import groupby
from typing import NamedTuple

import pandas as pd

from aristotelian.report import captions
from aristotelian.report.comparison.methods import describe_parameters, describe_reference, entries, labels
from aristotelian.report.comparison.paired import summarise
from aristotelian.report.inputs import ReportInputs, as_csv
from aristotelian.report.tables.markup import as_latex, as_markdown
from aristotelian.study.config import scope

# A dataset, and its number of shots or `all-way`.
Column = tuple[str, str]


class Figure(NamedTuple):
    """One cell's text. `margin` is empty where too few images were scored to give one."""

    accuracy: str
    margin: str
    is_best: bool


# By backbone and method, and then by column.
Body = dict[tuple[str, str], dict[Column, Figure]]


def render(inputs: ReportInputs) -> dict[str, bytes]:
    rows = accuracies(inputs)
    shown = rows["accuracy"].map("{:.1f}".format)
    # A row that was chosen on test data cannot win.
    eligible = shown.astype(float).where(rows["selection"] != "test")
    rows["best"] = eligible == eligible.groupby([rows["dataset"], rows["setting"]]).transform("max")
    body: Body = {}
    for row, accuracy in zip(rows.itertuples(), shown, strict=True):
        margin = "" if pd.isna(row.ci95) else f"{row.ci95:.1f}"
        body.setdefault((row.backbone, row.method), {})[row.dataset, row.setting] = Figure(accuracy, margin, row.best)
    backbones = list(rows["backbone"].unique())
    body = dict(sorted(body.items(), key=lambda item: backbones.index(item[0][0])))
    columns = list(dict.fromkeys(zip(rows["dataset"], rows["setting"], strict=True)))
    aside = ", rows that were chosen on test data aside" if eligible.isna().any() else ""
    caption = f"Accuracy in percent, with 95% intervals. The best of each column is in bold{aside}. {describe(inputs)}"
    tidy = rows.assign(study=inputs.study.name)[
        ["study", "dataset", "backbone", "shots", "method", "accuracy", "ci95", "best"]
    ]
    return {
        "csv": as_csv(tidy),
        "md": f"{_markdown(columns, body)}\n\n{caption}\n".encode(),
        "tex": _latex(columns, body, caption, f"tab:{inputs.study.name}").encode(),
    }


def accuracies(inputs: ReportInputs) -> pd.DataFrame:
    """Give each method's `accuracy` in each cell, with a `ci95` that covers the draws of the images and the seeds.

    The paper's method as chosen on test data is left out, unless the study has no other.
    """
    runs = (each._replace(reference=None) for each in entries(inputs))
    rows = summarise(each for each in runs if each.selection != "test" or not inputs.study.comparison.validation)[0]
    settings = ["all-way" if pd.isna(shots) else f"{shots}-shot" for shots in rows["shots"]]
    return rows.assign(method=labels(rows), setting=settings, ci95=rows["ci95_images"])


def describe(inputs: ReportInputs) -> str:
    """State the protocols, parameters and conditions behind `accuracies`."""
    all_way, episodic, sentences = inputs.study.all_way, inputs.study.episodic, []
    if all_way.datasets:
        sentences.append(
            f"All-way results are on {all_way.split} images, with at most {all_way.labelled_per_class} labelled "
            "images a class."
        )
    if episodic.datasets:
        sentences.append(
            f"Few-shot results are over {episodic.episodes} {episodic.ways}-way episodes of the {episodic.split} split."
        )
    conditions = captions.conditions(inputs.only("methods"))
    return " ".join([*sentences, describe_reference(inputs), *describe_parameters(inputs), conditions])


def _cell(figure: Figure | None, bold: str, margin: str) -> str:
    """Format a cell by two templates. It is empty where the method was not run."""
    if figure is None:
        return ""
    accuracy = bold % figure.accuracy if figure.is_best else figure.accuracy
    return accuracy + (margin % figure.margin if figure.margin else "")


def _markdown(columns: list[Column], body: Body) -> str:
    header = ["Backbone", "Method", *(f"{scope.title(dataset)} {setting}" for dataset, setting in columns)]
    rows = [[*names, *(_cell(own.get(column), "**%s**", " ± %s") for column in columns)] for names, own in body.items()]
    return as_markdown(header, rows)


def _latex(columns: list[Column], body: Body, caption: str, label: str) -> str:
    titles, rules, start = [], [], 3
    for dataset, own in groupby(columns, lambda column: column[0]):
        width = len(list(own))
        titles.append(rf"\multicolumn{{{width}}}{{c}}{{{as_latex(scope.title(dataset))}}}")
        rules.append(rf"\cmidrule(lr){{{start}-{start + width - 1}}}")
        start += width
    lines = [_line("", "", *titles), " ".join(rules), _line("Backbone", "Method", *(name for _, name in columns))]
    for backbone, rows in groupby(body.items(), lambda item: item[0][0]):
        lines.append(r"\midrule")
        for position, ((_, method), figures) in enumerate(rows):
            cells = (_cell(figures.get(column), r"\textbf{%s}", r" {\footnotesize$\pm$ %s}") for column in columns)
            lines.append(_line("" if position else as_latex(backbone), as_latex(method), *cells))
    table = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{as_latex(caption)}}}",
        rf"\label{{{label}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{ll{'c' * len(columns)}}}",
        r"\toprule",
        *lines,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join([*table, ""])


def _line(*cells: str) -> str:
    return " & ".join(cells) + r" \\"

"""Read the committed results, and format them as Markdown tables."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from tabulate import tabulate

from aristotelian.study.config.scope import title

ROOT = Path(__file__).parents[2]


def table(header: list[str], rows: list[list[object]]) -> str:
    padded = tabulate(rows, header, tablefmt="github", disable_numparse=True)
    return re.sub(r"-{4,}", "---", re.sub(r" {2,}", " ", padded))


def pivoted(wide: pd.DataFrame, style: str = "{:.1f}") -> str:
    """Format a pivot table as Markdown, with missing values left empty."""
    texts = wide.map(style.format, na_action="ignore").fillna("").reset_index()
    return table(list(texts), texts.to_numpy().tolist())


def results(name: str, *studies: str) -> pd.DataFrame:
    frame = pd.concat([pd.read_csv(ROOT / f"results/{study}/{name}.csv") for study in studies], ignore_index=True)
    return frame.assign(dataset=frame["dataset"].map(title)) if "dataset" in frame else frame


def measured(name: str, **options: Any) -> pd.DataFrame:
    return pd.read_csv(ROOT / f"results/benchmarks/{name}.csv", **options)


def protocols(frame: pd.DataFrame) -> pd.Series:
    return frame["shots"].map("{:.0f}-shot".format, na_action="ignore").fillna("all-way")


def tasks(frame: pd.DataFrame) -> pd.Series:
    return frame["dataset"] + ", " + protocols(frame)

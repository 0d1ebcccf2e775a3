"""The accuracies that end a run's output. They are read from its results, so the two cannot disagree."""

import json

from aristotelian.report.catalog import files_of
from aristotelian.report.paper import HEADLINES
from aristotelian.study.config.schema import Study


def closing_lines(study: Study) -> str:
    """Give a comparison's main table, or else the paper's method at its headline settings."""
    if study.comparison.methods:
        (path,) = (path for path in files_of(study, "main_table") if path.suffix == ".md")
        table = path.read_text(encoding="utf-8").partition("\n\n")[0]
        return f"Accuracy in percent, with 95% intervals, as in {path}:\n\n{table}"
    record = json.loads(files_of(study, "metrics")[0].read_bytes())
    stages = "; ".join(f"{experiment}: Stage {stage}, {metric}" for experiment, (stage, metric) in HEADLINES.items())
    lines = [f"{key}: {value:.1f}%" for key, value in record.items() if isinstance(value, float)]
    return "\n  ".join([f"The accuracy of the paper's method ({stages}; selection: {record['selection']}):", *lines])

"""`metrics.json`, for `dvc metrics`: each dataset's accuracy at the stage and metric of the paper's headlines."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aristotelian.report.paper import HEADLINES

if TYPE_CHECKING:
    from aristotelian.report.inputs import ReportInputs


def render(inputs: "ReportInputs") -> dict[str, bytes]:
    """Give a key such as `fc100.5shot` or `digits.all_way` for each accuracy.

    A key ends with its backbone if the protocol has several, and with its metric if the study lacks the headline's.
    """
    selections = dict.fromkeys(scores["selection"].iloc[0] for scores in inputs.by_experiment.values())
    record: dict[str, Any] = {"study": inputs.study.name, "selection": ", ".join(selections)}
    for experiment, scores in inputs.by_experiment.items():
        (stage, usual), protocol = HEADLINES[experiment], getattr(inputs.study, experiment)
        metric = usual if usual in protocol.metrics else protocol.metrics[0]
        scores = scores[(scores["stage"] == stage) & (scores["metric"] == metric)]
        keys = scores["dataset"] + "." + (scores["shots"].astype(str) + "shot" if "shots" in scores else experiment)
        keys += "." + scores["backbone"] if len(protocol.backbones) > 1 else ""
        keys += "" if metric == usual else f".{metric}"
        record |= scores.groupby(keys, sort=False)["accuracy"].mean().round(2).to_dict()
    return {"json": (json.dumps(record, indent=1, ensure_ascii=False) + "\n").encode()}


def headline(path: Path) -> str:
    """Give the accuracies in a `metrics.json` as the closing lines of a run."""
    record = json.loads(path.read_bytes())
    stages = "; ".join(f"{experiment}: Stage {stage}, {metric}" for experiment, (stage, metric) in HEADLINES.items())
    lines = [f"{key}: {value:.1f}%" for key, value in record.items() if isinstance(value, float)]
    return "\n  ".join([f"The accuracy of the paper's method ({stages}; selection: {record['selection']}):", *lines])

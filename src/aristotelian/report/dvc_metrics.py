"""`metrics.json`, for `dvc metrics`: the accuracy at the paper's headline settings, and that of each other method."""

import json
from typing import Any

import pandas as pd

from aristotelian.report.comparison.main_table import accuracies
from aristotelian.report.inputs import ReportInputs
from aristotelian.report.paper import HEADLINES
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study


def render(inputs: ReportInputs) -> dict[str, bytes]:
    """Give a key such as `fc100.5shot` or `digits.all_way` for each headline, and `fc100.5shot.ridge` for each method.

    The backbone follows the shots if the protocol has several. A headline ends with its metric if that is another.
    """
    study = inputs.study
    protocols = {name: scores for name, scores in inputs.by_experiment.items() if name in HEADLINES}
    selections = dict.fromkeys(scores["selection"].iloc[0] for scores in protocols.values())
    record: dict[str, Any] = {"study": study.name, "selection": ", ".join(selections)}
    for experiment, scores in protocols.items():
        (stage, usual), metrics = HEADLINES[experiment], scope.protocols(study)[experiment].metrics
        metric = usual if usual in metrics else metrics[0]
        scores = scores[(scores["stage"] == stage) & (scores["metric"] == metric)]
        keys = _keys(study, experiment, scores) + ("" if metric == usual else f".{metric}")
        record |= scores.groupby(keys, sort=False)["accuracy"].mean().round(2).to_dict()
    if study.comparison.methods:
        for experiment, rows in accuracies(inputs).groupby("protocol", sort=False):
            keys = _keys(study, experiment, rows) + "." + rows["method"]
            record |= {key: round(accuracy, 2) for key, accuracy in zip(keys, rows["accuracy"].tolist(), strict=True)}
    return {"json": (json.dumps(record, indent=1, ensure_ascii=False) + "\n").encode()}


def _keys(study: Study, experiment: str, rows: pd.DataFrame) -> pd.Series:
    keys = rows["dataset"] + "." + (rows["shots"].astype(str) + "shot" if experiment == "episodic" else experiment)
    return keys + "." + rows["backbone"] if len(scope.protocols(study)[experiment].backbones) > 1 else keys

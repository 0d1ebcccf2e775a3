"""Set the time that `plan` forecasts beside that of the run: `make bench-forecast`, or with `STUDY=laptop`."""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
from measuring import ARISTOTELIAN, RESULTS, hardware, measure, publish

from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, study_file
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.targets import files_behind, stale_results
from aristotelian.study.forecast.summary import machine_for, total_seconds
from aristotelian.study.forecast.work_left import forecast, missing


def main(name: str) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        measure([ARISTOTELIAN, "run", name, "download"], Path(folder))
        graph = Graph(read_study(study_file(name)), WORKFLOW)
        left = forecast(graph, missing(graph, files_behind(graph, [])), len(stale_results(graph, [])))
        expected = total_seconds(left, machine_for(graph.study, left))
        taken = measure([ARISTOTELIAN, "run", name], Path(folder))["seconds"]
    row = {"study": name, "forecast": round(expected), "measured": round(taken), "ratio": round(expected / taken, 2)}
    path = RESULTS / "forecast.csv"
    kept = pd.read_csv(path).query("study != @name").to_dict("records") if path.exists() else []
    publish("forecast", pd.DataFrame([*kept, row | {"hardware": hardware()}]))


if __name__ == "__main__":
    main(sys.argv[1])

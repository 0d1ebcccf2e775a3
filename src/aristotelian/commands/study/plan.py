"""`aristotelian plan`: print what a study still has to download, compute and store."""

import shlex
from collections.abc import Sequence

from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, study_file
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.raw_data import check_raw_data
from aristotelian.study.dag.status import Status
from aristotelian.study.dag.targets import files_behind, with_pieces_expanded
from aristotelian.study.forecast.summary import check_disk, describe_by_line
from aristotelian.study.forecast.work_left import forecast


def main(study: str, targets: Sequence[str] = (), committed_choices: bool = False) -> None:
    status = Status(graph := Graph(read_study(study_file(study)), WORKFLOW))
    files = files_behind(status, with_pieces_expanded(graph, targets, committed_choices))
    check_raw_data(graph, shlex.quote(study))
    left = forecast(status, status.pending(files))
    for line in describe_by_line(graph.study, left, with_int8=True):
        print(line, flush=True)
    check_disk(left)

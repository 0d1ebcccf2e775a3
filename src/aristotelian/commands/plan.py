"""`aristotelian plan`."""

from aristotelian.commands.studies import WORKFLOW, study_file
from aristotelian.config.load import read_study
from aristotelian.pipeline.comparison import all_scores
from aristotelian.pipeline.forecast import forecast, missing
from aristotelian.pipeline.graph import Graph
from aristotelian.pipeline.preflight import check_disk, describe


def main(study: str) -> None:
    graph = Graph(read_study(study_file(study)), WORKFLOW)
    left = forecast(graph, missing(graph, [node.path for node in all_scores(graph)]))
    print(describe(graph.study, left))
    check_disk(left)

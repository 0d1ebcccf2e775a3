"""`informed` beside `blend` and `ours`, on the test trials and episodes of the `laptop` study: `make bench-laptop`.

None of them reads a turned view or needs a sweep, so few images are embedded, in the fastest precision.
"""

import subprocess
from pathlib import Path

import pandas as pd
import yaml
from measuring import ARISTOTELIAN, ROOT, hardware, publish

from aristotelian.protocols.scores import load_scores
from aristotelian.study.config import scope
from aristotelian.study.config.load import read_study
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.score_nodes import scores_of

# The study scores accuracy, for which `ours` does not balance the classes either.
METHODS = [{"method": "informed", "given": ["copies"], "params": {"balanced": False}}, "blend", "ours"]
CONFIG = Path("data/benchmarks/laptop_methods.yaml")


def main() -> None:
    study = yaml.safe_load((ROOT / "studies/laptop.yaml").read_text())
    study |= {"name": CONFIG.stem, "precision": "auto", "comparison": {"methods": METHODS, "validation": False}}
    study["episodic"]["views"] = 1
    CONFIG.parent.mkdir(parents=True, exist_ok=True)
    CONFIG.write_text(yaml.safe_dump(study))
    graph = Graph(read_study(CONFIG), ROOT)
    nodes = [node for pair in scope.pairs(graph.study, "methods") for node in scores_of(graph, "methods", pair)]
    subprocess.run([ARISTOTELIAN, "run", CONFIG, *(node.path for node in nodes)], check=True)
    scores = pd.concat(load_scores(Path(node.path)).assign(dataset=node.wildcards["dataset"]) for node in nodes)
    scores["setting"] = ["all-way" if pd.isna(shots) else f"{shots:.0f}-shot" for shots in scores["shots"]]
    means = scores.groupby(["method", "setting", "dataset"], sort=False)["accuracy"].mean()
    publish("laptop", means.round(2).reset_index().assign(hardware=hardware()))
    print(means.groupby(level=[0, 1]).mean().unstack().round(2))


if __name__ == "__main__":
    main()

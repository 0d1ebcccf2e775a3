"""Rewrite `dvc.yaml` for the paper, and `studies/<name>/dvc.yaml` for each other study: `make pipelines`."""

from pathlib import Path

from aristotelian.storage import write_text
from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, packaged_studies
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dvc import pipeline


def pipelines() -> dict[Path, str]:
    """Each file as it should be."""
    ignored = (WORKFLOW / ".gitignore").read_text(encoding="utf-8").split()
    texts = {}
    for name, file in packaged_studies().items():
        graph, config = Graph(read_study(file), WORKFLOW), file.relative_to(WORKFLOW).as_posix()
        place = "." if name == "paper" else f"studies/{name}"
        note = f"Written from {config} by `make pipelines`. See docs/researcher/scaling.md."
        in_git = f"/results/{graph.study.name}/" not in ignored
        texts[WORKFLOW / place / "dvc.yaml"] = pipeline(
            graph, config, place, note=note, in_checkout=True, in_git=in_git
        )
    return texts


if __name__ == "__main__":
    for path, text in pipelines().items():
        write_text(path, text)

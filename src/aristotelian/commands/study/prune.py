"""`aristotelian prune`: delete a study's stored files that came from an earlier config, code or raw data."""

import re
import shutil
import sys
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import WORKFLOW, study_file
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.node import KEY_LENGTH
from aristotelian.study.dag.pieces import from_committed_choices
from aristotelian.study.dag.raw_data import made_from_other_data
from aristotelian.study.dag.score_nodes import all_scores
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.jobs.lock import hold
from aristotelian.units import size_in_words

_KEY = re.compile(f"[0-9a-f]{{{KEY_LENGTH}}}")


def main(study: str, yes: bool) -> None:
    file = study_file(study)
    graph = Graph(read_study(file), WORKFLOW)
    with hold(graph.study.name):
        unused = _unused([graph, *_graphs_with_same_name(file, graph.study.name)])
        sizes = {path: _size(path) for path in sorted({*unused, *made_from_other_data(graph)})}
        if not sizes:
            print(f"{graph.workdir} holds nothing that the study does not use.")
            return
        for path, size in sizes.items():
            print(f"{size_in_words(size):>9}  {path}")
        total = f"{len(sizes)} items, {size_in_words(sum(sizes.values()))}"
        if not (yes or (sys.stdin.isatty() and input(f"Delete these {total}? [y/N] ").strip().lower() in ("y", "yes"))):
            print(f"Nothing was deleted. To delete these {total}, add --yes.")
            return
        for path in sizes:
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        print(f"Deleted {total}.")


def _graphs_with_same_name(file: Path, name: str) -> list[Graph]:
    """Find the nearby config files with the same study name. They share its folder, so their files must stay."""
    graphs = []
    for other in {path for folder in (file.parent, Path(), Path("studies")) for path in folder.glob("*.y*ml")}:
        if not other.is_file() or other.samefile(file):
            continue
        try:
            if (study := read_study(other)).name == name:
                graphs.append(Graph(study, WORKFLOW))
                print(f"Keeping what {other} uses, since it has the same name.")
        except AristotelianError as error:
            # Most YAML files are not studies. One that is may be broken anywhere, even in the word `name`.
            text = other.read_text(encoding="utf-8-sig", errors="ignore").replace("\0", "")
            if re.search(rf"""(?m)(^|[{{,] *)["']?[\w.-]+["']? *:\s*["']?{re.escape(name)}["']?\s*($|[#,}}])""", text):
                raise AristotelianError(
                    f"Nothing was deleted. {other} seems to be a config of the study {name} too, and what it uses "
                    f"cannot be worked out: {error} Correct that file, or move it away."
                ) from None
    return graphs


def _unused(graphs: list[Graph]) -> list[Path]:
    """List the files whose keys are in no graph. Downloads, image stores and weights are shared, so they stay."""
    for graph in graphs:
        all_scores(graph)
        from_committed_choices(graph)
    keys = {node.key for graph in graphs for node in graph.nodes.values()}
    stored = [
        path
        for step in STEPS.values()
        if step.stage
        for path in Path(graphs[0].workdir).glob(re.sub(r"{\w+}", "*", step.pattern.partition("{key}")[0]) + "*")
    ]
    return sorted(path for path in stored if _KEY.fullmatch(path.stem) and path.stem not in keys)


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())

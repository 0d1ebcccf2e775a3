"""`provenance.json`: the code, config, data, weights and machines behind a study's numbers."""

import json
import platform
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

from aristotelian.report.catalog import omitted
from aristotelian.report.inputs import ReportInputs
from aristotelian.study.committed.entries import piece_of
from aristotelian.study.config import scope

_PACKAGES = ("aristotelian-manifolds", "numpy", "scipy", "scikit-learn", "torch", "pandas", "pyarrow", "snakemake")
_CHECKOUT = Path(__file__).parents[3]
_CODE = ("src", "rules", "workflow_scripts", "Snakefile", "data/splits", "data/published")


def render(inputs: ReportInputs) -> dict[str, bytes]:
    study, origins = inputs.study, inputs.origins
    machines = {json.dumps(machine, sort_keys=True): machine for origin in origins for machine in origin["machines"]}
    further = [each | {"backbone": name} for origin in origins for name, each in origin.get("further", {}).items()]
    weights = {}
    for name in dict.fromkeys(origin["backbone"] for origin in (*origins, *further)):
        own = [origin for origin in (*origins, *further) if origin["backbone"] == name]
        spec = scope.backbone_spec(study, name)
        weights[name] = {"checkpoint": spec.checkpoint, "weights": spec.weights} | {
            field: sorted({origin[field] for origin in own}) for field in ("revision", "precision")
        }
    data: dict[str, set[str]] = {}
    for origin in origins:
        for file, checksum in origin["data"].items():
            data.setdefault(file, set()).add(checksum)
    pieces = _pieces(inputs)
    record = {
        "version": 1,
        "study": study.name,
        "commit": ", ".join(dict.fromkeys(commit for piece in pieces.values() for commit in piece["commit"])) or None,
        "pieces": pieces,
        "omitted": omitted(study),
        "data_sha256": {file: sorted(checksums) for file, checksums in sorted(data.items())},
        "backbones": weights,
        "extracted_on": list(machines.values()),
        "config": study.model_dump(),
    }
    # Committed scores name their commit, whose lock file has the versions. So redrawing them changes nothing here.
    if not all("commit" in origin for origin in origins):
        record["reported_with"] = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
    return {"json": (json.dumps(record, indent=1, ensure_ascii=False) + "\n").encode()}


def _pieces(inputs: ReportInputs) -> dict[str, dict[str, list[Any]]]:
    """Collect each piece's commits, machines and precisions. Scores with no commit get the current one."""
    pieces: dict[str, dict[str, list[Any]]] = {}
    present = current_commit()
    for origin in inputs.origins:
        name = piece_of(inputs.study, origin["experiment"], origin["dataset"])
        piece = pieces.setdefault(name, {"commit": [], "machine": [], "precision": []})
        machines = [machine["hardware"] for machine in origin["machines"]]
        found = {"commit": [origin.get("commit", present)], "machine": machines, "precision": [origin["precision"]]}
        for field, values in found.items():
            piece[field] = list(dict.fromkeys(filter(None, piece[field] + values)))
    return pieces


def current_commit() -> str | None:
    """Give the clone's commit, with a remark if its code has been edited. An installed package gives None."""
    if not (_CHECKOUT / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=_CHECKOUT, capture_output=True, text=True).stdout.strip()

    commit = git("rev-parse", "HEAD")
    if git("status", "--porcelain", "--", *_CODE):
        return f"{commit} with uncommitted changes"
    return commit or None

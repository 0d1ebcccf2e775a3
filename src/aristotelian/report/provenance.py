"""`provenance.json`: the code, config, data, weights and machines behind a study's numbers."""

import json
import platform
import subprocess
from importlib.metadata import version
from pathlib import Path

from aristotelian.config import scope
from aristotelian.report.catalog import omitted
from aristotelian.report.material import Material

_PACKAGES = ("aristotelian-manifolds", "numpy", "scipy", "scikit-learn", "torch", "pandas", "pyarrow", "snakemake")
_CHECKOUT = Path(__file__).parents[3]
_CODE = ("src", "rules", "workflow_scripts", "Snakefile", "data/splits", "data/published")


def render(material: Material) -> dict[str, bytes]:
    study, origins = material.study, material.origins
    machines = {json.dumps(machine, sort_keys=True): machine for origin in origins for machine in origin["machines"]}
    weights = {}
    for name in dict.fromkeys(origin["backbone"] for origin in origins):
        own = [origin for origin in origins if origin["backbone"] == name]
        spec = scope.backbone_spec(study, name)
        weights[name] = {"checkpoint": spec.checkpoint, "weights": spec.weights} | {
            field: sorted({origin[field] for origin in own}) for field in ("revision", "precision")
        }
    data: dict[str, set[str]] = {}
    for origin in origins:
        for file, checksum in origin["data"].items():
            data.setdefault(file, set()).add(checksum)
    record = {
        "version": 1,
        "study": study.name,
        "commit": _commit(),
        "omitted": omitted(study),
        "data_sha256": {file: sorted(checksums) for file, checksums in sorted(data.items())},
        "backbones": weights,
        "extracted_on": list(machines.values()),
        "reported_with": {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
        "config": study.model_dump(),
    }
    return {"json": (json.dumps(record, indent=1, ensure_ascii=False) + "\n").encode()}


def _commit() -> str | None:
    """The checkout's commit, marked if its code has been edited. An installed package has only its version."""
    if not (_CHECKOUT / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=_CHECKOUT, capture_output=True, text=True).stdout.strip()

    edited = git("status", "--porcelain", "--", *_CODE)
    return git("rev-parse", "HEAD") + (" with uncommitted changes" if edited else "") or None

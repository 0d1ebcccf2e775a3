"""`make check-gpu`, at the sizes that it has on a CPU."""

import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from support.standins import ROOT

ABSENT = ["pydantic", "snakemake", "sklearn", "scipy", "pandas", "joblib", "matplotlib", "threadpoolctl"]


@pytest.mark.faults
def test_every_check_passes_offline_and_without_the_workflows_libraries(tmp_path):
    python = tmp_path / "python"
    python.write_text(
        f"#!{sys.executable}\n"
        "import runpy, sys\n"
        "from importlib.machinery import PathFinder\n"
        "find = PathFinder.find_spec\n"
        f"PathFinder.find_spec = lambda name, *rest: None if name in {ABSENT} else find(name, *rest)\n"
        "sys.path.insert(0, 'benchmarks')\n"
        "del sys.argv[0]\n"
        "runpy.run_path(sys.argv[0], run_name='__main__')\n"
    )
    python.chmod(0o755)
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "cache")}
    command = ["make", "check-gpu", "DEVICE=cpu", f"BIN={tmp_path}", f"OUT={tmp_path}"]
    subprocess.run(command, cwd=ROOT, env=offline, check=True)
    report = json.loads((tmp_path / "check_gpu.json").read_text())
    checks = report["checks"]
    assert report["transformers"] == version("transformers")
    assert (checks["extract_gpu"]["path"], checks["dinov2-small, bf16, compiled"]["path"]) == (
        "fused",
        "fused, compiled",
    )
    assert {"dinov2-small, bf16, compiled", "out of memory", "extract_gpu"} <= set(checks)
    assert all(check["passed"] for check in checks.values())
    assert checks["resnet18, bf16"]["least_cosine"] < checks["resnet18, fp32"]["least_cosine"]

"""A method that reads the pooling `sd` joins a study that has already run, under real Snakemake."""

import pytest
from support import studies
from support.workflow import Run, checkout

pytestmark = pytest.mark.habits

METHOD = """
from aristotelian import MethodSpec
from aristotelian.method.linear.ridge import UncentredRidge

def contenders(task):
    yield MethodSpec("spread", [(layer, "sd") for layer in task.layers], UncentredRidge())
"""


def test_only_sd_is_extracted_and_the_run_says_so(tmp_path, mirror):
    folder = checkout(tmp_path / "the project")
    (folder / "spread.py").write_text(METHOD)
    changes = {"episodic": None, "all_way.layer": "norm", "comparison.validation": False}
    assert Run(folder, "features", "--cores", "1", config=studies.tiny(changes), **mirror).ran()["extract"] == 1
    before = {path.stat().st_ino for path in folder.rglob("shard*.parquet")}
    config = studies.tiny(changes | {"comparison.methods": ["spread.py"]})
    run = Run(folder, "results/tiny/comparison.csv", "--cores", "1", config=config, **mirror)
    assert run.ran()["extract"] == 1
    assert [path.name for path in folder.glob("data/studies/tiny/features/*/*/*/*/*part*")] == ["part1of1-sd"]
    assert before <= {path.stat().st_ino for path in folder.rglob("shard*.parquet")}
    assert "add the pooling sd to features that were stored without it" in run.output
    assert ",spread," in (folder / "results/tiny/comparison.csv").read_text()

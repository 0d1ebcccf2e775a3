"""The package carries the whole workflow."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.manual import first_block
from support.standins import ROOT
from support.workflow import STUDY_FILE, Command, configure, tables

pytestmark = pytest.mark.install


def uv(*words):
    subprocess.run([Path(sys.executable).with_name("uv"), *words], cwd=ROOT, check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_a_study_in_an_empty_folder(tmp_path, mirror, undisturbed, source):
    if source == "wheel":
        uv("build", "--out-dir", tmp_path)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    uv("export", "--quiet", "--frozen", "--no-hashes", "--no-emit-project", "--output-file", tmp_path / "locked.txt")
    uv("venv", "--python", sys.executable, environment := tmp_path / "a new environment")
    uv("pip", "install", "--python", environment, "--constraint", (tmp_path / "locked.txt").as_uri(), package)
    (folder := tmp_path / "an empty folder").mkdir()
    command = environment / "bin/aristotelian"
    demo = Command(folder, command, "run", "demo", "--", "--dry-run")
    assert demo.ran()["extract"] == 6
    assert str(ROOT / "data") not in demo.output
    Command(configure(folder), command, "run", STUDY_FILE, **mirror).ran()
    assert tables(folder) == tables(undisturbed)

    if source == "wheel":
        (folder / "studies/svm.py").write_text(first_block("docs/researcher/studies.md", "python"))
        configure(folder, {"comparison": {"methods": ["svm.py"], "validation": False}})
        compare = (folder, command, "run", STUDY_FILE, "results/tiny/comparison.csv")
        assert Command(*compare).ran() == {"method": 2, "table": 1}
        assert ",svm," in (folder / "results/tiny/comparison.csv").read_text()
        with (folder / "studies/svm.py").open("a") as file:
            file.write("    yield 1 / 0\n")
        assert re.search(r"studies/svm\.py, line \d+: ZeroDivisionError", Command(*compare).fault())

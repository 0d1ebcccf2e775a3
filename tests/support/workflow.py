"""Run the real Snakefile in a scratch copy of the project."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import yaml

from support import standins, studies

# Fixing one protocol's layer tests that route too, and spares a sweep.
SMALL = {"episodic.layer": "block2"}
STUDY_FILE = "studies/tiny.yaml"
RENDERING = {"csv", "table", "figure", "metrics", "provenance", "page"}


def environment_of(folder, **variables):
    """The folder's own copy of the package, so that a test can edit the code, and nobody's git or DVC settings."""
    names = {f"GIT_{who}_{what}": "tests" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    places = {f"DVC_{name}_DIR": str(folder.parent / "dvc" / name) for name in ("SITE_CACHE", "GLOBAL_CONFIG")}
    # The tests count jobs in Snakemake's full output.
    ours = {"PYTHONPATH": str(folder / "src"), "ARISTOTELIAN_OUTPUT": "full"}
    environment = os.environ | names | places | ours | variables
    return environment | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"}


class Command:
    """A command that has ended, or with `wait` off one that is under way in a process group of its own."""

    def __init__(self, folder, *words, wait=True, **variables):
        self._log = folder.parent / f"output-{time.time_ns()}.txt"
        with self._log.open("w") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "start_new_session": not wait}
            self.process = subprocess.Popen(words, cwd=folder, env=environment_of(folder, **variables), **options)
        if wait:
            self.process.wait()

    @property
    def output(self):
        return self._log.read_text()

    @property
    def failed(self):
        return bool(self.process.wait())

    @property
    def jobs(self):
        jobs = Counter(re.findall(r"^(?:local)?rule (\w+):", self.output, re.MULTILINE))
        for target in ("report", "scores", "features", "download"):
            del jobs[target]
        return jobs

    def until(self, condition):
        while not condition():
            assert self.process.poll() is None, self.output
            time.sleep(0.02)
        return self

    def ran(self):
        assert not self.failed, self.output
        return self.jobs

    def fault(self):
        assert self.failed
        assert "Traceback" not in self.output, self.output
        (message,) = re.findall(r"^Stopped: (.*)", self.output, re.MULTILINE)
        return message


class Run(Command):
    def __init__(self, folder, *arguments, config=None, python=sys.executable, **options):
        if config:
            (folder / "my study.yaml").write_text(yaml.safe_dump(config))
            arguments += ("--configfile", "my study.yaml")
        super().__init__(folder, python, "-m", "snakemake", *arguments, **options)


def checkout(folder):
    for name in ("src", "rules", "workflow_scripts", "profiles", "data/splits", "data/published"):
        shutil.copytree(standins.ROOT / name, folder / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(standins.ROOT / name, folder)
    return folder


def configure(folder, changes=()):
    """Write the small study, with `changes`, to `STUDY_FILE`."""
    (folder / STUDY_FILE).parent.mkdir(exist_ok=True)
    (folder / STUDY_FILE).write_text(yaml.safe_dump(studies.tiny(SMALL | dict(changes))))
    return folder


def tables(folder, study="tiny"):
    """Every result that holds numbers as text."""
    paths = [path for path in (folder / "results" / study).iterdir() if path.suffix in (".csv", ".md", ".tex")]
    assert paths
    return {path.name: path.read_bytes() for path in paths}

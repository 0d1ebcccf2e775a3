"""Run the real Snakefile in a scratch copy of the project."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import yaml

from support import standins


class Run:
    def __init__(self, folder, *arguments, config=None, python=sys.executable, **environment):
        command = [python, "-m", "snakemake", *arguments]
        if config:
            (folder / "my study.yaml").write_text(yaml.safe_dump(config))
            command += ["--configfile", "my study.yaml"]
        # The folder's own copy of the package, so that a test can edit the code.
        environment = os.environ | {"PYTHONPATH": str(folder / "src")} | environment
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        self.failed, self.output = bool(done.returncode), done.stdout + done.stderr
        self.jobs = Counter(re.findall(r"^(?:local)?rule (\w+):", self.output, re.MULTILINE))
        del self.jobs["report"]

    def ran(self):
        assert not self.failed, self.output
        return self.jobs

    def fault(self):
        assert self.failed
        assert "Traceback" not in self.output, self.output
        (message,) = re.findall(r"^Stopped: (.*)", self.output, re.MULTILINE)
        return message


def checkout(folder):
    for name in ("src", "rules", "workflow_scripts", "profiles", "data/splits", "data/published"):
        shutil.copytree(standins.ROOT / name, folder / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy(standins.ROOT / name, folder)
    return folder

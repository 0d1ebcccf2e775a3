# Check `config` as a study.

import platform
import shlex
import sys
from pathlib import Path

from aristotelian.study.config.load import study_from_snakemake
from aristotelian.study.config.yaml_file import read_config
from aristotelian.study.jobs.job import stopping
from aristotelian.study.jobs.platforms import WINDOWS

if platform.system() == "Windows":
    sys.exit(f"Stopped: {WINDOWS}")

# `script:` and the cluster executors hand this path to the shell unquoted, and exit 127 if it has a space.
if Path(sys.executable).exists():
    sys.executable = shlex.quote(sys.executable)

# Snakemake merges config files, and a study must inherit nothing from another. So this one is only a default.
if not workflow.configfiles:
    DEFAULT = "config.yaml" if Path("config.yaml").exists() else f"{workflow.current_basedir}/../config.yaml"
    with stopping():
        read_config(Path(DEFAULT))  # It names a mistake that Snakemake would answer with a traceback.

    configfile: DEFAULT


CONFIG_FILES = [Path(file).resolve() for file in workflow.configfiles]
with stopping():
    STUDY = study_from_snakemake(config, CONFIG_FILES)

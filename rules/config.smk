# Read the study from the given config files, or else from config.yaml, with any `--config` on top.

import platform
import sys
from pathlib import Path

from snakemake.common import parse_key_value_arg
from snakemake.utils import update_config

from aristotelian.study.config.load import load_study
from aristotelian.study.config.yaml_file import read_config
from aristotelian.study.jobs.job import stopping
from aristotelian.study.jobs.platforms import WINDOWS

if platform.system() == "Windows":
    sys.exit(f"Stopped: {WINDOWS}")


def config_as_typed():
    """Snakemake's own `config` is not used, because it has already turned `042` into 34 and `1.10` into 1.1."""
    settings, merged = workflow.config_settings, {}
    for file in workflow.configfiles:
        update_config(merged, read_config(Path(file)))
    if settings.replace_workflow_config and settings.config and not settings.configfiles:
        merged = {}
    typed = dict(parse_key_value_arg(entry, "Invalid --config") for entry in settings.config_args)
    for key, value in settings.config.items():
        update_config(merged, {key: typed[key] if isinstance(value, int | float) else value})
    return merged


# Snakemake merges config files, and a study must inherit nothing from another. So this one is only a default.
if not workflow.configfiles:
    workflow.configfiles.append("config.yaml" if Path("config.yaml").exists() else f"{workflow.basedir}/config.yaml")

with stopping():
    STUDY = load_study(config_as_typed(), workflow.configfiles)

"""The rules are plain Snakemake, and nothing reaches into Snakemake or scikit-learn."""

import re

import pytest
from support.standins import ROOT

from aristotelian.study.dag.steps import STEPS

RULE_FILES = [ROOT / "Snakefile", *ROOT.glob("rules/*.smk")]
SOURCES = [*RULE_FILES, *ROOT.glob("workflow_scripts/*.py"), *ROOT.glob("src/**/*.py")]
RULES = dict(re.findall(r"^rule (\w+):\n((?:(?: .*)?\n)+)", "".join(path.read_text() for path in RULE_FILES), re.M))

FRAMEWORK = r"\b(?:snakemake\w*|sklearn|workflow)"
REACHING_IN = [
    rf"{FRAMEWORK}(?:\.\w+)*\._[a-z]",
    rf"from {FRAMEWORK}\S* import (?:\([^)]*|[^\n]*)\b_[a-z]",
    rf"{FRAMEWORK}(?:\.\w+)+ *[|+]?= ",
    rf"setattr\({FRAMEWORK}",
    r"workflow\.(?:dag|persistence|scheduler|register_resource)\b",
    r"\b_(?:parameter_constraints|validate_params|fit_context|validate_data|check_n_features)\b",
]


def reaches_in(text):
    return any(re.search(pattern, text) for pattern in REACHING_IN)


def test_nothing_uses_a_private_name_of_either_framework_or_replaces_a_part_of_one():
    assert not [path.name for path in SOURCES if reaches_in(path.read_text())]


@pytest.mark.parametrize(
    "line",
    [
        "build = workflow._build_dag",
        "from sklearn.utils._param_validation import Interval",
        "from sklearn.base import (\n    clone,\n    _fit_context,\n)",
        "workflow.execution_settings.use_threads = True",
        "jobs = workflow.dag.needrun_jobs()",
    ],
)
def test_that_check_notices(line):
    assert reaches_in(line)


@pytest.mark.parametrize("name", [*STEPS, "table"])
def test_a_rule_has_named_files_a_log_a_benchmark_and_a_short_script(name):
    sections = dict(re.findall(r"^    (\w+):.*\n((?:        .*\n)*)", RULES[name], re.MULTILINE))
    assert {"output", "log", "benchmark", "script"} <= set(sections)
    assert all(re.match(r" +\w+=", line) for line in (sections.get("input", "") + sections["output"]).splitlines())
    assert len((ROOT / "rules" / sections["script"].strip().strip('"')).read_text().splitlines()) < 20
    if name in STEPS:
        assert f'{STEPS[name].pattern}"' in sections["output"].replace("{{", "{").replace("}}", "}")

"""A program that was written against the first release keeps working. Later releases may only add."""

import json
import re
from pathlib import Path

import pytest
from support import interface
from support.standins import ROOT
from support.workflow import Run, checkout

import aristotelian

RELEASED = json.loads(Path(__file__).with_name("interface.json").read_text())


@pytest.mark.parametrize("name", RELEASED["signatures"])
def test_a_callable_keeps_its_parameters_and_any_new_one_is_optional(name):
    released, present = RELEASED["signatures"][name], interface.signatures()[name]
    # A parameter that was required may gain a default, and `**options` is optional although it has none.
    required = {parameter for parameter, _, default in released if default is None}
    present = [[each, kind, None if each in required else default] for each, kind, default in present]
    present = [each for each in present if each[1] != "VAR_KEYWORD"]
    assert [each for each in present if each[0] in {parameter for parameter, _, _ in released}] == released
    positional = [each for each in released if each[1] == "POSITIONAL_OR_KEYWORD"]
    assert present[: len(positional)] == positional
    assert all(default is not None for *_, default in (each for each in present if each not in released))


def test_the_error_is_a_value_error():
    assert issubclass(aristotelian.AristotelianError, ValueError)


@pytest.mark.parametrize("name", RELEASED["commands"])
def test_a_command_keeps_its_arguments_and_any_new_one_is_optional(name):
    released, present = RELEASED["commands"][name], interface.commands()[name]
    count = len(released["positional"])
    assert present["positional"][:count] == released["positional"]
    assert all(number in ("?", "*") for _, number in present["positional"][count:])
    assert {flag: present["flags"].get(flag) for flag in released["flags"]} == released["flags"]
    assert not [flag for flag, each in present["flags"].items() if each["required"] and flag not in released["flags"]]


def test_every_config_key_keeps_its_default():
    present = interface.config_defaults(ROOT)
    assert {key: present.get(key, "gone") for key in RELEASED["config"]} == RELEASED["config"]


def test_every_packaged_study_keeps_its_name_or_has_an_upgrade_step():
    gone = set(RELEASED["studies"]) - {path.stem for path in ROOT.glob("studies/*.yaml")}
    assert not [name for name in gone if f"`{name}`" not in (ROOT / "CHANGELOG.md").read_text()]


def test_every_rule_keeps_its_name(tmp_path):
    listed = Run(checkout(tmp_path / "project"), "--list-rules").output
    assert set(RELEASED["rules"]) <= set(re.findall(r"^\w+", listed, re.MULTILINE))


def test_every_result_of_the_papers_study_is_still_a_target(tmp_path):
    run = Run(checkout(tmp_path / "project"), *RELEASED["targets"], "--dry-run", "--cores", "1")
    run.ran()
    assert set(RELEASED["targets"]) <= set(re.findall(r"results/[\w.]+", run.output))

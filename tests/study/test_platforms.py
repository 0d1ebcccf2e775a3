"""`make install` admits the platforms for which the lock has torch, and tells any other why not."""

import re
import runpy

import pytest
from support.standins import ROOT

from aristotelian.study.jobs import platforms


@pytest.fixture
def verdict(monkeypatch):
    def verdict(system="Linux", machine="x86_64", python="3.11.9", macos="", libc=("glibc", "2.36")):
        answers = {"system": system, "machine": machine, "python_version": python, "mac_ver": [macos], "libc_ver": libc}
        for name, answer in answers.items():
            monkeypatch.setattr(f"platform.{name}", lambda answer=answer: answer)
        with pytest.raises(SystemExit) as ended:
            runpy.run_path(platforms.__file__, run_name="__main__")
        return ended.value.code

    return verdict


@pytest.mark.parametrize(
    ("platform", "message"),
    [
        ({"system": "Windows", "machine": "AMD64"}, "Install WSL"),
        ({"system": "MINGW64_NT-10.0"}, "Install WSL"),
        ({"system": "Darwin", "macos": "15.1"}, "Intel Macs"),
        ({"system": "Darwin", "machine": "arm64", "macos": "13.7.1"}, "macOS 14 or later, and this is 13.7.1"),
        ({"machine": "ppc64le"}, "no build for Linux on ppc64le"),
        ({"libc": ("glibc", "2.17")}, "glibc 2.28"),
        ({"libc": ("", "")}, "glibc 2.28"),
        ({"python": "3.9.6"}, "3.11 to 3.14 is needed, not 3.9.6"),
        ({"python": "3.15.0rc1"}, "3.11 to 3.14 is needed"),
    ],
)
def test_another_platform_is_told_what_it_lacks(verdict, platform, message):
    assert message in verdict(**platform)


def test_the_admitted_platforms_are_those_of_the_locked_torch(verdict):
    locked = set(
        re.findall(r"/torch-[\d.]+-cp3(\d+)-cp\d+-((?:macosx|manylinux)\w+)\.whl", (ROOT / "uv.lock").read_text())
    )
    candidates = {
        f"macosx_{major}_0_arm64": {"system": "Darwin", "machine": "arm64", "macos": f"{major}.0"} for major in (13, 14)
    }
    for machine in ("x86_64", "aarch64"):
        for minor in (27, 28):
            candidates[f"manylinux_2_{minor}_{machine}"] = {"machine": machine, "libc": ("glibc", f"2.{minor}")}
    assert locked == {
        (str(minor), tag)
        for minor in range(10, 17)
        for tag, platform in candidates.items()
        if not verdict(python=f"3.{minor}.0", **platform)
    }

import re
import runpy
import subprocess
import sys

import pytest
import yaml
from support.manual import anchors, broken_links, first_block, links
from support.standins import ROOT

from aristotelian.study.config.load import load_study

PAGES = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
POINTING_TO_THE_MANUAL = [
    "src/**/*.py",
    "src/**/*.yaml",
    "rules/*.smk",
    "workflow_scripts/*.py",
    "Snakefile",
    "profiles/**/*.yaml",
    "studies/**/*.yaml",
    "studies/*.py",
    "benchmarks/*.py",
    "*.yaml",
]


def test_the_generated_parts_are_current(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    pages = runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]()
    assert not [path.name for path, text in pages.items() if path.read_text() != text], "Run `make docs`."


def test_the_python_example_runs(capsys):
    exec(first_block("docs/reference/python.md", "python"), {})
    assert float(capsys.readouterr().out) > 0.7


def test_the_config_example_is_a_whole_study():
    assert load_study(yaml.safe_load(first_block("docs/reference/config.md", "yaml"))).name == "retina"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "scores/README.md"], ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_anchors_resolve(page):
    assert not broken_links(page)


def test_a_missing_file_or_anchor_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# Top\n[a](#top) [b](page.md#top) [c](#gone) [d](page.md#gone) ![e](gone.png) [f](https://a.b)")
    assert broken_links(page) == ["#gone", "page.md#gone", "gone.png"]


def test_anchors_follow_githubs_rules():
    text = "# `datasets.NAME`\n## The paper's [two](a.md) ideas, A & B\n## `--a_b`\n```sh\n# Code\n```\n## Up\n### Up\n"
    assert anchors(text) == {"datasetsname", "the-papers-two-ideas-a--b", "--a_b", "up", "up-1"}


def test_the_readmes_table_lists_every_page():
    table = (ROOT / "README.md").read_text().partition("\n## Manual\n")[2]
    assert {ROOT / link for link in links(table)} >= set(ROOT.glob("docs/**/*.md"))


def test_the_manual_is_short():
    assert len(PAGES) <= 14
    assert sum(len(page.read_text().split()) for page in ROOT.glob("docs/**/*.md")) <= 19_000


def test_the_pages_that_code_and_configs_name_exist():
    files = [path for pattern in POINTING_TO_THE_MANUAL for path in ROOT.glob(pattern)]
    named = [(path, page) for path in files for page in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text())]
    assert named
    assert not [(path, page) for path, page in named if not (ROOT / page).exists()]


def test_importing_the_package_loads_no_torch():
    code = "import sys, aristotelian; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"

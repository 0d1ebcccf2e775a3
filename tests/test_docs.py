import re
import runpy
import subprocess
import sys

import yaml
from support.manual import first_block
from support.standins import ROOT

from aristotelian.study.config.load import load_study

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def test_the_generated_parts_are_current(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    pages = runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]()
    assert not [path.name for path, text in pages.items() if path.read_text() != text], "Run `make docs`."


def test_the_python_example_runs(capsys):
    exec(first_block("docs/python.md", "python"), {})
    assert float(capsys.readouterr().out) > 0.7


def test_the_config_example_is_a_whole_study():
    assert load_study(yaml.safe_load(first_block("docs/config.md", "yaml"))).name == "retina"


def test_links_lead_to_files():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert links
    assert not [link for page, link in links if not (page.parent / link).exists()]


def test_importing_the_package_loads_no_torch():
    code = "import sys, aristotelian; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"

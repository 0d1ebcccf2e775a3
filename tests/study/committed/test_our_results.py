"""Our committed results are what our committed scores give."""

import re
import shutil

import pytest
from support.standins import ROOT

from aristotelian import cli

STUDIES = sorted(path.name for path in (ROOT / "scores").iterdir() if path.is_dir())


def texts(folder):
    """Each file's content. Another processor may round a picture's pixels otherwise, so pictures count by name."""
    return {
        path.name: b"" if path.suffix in (".png", ".pdf") else re.sub(rb"base64,[^\"]+", b"", path.read_bytes())
        for path in folder.iterdir()
    }


def test_the_studies_with_committed_scores():
    assert set(STUDIES) >= {"families", "reproduction"}


@pytest.mark.parametrize(
    "study", [name if name == "reproduction" else pytest.param(name, marks=pytest.mark.release) for name in STUDIES]
)
def test_report_changes_no_committed_file(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "scores" / study, tmp_path / "scores" / study)
    cli.main(["report", str(ROOT / f"studies/{study}.yaml")])
    drawn, committed = (texts(root / "results" / study) for root in (tmp_path, ROOT))
    assert not [name for name in drawn | committed if drawn.get(name) != committed.get(name)]
    assert not (tmp_path / "data").exists()

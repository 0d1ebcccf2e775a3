"""Our committed results are what our committed scores give."""

import json
import shutil

import pytest
from support.standins import ROOT
from support.workflow import tables

from aristotelian import cli

STUDIES = sorted(path.name for path in (ROOT / "scores").iterdir() if path.is_dir())


def test_the_studies_with_committed_scores():
    assert set(STUDIES) >= {"families", "reproduction"}


@pytest.mark.parametrize("study", STUDIES)
def test_report_changes_no_committed_table(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "scores" / study, tmp_path / "scores" / study)
    cli.main(["report", str(ROOT / f"studies/{study}.yaml")])
    drawn, committed = tables(tmp_path, study), tables(ROOT, study)
    assert not [name for name in drawn | committed if drawn.get(name) != committed.get(name)]
    folders = [root / "results" / study for root in (tmp_path, ROOT)]
    names, pieces = zip(
        *(
            ({path.name for path in folder.iterdir()}, json.loads((folder / "provenance.json").read_text())["pieces"])
            for folder in folders
        ),
        strict=True,
    )
    assert (names[0], pieces[0]) == (names[1], pieces[1])
    assert not (tmp_path / "data").exists()

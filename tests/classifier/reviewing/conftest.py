"""Each test runs in a copy of one folder, which has a fitted model and some new images."""

import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from support.commands import run
from support.pictures import write_classes
from support.reviewing import CLASSES, SMALL, TOWER, WRONG

from aristotelian.classifier.model.backbone_config import BackboneConfig


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        opened = cache(BackboneConfig.load)
        patch.setattr(
            BackboneConfig, "load", lambda config, _: opened(replace(config, revision=None, resize="crop"), "cpu")
        )
        patch.chdir(folder := tmp_path_factory.mktemp("fitted"))
        write_classes(Path("photos"), CLASSES, 6)
        Path(WRONG).parent.mkdir()
        Path("photos", TOWER, "0-0.png").rename(WRONG)
        run("fit", "photos", "-o", "my.model", *SMALL, "--group-pattern", r"([^/]*)\.png")
        write_classes(Path("new"), CLASSES, 2, seed=1)
        yield folder


@pytest.fixture(autouse=True)
def folder(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(fitted, tmp_path / "work"))

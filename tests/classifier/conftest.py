import shutil
from dataclasses import replace
from functools import cache

import pytest

from aristotelian.classifier.model.backbone_config import BackboneConfig

# A backbone does not depend on how pictures are scaled or made square, so the tests share each one.
_load = cache(BackboneConfig.load)


@pytest.fixture(scope="module")
def empty_folder(tmp_path_factory):
    """Enter a new folder in which to fit a model. No backbone is loaded twice."""
    with pytest.MonkeyPatch.context() as patch:
        shared = {"revision": None, "ranges": (), "resize": "crop"}
        patch.setattr(BackboneConfig, "load", lambda config, _: _load(replace(config, **shared), "cpu"))
        patch.chdir(folder := tmp_path_factory.mktemp("fitted"))
        yield folder


@pytest.fixture
def copy_of_fitted(fitted, tmp_path, monkeypatch):
    """Enter a copy of the folder that the nearest fixture `fitted` made."""
    monkeypatch.chdir(shutil.copytree(fitted, tmp_path / "work"))


@pytest.fixture
def no_backbone(monkeypatch):
    monkeypatch.setattr(BackboneConfig, "load", lambda *_: pytest.fail("The backbone was loaded."))

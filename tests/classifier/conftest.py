import pytest

from aristotelian.classifier.model.backbone_config import BackboneConfig


@pytest.fixture
def no_backbone(monkeypatch):
    monkeypatch.setattr(BackboneConfig, "load", lambda *_: pytest.fail("The backbone was loaded."))

"""Image classification from a frozen backbone's layers, with no backpropagation.

The names in `__all__` are the public Python interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from aristotelian.errors import AristotelianError

if TYPE_CHECKING:
    from aristotelian.backbones.backbone import load_backbone
    from aristotelian.classifier.estimator import ImageClassifier
    from aristotelian.method.dictionary import ConceptDictionary
    from aristotelian.method.encoder import HierarchicalEncoder
    from aristotelian.method.fused import FusedRidge

__all__ = [
    "AristotelianError",
    "ConceptDictionary",
    "FusedRidge",
    "HierarchicalEncoder",
    "ImageClassifier",
    "load_backbone",
]

# Imported on first use, because they load torch and building the workflow's DAG must not.
_HOMES = {
    "ConceptDictionary": "aristotelian.method.dictionary",
    "FusedRidge": "aristotelian.method.fused",
    "HierarchicalEncoder": "aristotelian.method.encoder",
    "ImageClassifier": "aristotelian.classifier.estimator",
    "load_backbone": "aristotelian.backbones.backbone",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__

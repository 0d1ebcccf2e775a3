"""Image classification from a frozen backbone's layers, with no backpropagation.

The names in `__all__` are the public Python interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from aristotelian.errors import AristotelianError

if TYPE_CHECKING:
    from aristotelian.backbones.backbone import load_backbone
    from aristotelian.classifier.estimator import ImageClassifier
    from aristotelian.method.linear.blend import BlendedRidge
    from aristotelian.method.linear.fused import FusedRidge
    from aristotelian.method.linear.informed import InformedRidge
    from aristotelian.method.paper.dictionary import ConceptDictionary
    from aristotelian.method.paper.hierarchical_encoder import HierarchicalEncoder
    from aristotelian.method.spec import MethodSpec
    from aristotelian.study.feature_table import read_features

__all__ = [
    "AristotelianError",
    "BlendedRidge",
    "ConceptDictionary",
    "FusedRidge",
    "HierarchicalEncoder",
    "ImageClassifier",
    "InformedRidge",
    "MethodSpec",
    "load_backbone",
    "read_features",
]

# Each is imported on first use, because most load torch, and building the workflow's DAG must not.
_EXPORTS = {
    "BlendedRidge": "aristotelian.method.linear.blend",
    "ConceptDictionary": "aristotelian.method.paper.dictionary",
    "FusedRidge": "aristotelian.method.linear.fused",
    "HierarchicalEncoder": "aristotelian.method.paper.hierarchical_encoder",
    "ImageClassifier": "aristotelian.classifier.estimator",
    "InformedRidge": "aristotelian.method.linear.informed",
    "MethodSpec": "aristotelian.method.spec",
    "load_backbone": "aristotelian.backbones.backbone",
    "read_features": "aristotelian.study.feature_table",
}


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return __all__

"""A torch module as an ONNX graph."""

import logging
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor, nn

from aristotelian.errors import AristotelianError

INPUT = "pixels"
_OPSET = 20  # The first with GELU.
# The exporter, and the silencing of its warnings, both change global state.
_EXPORTING = threading.RLock()


def require_onnx() -> None:
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise AristotelianError('Exporting needs ONNX. In a clone of this project, run: pip install ".[onnx]"')


def as_graph(module: nn.Module, pixels: Tensor, outputs: Sequence[str]) -> Any:
    """Export a module as a `ModelProto` that takes batches of any size. `pixels` must hold several images."""
    with _quiet():
        program = torch.onnx.export(
            module.eval(),
            (pixels,),
            input_names=[INPUT],
            output_names=list(outputs),
            dynamic_shapes=[{0: torch.export.Dim("images")}],
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:
        del node.metadata_props[:]  # Stack traces, with the paths of this machine.
    return graph


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the exporter's warnings, which are meant for whoever wrote the model."""
    with _EXPORTING, warnings.catch_warnings(action="ignore"):
        before = logging.root.manager.disable
        logging.disable(logging.WARNING)
        try:
            yield
        finally:
            logging.disable(before)

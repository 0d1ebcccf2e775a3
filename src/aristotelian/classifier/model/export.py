"""A model as one ONNX graph: the trimmed network and the classifier together."""

import json
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from aristotelian.backbones.backbone import build_network
from aristotelian.backbones.fused.onnx_export import INPUT, as_graph, require_onnx
from aristotelian.backbones.preprocessing import square
from aristotelian.backbones.weights import locate
from aristotelian.classifier.inputs.pictures import Picture
from aristotelian.classifier.inputs.resizing import resize_rule
from aristotelian.classifier.model.fitted import Model
from aristotelian.errors import AristotelianError, first_line
from aristotelian.method.spec import Column
from aristotelian.storage import atomic

_TRIAL_IMAGES, _TOLERANCE = 3, 1e-3


class _ExportedModel(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        sources, specs = (
            model.backbones.sources(model.head.method.columns),
            {each.name: each.spec for each in model.config.members},
        )
        self.networks = nn.ModuleList(
            build_network(specs[name], locate(specs[name]), model.config.image_size) for name in sources
        )
        self.head = model.head
        self.positions = [
            {column: model.backbones.named[name].layers.index(layer) for column, (layer, _) in own.items()}
            for name, own in sources.items()
        ]

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        features: dict[Column, Tensor] = {}
        for network, positions in zip(self.networks, self.positions, strict=True):
            sd = {position for (_, pooling), position in positions.items() if pooling == "sd"}
            pooled = network(pixels, max(positions.values()) + 1, sd)
            features |= {column: pooled[position][column[1]].double() for column, position in positions.items()}
        probabilities, unfamiliar = self.head(features)
        decision = self.head.decide(probabilities, unfamiliar) if self.head.rule else ()
        return probabilities.float(), unfamiliar, *decision


def outputs_of(model: Model) -> list[str]:
    return ["probabilities", "unfamiliar", *(("label", "abstained") if model.head.rule else ())]


def export(model: Model, path: Path) -> None:
    """Write the model as ONNX, after checking that ONNX Runtime gives its probabilities for a few made-up images."""
    require_onnx()
    import onnx
    import onnxruntime

    size = model.config.image_size
    blots = np.random.RandomState(0).randint(0, 256, (_TRIAL_IMAGES, 8, 8, 3), np.uint8)
    pixels = np.stack([square(Image.fromarray(each), size) for each in blots])
    ours = np.stack([prediction.probabilities for prediction in model.predict(Picture("", each) for each in pixels)])
    try:
        graph = as_graph(_ExportedModel(model), torch.from_numpy(pixels), outputs_of(model))
    except torch.onnx.OnnxExporterError as error:
        raise AristotelianError(
            f"torch cannot export {model.config.title} ({first_line(error)}). Fit with another backbone."
        ) from error
    if sum(len(tensor.raw_data) for tensor in graph.graph.initializer) > onnx.checker.MAXIMUM_PROTOBUF:
        raise AristotelianError(
            f"One ONNX file holds 2 GB, and {model.config.title} takes more. Fit with a smaller backbone."
        )
    about = {"version": 1, "classes": model.classes.tolist(), "image_size": size, "method": model.head.method.name}
    about |= {"resize": model.config.resize, "resize_rule": resize_rule(size, model.config.resize)}
    about |= {"ranges": model.config.ranges, "decoding": model.config.version}
    about |= {"calibrated": model.calibrated, "abstains": model.abstains}
    onnx.helper.set_model_props(graph, {name: json.dumps(value) for name, value in about.items()})
    content = graph.SerializeToString()
    theirs, *_ = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"]).run(None, {INPUT: pixels})
    if not (gap := np.abs(theirs - ours).max()) <= _TOLERANCE:
        raise AristotelianError(
            f"ONNX Runtime's probabilities differ from ours by {gap:.3f}, so {path} was not written."
        )
    with atomic(path) as scratch:
        scratch.write_bytes(content)

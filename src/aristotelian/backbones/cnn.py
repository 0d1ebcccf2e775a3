"""timm's VGGs and ResNets."""

import json
from pathlib import Path
from typing import Any

import timm
from timm.models import load_state_dict
from torch import Tensor, nn

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.network import Network


class ConvolutionalNetwork(Network):
    def pool(self, activations: Tensor) -> dict[str, Tensor]:
        return {"mean": activations.float().mean(dim=(2, 3))}


def build(spec: BackboneSpec, tensors: Path | None) -> Network:
    model: Any = timm.create_model(spec.checkpoint.removeprefix("timm/"), pretrained=False, num_classes=0)
    settings = model.pretrained_cfg
    if tensors:
        settings = json.loads(tensors.with_name("config.json").read_bytes())["pretrained_cfg"]
        head = f"{model.pretrained_cfg['classifier']}."
        state = load_state_dict(str(tensors), weights_only=True)
        model.load_state_dict({name: tensor for name, tensor in state.items() if not name.startswith(head)})
    steps = _vgg_steps(model) if spec.family == "vgg" else _resnet_steps(model)
    return ConvolutionalNetwork(steps, settings["mean"], settings["std"])


def _vgg_steps(model: Any) -> list[nn.Module]:
    """Each convolution with its ReLU, and with the max-pool before it if there is one."""
    ends = [position + 1 for position, module in enumerate(model.features) if isinstance(module, nn.ReLU)]
    return [model.features[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _resnet_steps(model: Any) -> list[nn.Module]:
    stem = nn.Sequential(model.conv1, model.bn1, model.act1, model.maxpool)
    return [stem, *model.layer1, *model.layer2, *model.layer3, *model.layer4]

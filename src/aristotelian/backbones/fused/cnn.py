"""timm's VGGs and ResNets."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import timm
from timm.models import load_state_dict
from torch import Tensor, nn

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.fused.kernels import Convolution
from aristotelian.backbones.hub.from_timm import blocks_of
from aristotelian.backbones.hub.hooked import HookedNetwork
from aristotelian.backbones.hub.normalisation import Normalisation
from aristotelian.backbones.network import Network, Pooled, moments
from aristotelian.backbones.notices import warn_plain_path
from aristotelian.errors import first_line


class ConvolutionalNetwork(Network):
    def pool(self, activations: Tensor, sd: bool = False) -> Pooled:
        return moments(activations, (2, 3), sd)


class _Residual(nn.Module):
    """timm's basic or bottleneck block."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        numbers = (1, 2, 3) if hasattr(block, "conv3") else (1, 2)
        *body, self.last = (Convolution(getattr(block, f"conv{n}"), getattr(block, f"bn{n}")) for n in numbers)
        self.body = nn.Sequential(*body)
        self.shortcut = Convolution(down[0], down[1], relu=False) if (down := block.downsample) else nn.Identity()

    def forward(self, activations: Tensor) -> Tensor:
        return self.last(self.body(activations), self.shortcut(activations))


def build(spec: BackboneSpec, tensors: Path | None, image_size: int) -> Network:
    model: Any = timm.create_model(spec.checkpoint.removeprefix("timm/"), pretrained=False, num_classes=0)
    settings = model.pretrained_cfg
    if tensors:
        settings = json.loads(tensors.with_name("config.json").read_bytes())["pretrained_cfg"]
        head = f"{model.pretrained_cfg['classifier']}."
        state = load_state_dict(str(tensors), weights_only=True)
        model.load_state_dict({name: tensor for name, tensor in state.items() if not name.startswith(head)})
    try:
        steps = _vgg_steps(model) if spec.family == "vgg" else _resnet_steps(model)
    except (AttributeError, TypeError, IndexError) as error:
        warn_plain_path("timm", first_line(error))
        return _hooked(model, spec.family, (settings["mean"], settings["std"]), image_size)
    return ConvolutionalNetwork(steps, settings["mean"], settings["std"])


def _hooked(model: Any, family: str, normalisation: Normalisation, image_size: int) -> Network:
    """Wrap timm's own forward pass, with hooks where our steps would end."""
    if family == "vgg":
        convolutions = [module for module in pairwise(model.modules()) if isinstance(module[0], nn.Conv2d)]
        # The head's two fully connected layers are convolutions too, and the only ones that are not 3 by 3.
        ends = [after for convolution, after in convolutions if convolution.kernel_size == (3, 3)]
    else:
        ends = [next(module for module in model.modules() if isinstance(module, nn.MaxPool2d)), *blocks_of(model)]
    network = HookedNetwork(model, model.forward_features, ends, lambda _: 0, normalisation)
    network.survey(image_size)
    return network


def _vgg_steps(model: Any) -> list[nn.Module]:
    """List each convolution with its ReLU, and with the max-pool before it if there is one."""
    return [
        nn.Sequential(before, Convolution(module)) if isinstance(before, nn.MaxPool2d) else Convolution(module)
        for before, module in pairwise([None, *model.features])
        if isinstance(module, nn.Conv2d)
    ]


def _resnet_steps(model: Any) -> list[nn.Module]:
    stem = nn.Sequential(Convolution(model.conv1, model.bn1), model.maxpool)
    return [stem, *map(_Residual, [*model.layer1, *model.layer2, *model.layer3, *model.layer4])]

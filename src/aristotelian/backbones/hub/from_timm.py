"""Load a timm model that is not in the catalogue, from anyone's repository."""

import re
from pathlib import Path
from typing import Any

import timm
from timm.layers import SwiGLUPacked
from timm.models import load_state_dict
from torch import nn

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.hub.hooked import HookedNetwork, Normalisation
from aristotelian.backbones.hub.layouts import read_config, unsupported

# Where timm keeps blocks: `blocks.3`, `stages.1.blocks.0`, `blocks.2.1`, `layer4.1`.
_BLOCK = re.compile(r"(.*\.)?(blocks|layer\d+)(\.\d+)+")

# Some repositories leave out of config.json arguments that their users must pass to timm. Names are in lower case.
_SWIGLU = {"mlp_layer": SwiGLUPacked, "act_layer": nn.SiLU}
_UNI2 = {"patch_size": 14, "depth": 24, "num_heads": 24, "embed_dim": 1536, "mlp_ratio": 2.66667 * 2, "reg_tokens": 8}
_EXTRA_ARGUMENTS: dict[str, dict[str, Any]] = {
    "bioptimus/h0-mini": _SWIGLU,
    "mahmoodlab/uni2-h": _SWIGLU | _UNI2 | {"no_embed_class": True, "num_classes": 0},
    "paige-ai/virchow": _SWIGLU,
    "paige-ai/virchow2": _SWIGLU,
}


def load(spec: BackboneSpec, tensors: Path | None, image_size: int) -> HookedNetwork:
    name = spec.checkpoint.removeprefix("timm/")
    settings = read_config(tensors.with_name("config.json")) if tensors else {}
    check_known(spec, architecture := str(settings.get("architecture", name)))
    arguments = dict(_EXTRA_ARGUMENTS.get(spec.checkpoint.lower(), {}))
    if has_fixed_size(architecture):
        arguments["img_size"] = image_size
    if tensors:
        if architecture.startswith("vit_") and "blocks.0.ls1.gamma" in load_state_dict(str(tensors), weights_only=True):
            # The weights have LayerScale, which UNI's config does not ask for. They replace this initial value.
            arguments["init_values"] = 1.0
        if (classes := ((settings.get("model_args") or {}) | arguments).get("num_classes")) is not None:
            # Where the two numbers of classes differ, timm would leave any missing tensor at its random value.
            arguments["pretrained_cfg_overlay"] = {"num_classes": classes}
    source = f"local-dir:{tensors.parent}" if tensors else name
    model: Any = timm.create_model(source, pretrained=bool(tensors), **arguments)
    return hooked(model, (model.pretrained_cfg["mean"], model.pretrained_cfg["std"]))


def check_known(spec: BackboneSpec, architecture: str) -> None:
    if not timm.is_model(architecture):
        raise unsupported(spec, f"timm {timm.__version__} has no model {architecture}")


def has_fixed_size(architecture: str) -> bool:
    """Say whether timm builds this model for one size of image, as it does a ViT and not a CNN."""
    known = timm.get_pretrained_cfg(architecture)
    return bool(known and known.fixed_input_size)


def blocks_of(model: nn.Module) -> list[nn.Module]:
    """List a timm model's outermost blocks, in depth order."""
    blocks: dict[str, nn.Module] = {}
    for place, module in model.named_modules():
        inner = any(place.startswith(f"{outer}.") for outer in blocks)
        if _BLOCK.fullmatch(place) and not isinstance(module, nn.Sequential | nn.ModuleList) and not inner:
            blocks[place] = module
    return list(blocks.values())


def hooked(model: Any, normalisation: Normalisation) -> HookedNetwork:
    prefix = getattr(model, "num_prefix_tokens", 0)
    return HookedNetwork(model, model.forward_features, blocks_of(model), lambda _: prefix, normalisation)

"""Load a timm model that is not in the catalogue, from anyone's repository."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import timm
from timm.layers import SwiGLUPacked
from timm.models import load_state_dict
from torch import nn
from torch.nn.modules.module import register_module_module_registration_hook

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.hub.hooked import HookedNetwork
from aristotelian.backbones.hub.layouts import read_config, unsupported
from aristotelian.backbones.hub.normalisation import Normalisation
from aristotelian.backbones.hub.tensors import check_complete
from aristotelian.backbones.hub.timm_config import clip_checkpoint

# Where timm keeps blocks: `blocks.3`, `stages.1.blocks.0`, `blocks.2.1`, `layer4.1`.
_BLOCK = re.compile(r"(.*\.)?(blocks|layer\d+)(\.\d+)+")
# Tensors that lie beyond our last layer.
_NOT_RUN = re.compile(r"(\w*head\w*|attn_pool|fc_norm|fc\d*|classifier|classif|last_linear|pre_logits|AuxLogits)\..*")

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
    if (
        tensors
        and architecture.startswith("vit_")
        and "blocks.0.ls1.gamma" in load_state_dict(str(tensors), weights_only=True)
    ):
        # The weights have LayerScale, which UNI's config does not ask for. They replace this initial value.
        arguments["init_values"] = 1.0
    if needs_quick_gelu(settings) and not spec.as_version_1:
        arguments["act_layer"] = "quick_gelu"
    source = f"local-dir:{tensors.parent}" if tensors else name
    with _mismatches() as (missing, unused):
        model: Any = timm.create_model(source, pretrained=bool(tensors), **arguments)
    check_complete(missing, () if spec.as_version_1 else unused, _NOT_RUN)
    return hooked(model, (model.pretrained_cfg["mean"], model.pretrained_cfg["std"]))


def needs_quick_gelu(settings: dict[str, Any]) -> bool:
    """Say whether the weights were trained with QuickGELU. timm says so only by listing them under a second name."""
    name = clip_checkpoint(settings)
    return bool(name and name.replace("_clip_", "_clip_quickgelu_") in timm.list_pretrained("*_quickgelu_*"))


@contextmanager
def _mismatches() -> Iterator[tuple[set[str], set[str]]]:
    """Collect the tensors that are missing and unused as a model is built. For many, timm would only log them."""
    missing, unused = set[str](), set[str]()

    def note(_: nn.Module, keys: Any) -> None:
        missing.update(keys.missing_keys)
        unused.update(keys.unexpected_keys)

    def watch(module: nn.Module, *_: object) -> None:
        hooks.enter_context(module.register_load_state_dict_post_hook(note))

    with ExitStack() as hooks, register_module_module_registration_hook(watch):
        yield missing, unused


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

"""Load the image tower of an OpenCLIP checkpoint as a timm model, so that OpenCLIP itself is not needed."""

from functools import partial
from pathlib import Path
from typing import Any

import timm
from timm.data import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD
from timm.models import load_state_dict
from timm.models.vision_transformer import VisionTransformer, checkpoint_filter_fn
from torch import Tensor, nn

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.hub.from_timm import check_known, has_fixed_size, hooked
from aristotelian.backbones.hub.hooked import HookedNetwork
from aristotelian.backbones.hub.layouts import OPEN_CLIP, read_config, unsupported

# The settings of OpenCLIP's own ViT that we follow, with its defaults.
_DEFAULTS: dict[str, Any] = {
    "layers": 12,
    "width": 768,
    "head_width": 64,
    "mlp_ratio": 4.0,
    "patch_size": 16,
    "image_size": 224,
    "ls_init_value": None,
    "no_ln_pre": False,
    "act_kwargs": None,
    "norm_kwargs": None,
}
# These bear only on training, on what follows the last norm, or on values that the checkpoint holds anyway.
_IGNORED = ("patch_dropout", "pool_type", "final_ln_after_pool", "output_tokens", "pos_embed_type")
_IGNORED_PREFIXES = ("timm_", "attn_pooler_")
# Modules of a timm model that lie beyond our last layer.
_HEADS = ("head.", "attn_pool.", "fc_norm.", "fc.", "classifier.")


def load(spec: BackboneSpec, tensors: Path, image_size: int) -> HookedNetwork:
    config = read_config(tensors.with_name(OPEN_CLIP.configs[0]))
    settings = config.get("model_cfg") or {}
    if not isinstance(vision := settings.get("vision_cfg"), dict):
        raise unsupported(spec, f"its {OPEN_CLIP.configs[0]} describes no image tower")
    state = load_state_dict(str(tensors), weights_only=True)
    if architecture := vision.get("timm_model_name"):
        model = _timm_tower(spec, vision)
        state = {name.removeprefix("visual.trunk."): state[name] for name in state if name.startswith("visual.trunk.")}
    else:
        model = _own_tower(spec, vision, bool(settings.get("quick_gelu")))
        state = checkpoint_filter_fn({name.replace(".ls_", ".ls"): tensor for name, tensor in state.items()}, model)
    _load_body(model, state)
    if (not architecture or has_fixed_size(architecture)) and hasattr(model, "set_input_size"):
        model.set_input_size(img_size=(image_size, image_size))
    pixels = config.get("preprocess_cfg") or {}
    return hooked(model, (pixels.get("mean") or OPENAI_CLIP_MEAN, pixels.get("std") or OPENAI_CLIP_STD))


def _timm_tower(spec: BackboneSpec, vision: dict[str, Any]) -> Any:
    check_known(spec, vision["timm_model_name"])
    if vision.get("timm_model_kwargs"):
        raise unsupported(spec, "its image tower sets timm_model_kwargs, which we do not support")
    pool = vision.get("timm_pool", "avg")
    # With no head of its own, OpenCLIP has timm pool, and that decides whether a ViT's last norm precedes the pooling.
    own_head = vision.get("timm_proj", "linear") in ("linear", "mlp") or pool in ("abs_attn", "rot_attn")
    return timm.create_model(vision["timm_model_name"], num_classes=0, **({} if own_head else {"global_pool": pool}))


def _own_tower(spec: BackboneSpec, vision: dict[str, Any], quick_gelu: bool) -> Any:
    for name, value in vision.items():
        if value and name not in (*_DEFAULTS, *_IGNORED) and not name.startswith(_IGNORED_PREFIXES):
            raise unsupported(spec, f"its image tower sets {name}, which we do not support")
    vision = _DEFAULTS | vision
    if not isinstance(vision["layers"], int):
        raise unsupported(spec, "its image tower is CLIP's modified ResNet")
    activation: Any = "quick_gelu" if quick_gelu else partial(nn.GELU, **(vision["act_kwargs"] or {}))
    norm: Any = partial(nn.LayerNorm, **(vision["norm_kwargs"] or {}))
    model = VisionTransformer(
        img_size=vision["image_size"],
        patch_size=vision["patch_size"],
        num_classes=0,
        embed_dim=vision["width"],
        depth=vision["layers"],
        num_heads=vision["width"] // vision["head_width"],
        mlp_ratio=vision["mlp_ratio"],
        init_values=None if vision["ls_init_value"] is None else 1.0,
        pre_norm=True,
        act_layer=activation,
        norm_layer=norm,
        weight_init="skip",
    )
    if vision["no_ln_pre"]:
        model.norm_pre = nn.Identity()
    return model


def _load_body(model: nn.Module, state: dict[str, Tensor]) -> None:
    """Load `state`, which must match the model in everything but its head."""
    body = {name: tensor for name, tensor in state.items() if not name.startswith(_HEADS)}
    heads = {name: tensor for name, tensor in model.state_dict().items() if name.startswith(_HEADS)}
    model.load_state_dict(body | heads)

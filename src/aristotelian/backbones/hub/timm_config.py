"""What the config.json of a timm checkpoint says about its network. It needs no import of timm."""

import re
from typing import Any

from aristotelian.backbones.catalog import HEAD_WIDTH, BackboneSpec
from aristotelian.errors import AristotelianError

# The arguments of a timm model that change nothing up to its last layer, or that change the shapes of its tensors.
_HARMLESS = re.compile(r"num_classes|global_pool|in_chans|(dynamic_)?img_size|depth|embed_dim|\w*drop\w*|\w*init\w*")
# timm's ViTs that differ only in depth and width.
_PLAIN_VIT = re.compile(r"(vit|deit)_(tiny|small|base|large)_patch16_224(_in21k)?")
# The sizes of CLIP's projections, which timm keeps as the head, and that of no head.
_CLIP_HEADS = (0, 512, 768, 1024, 1280)


def clip_checkpoint(settings: dict[str, Any]) -> str | None:
    """Give timm's name for the CLIP image tower that a config describes, such as vit_base_patch16_clip_224.openai.

    A model that was fine-tuned from one keeps its tag, but has another head, and was trained as its config states.
    """
    tag = (settings.get("pretrained_cfg") or settings).get("tag")
    architecture, _, own_tag = str(settings.get("architecture")).partition(".")
    as_published = settings.get("num_classes", 0) in _CLIP_HEADS and "act_layer" not in (
        settings.get("model_args") or {}
    )
    return f"{architecture}.{tag or own_tag}" if "_clip_" in architecture and as_published else None


def check_built_in(spec: BackboneSpec, settings: dict[str, Any]) -> None:
    """Refuse a folder of timm weights whose config changes the network, since our fused one is always the stock one."""
    stock = spec.checkpoint.removeprefix("timm/").partition(".")[0]
    architecture = str(settings.get("architecture", stock)).partition(".")[0]
    arguments = settings.get("model_args") or {}
    changes = [f"sets {name}" for name in arguments if not _HARMLESS.fullmatch(name)]
    if arguments.get("num_heads") == max(1, spec.width // HEAD_WIDTH):
        changes.remove("sets num_heads")
    if architecture != stock and not (spec.patch and _PLAIN_VIT.fullmatch(architecture)):
        changes.insert(0, f"is that of a {architecture}")
    if changes:
        raise AristotelianError(
            f"The weights in {spec.weights} are not those of a plain {stock}: their config.json {changes[0]}. Name the "
            f"backbone timm/{architecture}, which is built from that file."
        )

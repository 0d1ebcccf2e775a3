"""timm's plain ViTs."""

import json
from pathlib import Path
from typing import Any

import timm
import torch
from timm.layers import resample_abs_pos_embed
from timm.models import load_state_dict
from torch import nn

from aristotelian.backbones.catalog import HEAD_WIDTH, BackboneSpec
from aristotelian.backbones.devices.choice import is_out_of_memory
from aristotelian.backbones.fused.vit import (
    LIBRARY_CHANGES,
    Block,
    Embedding,
    TransformerNetwork,
    check_fused,
    scaled,
)
from aristotelian.backbones.network import Network
from aristotelian.backbones.notices import warn_plain_path
from aristotelian.errors import first_line


def build(spec: BackboneSpec, tensors: Path | None, image_size: int) -> Network:
    assert spec.patch
    shape: dict[str, Any] = {"depth": spec.depth, "embed_dim": spec.width}
    shape["num_heads"] = max(1, spec.width // HEAD_WIDTH)
    # Weights that a checkpoint is about to replace need no memory and no random values.
    with torch.device("meta" if tensors else "cpu"):
        model: Any = timm.create_model(spec.checkpoint.removeprefix("timm/"), num_classes=0, **shape)
    settings = model.pretrained_cfg
    if tensors:
        settings = json.loads(tensors.with_name("config.json").read_bytes())["pretrained_cfg"]
        state = load_state_dict(str(tensors), weights_only=True)
        body = {name: tensor.float() for name, tensor in state.items() if not name.startswith("head.")}
        model.load_state_dict(body, assign=True)
    positions = resample_abs_pos_embed(model.pos_embed, [image_size // spec.patch] * 2)
    try:
        check_fused(_fused(model.blocks[0]), model.blocks[0])
        first, *rest = map(_fused, model.blocks)
    except LIBRARY_CHANGES as error:
        if is_out_of_memory(error):
            raise
        warn_plain_path("timm", first_line(error))
        first, *rest = model.blocks
    steps = [nn.Sequential(Embedding(model.patch_embed.proj, positions, model.cls_token), first), *rest, model.norm]
    return TransformerNetwork(steps, settings["mean"], settings["std"])


def _fused(block: Any) -> Block:
    attention, mlp = block.attn, block.mlp
    scales = torch.tensor([attention.scale, 1, 1]).repeat_interleave(attention.qkv.in_features)
    split, merge = scaled(attention.qkv, scales), scaled(attention.proj)
    return Block(attention.num_heads, (block.norm1, block.norm2), split, merge, mlp.fc1, scaled(mlp.fc2))

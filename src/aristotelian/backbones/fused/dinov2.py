"""DINOv2 at its pinned revisions, read straight from its files, because transformers takes seconds to import."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.fused.kernels import Dense
from aristotelian.backbones.fused.vit import Block, Embedding, TransformerNetwork, joined_projections, scaled
from aristotelian.backbones.hub.layouts import read_config
from aristotelian.backbones.network import Network


def build(spec: BackboneSpec, tensors: Path, image_size: int) -> Network:
    state, config = load_file(tensors), read_config(tensors.with_name("config.json"))
    heads = config["num_attention_heads"]

    def take(name: str) -> dict[str, Tensor]:
        return {part: state.pop(f"{name}.{part}") for part in ("weight", "bias")}

    def dense(name: str) -> Dense:
        return Dense(state.pop(f"{name}.weight"), state.pop(f"{name}.bias"))

    def norm(name: str) -> nn.LayerNorm:
        module = nn.LayerNorm(spec.width, config["layer_norm_eps"])
        module.load_state_dict(take(name))
        return module

    def block(name: str) -> Block:
        query, key, value = (dense(f"{name}.attention.attention.{part}") for part in ("query", "key", "value"))
        split = joined_projections(query, key, value, (spec.width // heads) ** -0.5)
        merge = scaled(dense(f"{name}.attention.output.dense"), state[f"{name}.layer_scale1.lambda1"])
        narrow = scaled(dense(f"{name}.mlp.fc2"), state[f"{name}.layer_scale2.lambda1"])
        norms = [norm(f"{name}.norm1"), norm(f"{name}.norm2")]
        return Block(heads, norms, split, merge, dense(f"{name}.mlp.fc1"), narrow)

    patch = config["patch_size"]
    projection = nn.Conv2d(3, spec.width, patch, patch)
    projection.load_state_dict(take("embeddings.patch_embeddings.projection"))
    positions = _resampled(state["embeddings.position_embeddings"], image_size // patch)
    embedding = Embedding(projection, positions, state["embeddings.cls_token"])
    first, *rest = (block(f"encoder.layer.{position}") for position in range(spec.depth))
    pixels = read_config(tensors.with_name("preprocessor_config.json"))
    steps = [nn.Sequential(embedding, first), *rest, norm("layernorm")]
    return TransformerNetwork(steps, pixels["image_mean"], pixels["image_std"])


def _resampled(positions: Tensor, side: int) -> Tensor:
    """Bring the (1, 1 + T, Z) position embeddings to a grid of `side` by `side` patches."""
    cls, patches = positions[:, :1], positions[:, 1:]
    grid = patches.unflatten(1, (round(patches.shape[1] ** 0.5), -1)).permute(0, 3, 1, 2)
    return torch.cat([cls, functional.interpolate(grid, side, mode="bicubic").flatten(2).mT], 1)

"""transformers' ViT and DINOv2."""

from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import Dinov2Model, ViTModel
from transformers.image_utils import IMAGENET_STANDARD_MEAN, IMAGENET_STANDARD_STD

from aristotelian.backbones.catalog import HEAD_WIDTH, BackboneSpec
from aristotelian.backbones.devices.choice import is_out_of_memory
from aristotelian.backbones.fused.vit import (
    LIBRARY_CHANGES,
    Block,
    Embedding,
    TransformerNetwork,
    check_fused,
    joined_projections,
    scaled,
)
from aristotelian.backbones.hub.from_transformers import hooked, load_pretrained
from aristotelian.backbones.hub.layouts import read_config
from aristotelian.backbones.hub.normalisation import Normalisation
from aristotelian.backbones.network import Network
from aristotelian.backbones.notices import warn_plain_path
from aristotelian.errors import first_line

# family: (class, its arguments)
_FAMILIES: dict[str, tuple[Any, dict[str, bool]]] = {
    "vit": (ViTModel, {"add_pooling_layer": False}),
    "dinov2": (Dinov2Model, {}),
}


def _embedding(embeddings: Any, image_size: int) -> Embedding:
    projection = embeddings.patch_embeddings.projection
    tokens = torch.empty(1, (image_size // projection.stride[0]) ** 2 + 1, projection.out_channels)
    return Embedding(
        projection, embeddings.interpolate_pos_encoding(tokens, image_size, image_size), embeddings.cls_token
    )


def _fused(block: Any, heads: int) -> Block:
    """Rebuild a ViT's or DINOv2's block, with each of its scales folded into a weight."""
    # Their names differ between releases of transformers, and their order does not.
    query, key, value, output, widen, narrow = (each for each in block.modules() if isinstance(each, nn.Linear))
    norms = [module for module in block.children() if isinstance(module, nn.LayerNorm)]
    split = joined_projections(query, key, value, (query.out_features // heads) ** -0.5)
    scales = [module.lambda1 for module in block.children() if hasattr(module, "lambda1")] or [1.0, 1.0]
    return Block(heads, norms, split, scaled(output, scales[0]), widen, scaled(narrow, scales[1]))


def build(spec: BackboneSpec, tensors: Path | None, image_size: int) -> Network:
    model, normalisation = _load(spec, tensors)
    try:
        return TransformerNetwork(_steps(model, image_size), *normalisation)
    except LIBRARY_CHANGES as error:
        if is_out_of_memory(error):
            raise
        reason = first_line(error)
    network = hooked(model, normalisation, image_size)
    network.survey(image_size)
    warn_plain_path("transformers", reason)
    return network


def _steps(model: Any, image_size: int) -> list[nn.Module]:
    """Build our own steps from the model's weights. If this raises, the model is still whole."""
    embedding, norm, heads = _embedding(model.embeddings, image_size), model.layernorm, model.config.num_attention_heads
    blocks = next(module for module in model.modules() if isinstance(module, nn.ModuleList))
    # Any other kind of block runs as the library wrote it.
    if model.config.hidden_act == "gelu" and not getattr(model.config, "use_swiglu_ffn", False):
        check_fused(_fused(blocks[0], heads), blocks[0])
        for position in range(len(blocks)):
            blocks[position] = _fused(blocks[position], heads)  # In place, so that the weights are not held twice.
    first, *rest = blocks
    return [nn.Sequential(embedding, first), *rest, norm]


def _load(spec: BackboneSpec, tensors: Path | None) -> tuple[Any, Normalisation]:
    model_class, options = _FAMILIES[spec.family]
    if tensors:
        # A near relative, such as DINOv2 with registers, would load without its extra tensors and give wrong features.
        if (kind := read_config(tensors.with_name("config.json")).get("model_type")) != spec.family:
            raise ValueError(f"they are those of a {kind} model, not of a {spec.family}")
        model, normalisation = load_pretrained(spec, model_class, tensors, **options)
    else:
        config = model_class.config_class(
            num_hidden_layers=spec.depth,
            hidden_size=spec.width,
            intermediate_size=4 * spec.width,
            num_attention_heads=max(1, spec.width // HEAD_WIDTH),
            patch_size=spec.patch,
        )
        model, normalisation = model_class(config, **options), (IMAGENET_STANDARD_MEAN, IMAGENET_STANDARD_STD)
    if (found := (model.config.hidden_size, model.config.patch_size)) != (spec.width, spec.patch):
        raise ValueError(f"their width and patch size are {found}, not {(spec.width, spec.patch)}")
    return model, normalisation

"""transformers' ViT and DINOv2."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Dinov2Model, ViTModel, logging
from transformers.image_utils import IMAGENET_STANDARD_MEAN, IMAGENET_STANDARD_STD

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.kernels import Dense, attend
from aristotelian.backbones.network import Network, Pooled

_HEAD_WIDTH = 64

# family: (class, its arguments)
_FAMILIES: dict[str, tuple[Any, dict[str, bool]]] = {
    "vit": (ViTModel, {"add_pooling_layer": False}),
    "dinov2": (Dinov2Model, {}),
}


class TransformerNetwork(Network):
    def pool(self, activations: Tensor) -> Pooled:
        # A copy, or the slice would keep every token of every layer alive.
        return {"mean": activations[:, 1:].mean(dim=1), "cls": activations[:, 0].clone()}

    def compile_blocks(self) -> None:
        torch._dynamo.config.suppress_errors = True  # A compiler that lacks Python's headers costs only the speed.
        for module in self.modules():
            if isinstance(module, _Block):
                module.compile()


class _Embedding(nn.Module):
    """Patches to tokens, with the positions interpolated once."""

    offsets: Tensor

    def __init__(self, embeddings: Any, image_size: int) -> None:
        super().__init__()
        projection = embeddings.patch_embeddings.projection
        self.patch = projection.stride[0]
        self.projection = Dense(projection.weight.permute(0, 2, 3, 1).flatten(1), projection.bias)
        tokens = torch.empty(1, (image_size // self.patch) ** 2 + 1, projection.out_channels)
        offsets = embeddings.interpolate_pos_encoding(tokens, image_size, image_size).detach().clone()
        offsets[:, :1] += embeddings.cls_token.detach()
        self.register_buffer("offsets", offsets)

    def forward(self, pixels: Tensor) -> Tensor:
        grid = pixels.permute(0, 2, 3, 1).unflatten(2, (-1, self.patch)).unflatten(1, (-1, self.patch))
        patches = self.projection(grid.transpose(2, 3).flatten(3).flatten(1, 2))
        return functional.pad(patches, (0, 0, 1, 0)) + self.offsets


class _Block(nn.Module):
    """A ViT's or DINOv2's block, with one product for queries, keys and values, and each scale in its weights."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        attention, mlp = block.attention, block.mlp
        self.heads = attention.num_attention_heads
        self.norm1, self.norm2 = (module for module in block.children() if isinstance(module, nn.LayerNorm))
        parts = [_scaled(attention.q_proj, attention.scaling), _scaled(attention.k_proj), _scaled(attention.v_proj)]
        self.split = Dense(torch.cat([part.weight for part in parts]), torch.cat([part.bias for part in parts]))
        scales = [module.lambda1 for module in block.children() if hasattr(module, "lambda1")] or [1.0, 1.0]
        self.merge = _scaled(attention.o_proj, scales[0])
        self.mlp = nn.Sequential(Dense(mlp.fc1.weight, mlp.fc1.bias, gelu=True), _scaled(mlp.fc2, scales[1]))

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.merge(attend(self.split(self.norm1(tokens)), self.heads))
        return tokens.add_(self.mlp(self.norm2(tokens)))


def _scaled(linear: nn.Linear, scale: Tensor | float = 1.0) -> Dense:
    """`scale` is one number, or one for each output."""
    scale = torch.as_tensor(scale)
    return Dense(linear.weight * scale.unsqueeze(-1), None if linear.bias is None else linear.bias * scale)


def build(spec: BackboneSpec, tensors: Path | None, image_size: int) -> Network:
    model_class, options = _FAMILIES[spec.family]
    if tensors:
        # A near relative, such as DINOv2 with registers, would load without its extra tensors and give wrong features.
        if (kind := json.loads(tensors.with_name("config.json").read_bytes())["model_type"]) != spec.family:
            raise ValueError(f"they are those of a {kind} model, not of a {spec.family}")
        model, mean, std = load_pretrained(model_class, tensors.parent, **options)
    else:
        config = model_class.config_class(
            num_hidden_layers=spec.depth,
            hidden_size=spec.width,
            intermediate_size=4 * spec.width,
            num_attention_heads=max(1, spec.width // _HEAD_WIDTH),
            patch_size=spec.patch,
        )
        model, mean, std = model_class(config, **options), IMAGENET_STANDARD_MEAN, IMAGENET_STANDARD_STD
    if (found := (model.config.hidden_size, model.config.patch_size)) != (spec.width, spec.patch):
        raise ValueError(f"their width and patch size are {found}, not {(spec.width, spec.patch)}")
    blocks = next(module for module in model.modules() if isinstance(module, nn.ModuleList))
    # Any other kind of block runs as the library wrote it.
    usual = model.config.hidden_act == "gelu" and hasattr(blocks[0].mlp, "fc1")
    first, *rest = [_Block(blocks.pop(0)) for _ in range(len(blocks))] if usual else blocks
    steps = [nn.Sequential(_Embedding(model.embeddings, image_size), first), *rest, model.layernorm]
    return TransformerNetwork(steps, mean, std)


def load_pretrained(model_class: Any, folder: Path, **options: bool) -> tuple[Any, list[float], list[float]]:
    """The model, and the mean and SD that its pixels are normalised by."""
    with _quiet():
        model, report = model_class.from_pretrained(
            folder, dtype="float32", local_files_only=True, output_loading_info=True, **options
        )
    # transformers fills a missing tensor at random, with only a warning. A pooler lies beyond our last layer.
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler.")):
        raise ValueError(f"{len(missing)} tensors are missing, such as {missing[0]}")
    settings = json.loads((folder / "preprocessor_config.json").read_bytes())
    return model, settings["image_mean"], settings["image_std"]


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the loading bar, and the warning that the checkpoint's classifier head goes unused."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()

"""transformers' ViT and DINOv2."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from transformers import Dinov2Model, ViTModel, logging
from transformers.image_utils import IMAGENET_STANDARD_MEAN, IMAGENET_STANDARD_STD

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.network import Network

_HEAD_WIDTH = 64

# family: (class, its arguments, its embeddings' arguments)
_FAMILIES: dict[str, tuple[Any, dict[str, bool], dict[str, bool]]] = {
    "vit": (ViTModel, {"add_pooling_layer": False}, {"interpolate_pos_encoding": True}),
    "dinov2": (Dinov2Model, {}, {}),
}


class TransformerNetwork(Network):
    def pool(self, activations: Tensor) -> dict[str, Tensor]:
        # A copy, or the slice would keep every token of every layer alive.
        return {"mean": activations[:, 1:].float().mean(dim=1), "cls": activations[:, 0].float().clone()}


class _FirstBlock(nn.Module):
    def __init__(self, embeddings: nn.Module, options: dict[str, bool], block: nn.Module) -> None:
        super().__init__()
        self.embeddings, self.options, self.block = embeddings, options, block

    def forward(self, pixels: Tensor) -> Tensor:
        return self.block(self.embeddings(pixels.contiguous(), **self.options))


def build(spec: BackboneSpec, tensors: Path | None) -> Network:
    model_class, options, embedding_options = _FAMILIES[spec.family]
    if tensors:
        # A near relative, such as DINOv2 with registers, would load without its extra tensors and give wrong features.
        if (kind := json.loads(tensors.with_name("config.json").read_bytes())["model_type"]) != spec.family:
            raise ValueError(f"they are those of a {kind} model, not of a {spec.family}")
        with _quiet():
            model, report = model_class.from_pretrained(
                tensors.parent, dtype="float32", local_files_only=True, output_loading_info=True, **options
            )
        # transformers fills a missing tensor at random, with only a warning.
        if missing := sorted(report["missing_keys"]):
            raise ValueError(f"{len(missing)} tensors are missing, such as {missing[0]}")
        settings = json.loads(tensors.with_name("preprocessor_config.json").read_bytes())
        mean, std = settings["image_mean"], settings["image_std"]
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
    first, *rest = next(module for module in model.modules() if isinstance(module, nn.ModuleList))
    steps = [_FirstBlock(model.embeddings, embedding_options, first), *rest, model.layernorm]
    return TransformerNetwork(steps, mean, std)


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

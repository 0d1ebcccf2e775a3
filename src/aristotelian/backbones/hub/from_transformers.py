"""Load a model that transformers knows: a plain ViT, or the image tower of a CLIP or a SigLIP."""

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import safe_open
from torch import Tensor, nn
from transformers import CONFIG_MAPPING, AutoModel, logging

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.hub.hooked import HookedNetwork
from aristotelian.backbones.hub.layouts import (
    IMAGE_TOWERS,
    PREPROCESSOR,
    find_processor,
    finder,
    read_config,
    unsupported,
)
from aristotelian.backbones.hub.normalisation import Normalisation, normalisation_of
from aristotelian.backbones.hub.tensors import check_complete

# Tensors that lie beyond our last layer, serve only in pretraining, or hold nothing that was learned.
_NOT_RUN = re.compile(r"(pooler|head|classifier)\..*|.*\.(mask_token|position_ids|relative_position_index)")
_TEXT_TOWER = {"text_model.embeddings.token_embedding.weight"}


def load(spec: BackboneSpec, tensors: Path, image_size: int) -> HookedNetwork:
    kind = read_config(tensors.with_name("config.json")).get("model_type")
    if kind not in CONFIG_MAPPING:
        raise unsupported(spec, "its config.json is not that of a plain ViT that transformers knows")
    model_class = getattr(transformers, IMAGE_TOWERS[kind]) if kind in IMAGE_TOWERS else AutoModel
    model, normalisation = load_pretrained(spec, model_class, tensors, trust_remote_code=False)
    # Some were trained at a size that leaves a margin, as SigLIP's So400m was at 384 px with patches of 14.
    if image_size % (patch := model.config.patch_size) and image_size != getattr(model.config, "image_size", None):
        raise unsupported(spec, f"image_size {image_size} is not a multiple of its patch size, {patch}")
    network = hooked(model, normalisation, image_size, clip=kind == "clip")
    if kind in IMAGE_TOWERS and (names := _names_in(tensors)) & _TEXT_TOWER and not spec.as_version_1:
        if "visual_projection.weight" in names:
            network.project = _ProjectedClsToken(_read_tensor(tensors, "visual_projection.weight"))
        elif "vision_model.head.probe" in names:
            # The model would otherwise run its head a second time.
            network.project, model.use_head = model.head, False
    return network


class _ProjectedClsToken(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight.float())

    def forward(self, tokens: Tensor) -> Tensor:
        return tokens[:, 0] @ self.weight.T


def hooked(model: Any, normalisation: Normalisation, image_size: int, clip: bool = False) -> HookedNetwork:
    depth, patches = model.config.num_hidden_layers, (image_size // model.config.patch_size) ** 2
    lists = (module for module in model.modules() if isinstance(module, nn.ModuleList) and len(module) == depth)
    resizable = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
    options = {"interpolate_pos_encoding": True} if resizable else {}

    def features(pixels: Tensor) -> Tensor:
        tokens = model(pixel_values=pixels, **options).last_hidden_state
        # transformers applies CLIP's last norm to the CLS token alone. OpenCLIP and timm apply it to every token.
        return model.post_layernorm(tokens) if clip else tokens

    cls_name = "class_embedding" if clip else "cls_token"
    return HookedNetwork(model, features, list(next(lists, ())), lambda count: count - patches, normalisation, cls_name)


def load_pretrained(spec: BackboneSpec, model_class: Any, tensors: Path, **options: bool) -> tuple[Any, Normalisation]:
    """Load the model, and the mean and SD that its pixels are normalised by."""
    folder = tensors.parent
    with quiet():
        model, report = model_class.from_pretrained(
            folder, dtype="float32", local_files_only=True, weights_only=True, output_loading_info=True, **options
        )
    if spec.as_version_1:
        settings = read_config(folder / PREPROCESSOR)
        return model, (settings["image_mean"], settings["image_std"])
    unused = report["unexpected_keys"]
    # A model with a head or a text tower keeps the part that we run under a prefix, which the report may leave out.
    stored, prefixes = _names_in(tensors) if unused else set(), (f"{model.base_model_prefix}.", "vision_model.")
    if prefix := next((each for each in prefixes if any(name.startswith(each) for name in stored)), None):
        unused = [name.removeprefix(prefix) for name in unused if name.startswith(prefix) or prefix + name in stored]
    check_complete(report["missing_keys"], unused, _NOT_RUN)
    return model, normalisation_of(find_processor(finder(folder))[1])


def _names_in(tensors: Path) -> set[str]:
    if tensors.suffix != ".safetensors":
        return set(torch.load(tensors, map_location="meta", weights_only=True))
    with safe_open(tensors, "pt") as file:
        return set(file.keys())


def _read_tensor(tensors: Path, name: str) -> Tensor:
    if tensors.suffix != ".safetensors":
        return torch.load(tensors, map_location="cpu", weights_only=True)[name]
    with safe_open(tensors, "pt") as file:
        return file.get_tensor(name)


@contextmanager
def quiet() -> Iterator[None]:
    """Hide the loading bar, and the warning that the checkpoint's classifier head or text tower goes unused."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()

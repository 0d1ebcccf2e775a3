"""Load a model that transformers knows: a plain ViT, or the image tower of a CLIP or a SigLIP."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from torch import Tensor, nn
from transformers import CONFIG_MAPPING, AutoModel, logging

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.hub.hooked import HookedNetwork, Normalisation
from aristotelian.backbones.hub.layouts import IMAGE_TOWERS, read_config, unsupported


def load(spec: BackboneSpec, tensors: Path, image_size: int) -> HookedNetwork:
    kind = read_config(tensors.with_name("config.json")).get("model_type")
    if kind not in CONFIG_MAPPING:
        raise unsupported(spec, "its config.json is not that of a plain ViT that transformers knows")
    model_class = getattr(transformers, IMAGE_TOWERS[kind]) if kind in IMAGE_TOWERS else AutoModel
    model, normalisation = load_pretrained(model_class, tensors.parent, trust_remote_code=False)
    if image_size % (patch := model.config.patch_size):
        raise unsupported(spec, f"image_size {image_size} is not a multiple of its patch size, {patch}")
    return hooked(model, normalisation, image_size, clip=kind == "clip")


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


def load_pretrained(model_class: Any, folder: Path, **options: bool) -> tuple[Any, Normalisation]:
    """Load the model, and the mean and SD that its pixels are normalised by."""
    with _quiet():
        model, report = model_class.from_pretrained(
            folder, dtype="float32", local_files_only=True, weights_only=True, output_loading_info=True, **options
        )
    # transformers fills a missing tensor at random, with only a warning. A pooler lies beyond our last layer.
    if missing := sorted(name for name in report["missing_keys"] if not name.startswith("pooler.")):
        raise ValueError(f"{len(missing)} tensors are missing, such as {missing[0]}")
    settings = read_config(folder / "preprocessor_config.json")
    if not {"image_mean", "image_std"} <= settings.keys():
        raise ValueError("preprocessor_config.json lacks image_mean or image_std")
    return model, (settings["image_mean"], settings["image_std"])


@contextmanager
def _quiet() -> Iterator[None]:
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

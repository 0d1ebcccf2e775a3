"""Which library a repository was saved by, and which of its files we read."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from aristotelian.backbones.catalog import BackboneSpec, HubSpec
from aristotelian.errors import AristotelianError, first_line


class Layout(NamedTuple):
    """The files of a repository that we read: all of `configs`, and the first of `tensors` that it has."""

    configs: tuple[str, ...]
    tensors: tuple[str, ...]


# A .bin file is a pickle. It is always opened with torch's `weights_only`, which runs no code.
TIMM = Layout(("config.json",), ("model.safetensors", "pytorch_model.bin"))
TRANSFORMERS = Layout(("config.json", "preprocessor_config.json"), TIMM.tensors)
OPEN_CLIP = Layout(("open_clip_config.json",), ("open_clip_model.safetensors", "open_clip_pytorch_model.bin"))

# The class in transformers that is the image tower of each type of image-and-text model.
IMAGE_TOWERS = {"clip": "CLIPVisionModel", "siglip": "SiglipVisionModel"}

# transformers takes such a setting for a repository of compiled kernels, which it would download and run.
_HUB_KERNEL = re.compile(r'_implementation\w*": (\{[^}]*)?"[^"]*/')


def usual_layout(spec: BackboneSpec) -> Layout:
    """Give the layout that the repository's name suggests. For a built-in backbone it is certain."""
    return TIMM if spec.from_timm else TRANSFORMERS


def find_layout(spec: BackboneSpec, find: Callable[[str], Path | None]) -> Layout:
    """Choose the layout from the configs alone, so that an unusable model is refused before its weights are fetched.

    `find` gives the path of one of the repository's files, or None if it has no such file.
    """
    if not isinstance(spec, HubSpec):
        return usual_layout(spec)
    config = find("config.json")
    settings = read_config(config) if config else {}
    if "architecture" in settings:
        return TIMM
    kind = str(settings.get("model_type"))
    plain_vit = isinstance(settings.get("patch_size"), int) and settings.get("num_hidden_layers")
    if plain_vit or (kind in IMAGE_TOWERS and "auto_map" not in settings):
        if _HUB_KERNEL.search(json.dumps(settings)):
            raise unsupported(spec, "its config.json asks for code from the Hub, which we never run")
        return TRANSFORMERS
    if find(OPEN_CLIP.configs[0]):
        return OPEN_CLIP
    if not config:
        return usual_layout(spec)  # The caller then names the files that are missing.
    if "auto_map" in settings:
        raise unsupported(spec, "it needs code of its own, which we never run")
    raise unsupported(spec, f"its config.json is not that of a plain ViT (its model_type is {kind})")


def read_config(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
        if not isinstance(settings, dict):
            raise ValueError("it holds no JSON object")
    except (OSError, ValueError) as error:
        raise AristotelianError(
            f"{path} will not load ({first_line(error)}). Replace it with the file from the model's repository."
        ) from error
    return settings


def unsupported(spec: BackboneSpec, reason: str) -> AristotelianError:
    return AristotelianError(
        f"We cannot find the layers of {spec.checkpoint}: {reason}. Name a timm model that is built of blocks, "
        "such as a ConvNeXt, Swin or ViT, or a plain ViT, CLIP, SigLIP or OpenCLIP model on the Hub."
    )

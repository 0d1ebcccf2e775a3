"""Which library a repository was saved by, and which of its files we read."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from aristotelian.backbones.catalog import HUB, BackboneSpec, HubSpec
from aristotelian.backbones.hub.normalisation import UNFOLLOWED, normalisation_of
from aristotelian.backbones.hub.timm_config import check_built_in
from aristotelian.errors import AristotelianError, first_line

# It gives the path of one of a repository's files, or None if there is no such file.
Find = Callable[[str], Path | None]


class Layout(NamedTuple):
    """The files of a repository that we read: all of `configs`, and the first of `tensors` that it has."""

    configs: tuple[str, ...]
    tensors: tuple[str, ...]


PREPROCESSOR, _PROCESSOR = "preprocessor_config.json", "processor_config.json"
TOKENIZER = ("tokenizer.json", "tokenizer_config.json")

# A .bin file is a pickle. It is always opened with torch's `weights_only`, which runs no code.
TIMM = Layout(("config.json",), ("model.safetensors", "pytorch_model.bin"))
TRANSFORMERS = Layout(("config.json", PREPROCESSOR), TIMM.tensors)
OPEN_CLIP = Layout(("open_clip_config.json",), ("open_clip_model.safetensors", "open_clip_pytorch_model.bin"))

# The class in transformers that is the image tower of each type of image-and-text model.
IMAGE_TOWERS = {"clip": "CLIPVisionModel", "siglip": "SiglipVisionModel"}

# transformers takes such a setting for a repository of compiled kernels, which it would download and run.
_HUB_KERNEL = re.compile(r'_implementation\w*": (\{[^}]*)?"[^"]*/')


class NoTokenizer(AristotelianError):
    """A text tower's tokenizer is not at hand. Its image tower can do without."""


def usual_layout(spec: BackboneSpec) -> Layout:
    """Give the layout that the repository's name suggests. For a built-in backbone it is certain."""
    return TIMM if spec.from_timm else TRANSFORMERS


def finder(folder: Path) -> Find:
    return lambda name: folder / name if (folder / name).is_file() else None


def find_layout(spec: BackboneSpec, find: Find) -> Layout:
    """Choose the layout from the configs alone, so that an unusable model is refused before its weights are fetched."""
    built_in = not isinstance(spec, HubSpec)
    if built_in and spec.weights == HUB:
        return usual_layout(spec)
    config = find("config.json")
    settings = read_config(config) if config else {}
    if built_in and spec.from_timm:
        if not spec.as_version_1:
            check_built_in(spec, settings)
        return TIMM
    if "architecture" in settings and not built_in:
        return TIMM
    kind = str(settings.get("model_type"))
    plain_vit = isinstance(settings.get("patch_size"), int) and settings.get("num_hidden_layers")
    # transformers would load a model with `auto_map` as its stock class, which computes something else.
    if (built_in or plain_vit or kind in IMAGE_TOWERS) and (spec.as_version_1 or "auto_map" not in settings):
        if _HUB_KERNEL.search(json.dumps(settings)):
            raise unsupported(spec, "its config.json asks for code from the Hub, which we never run")
        name, processor = (PREPROCESSOR, {}) if spec.as_version_1 else find_processor(find)
        if unfollowed := next(filter(processor.get, UNFOLLOWED), None):
            raise unsupported(spec, f"its {name} sets {unfollowed}, which we do not support")
        return Layout(("config.json", name), TRANSFORMERS.tensors)
    if not built_in and find(OPEN_CLIP.configs[0]):
        return OPEN_CLIP
    if not config:
        return usual_layout(spec)  # The caller then names the files that are missing.
    if "auto_map" in settings:
        raise unsupported(spec, "it needs code of its own, which we never run")
    raise unsupported(spec, f"its config.json is not that of a plain ViT (its model_type is {kind})")


def find_processor(find: Find) -> tuple[str, dict[str, Any]]:
    """Give the name of the file that has the image processor's settings, and those settings.

    transformers 5 saves them inside processor_config.json, and prefers that to an older file beside it.
    """

    def read(name: str) -> dict[str, Any]:
        return read_config(path) if (path := find(name)) else {}

    plain = read(PREPROCESSOR)
    # Asking for a file that an older repository cannot have would need the network, though the rest is cached.
    if plain and re.match(r"[0-4]\.", str(read("config.json").get("transformers_version", "4."))):
        return PREPROCESSOR, plain
    if not isinstance(nested := read(_PROCESSOR).get("image_processor"), dict):
        return PREPROCESSOR, plain
    with suppress(ValueError, TypeError):  # Where the two agree, the older keeps a folder's checksum as it was.
        if normalisation_of(plain) == normalisation_of(nested):
            return PREPROCESSOR, plain
    return _PROCESSOR, nested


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
    name = f"the model in {spec.weights}" if spec.weights_kind == "folder" else spec.checkpoint
    return AristotelianError(
        f"We cannot find the layers of {name}: {reason}. Name a timm model that is built of blocks, "
        "such as a ConvNeXt, Swin or ViT, or a plain ViT, CLIP, SigLIP or OpenCLIP model on the Hub."
    )

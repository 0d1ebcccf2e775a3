"""Build a model that is named by its Hub repository, with the library that it was saved by."""

from importlib import import_module
from pathlib import Path

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.hub.layouts import OPEN_CLIP, read_config, unsupported
from aristotelian.backbones.network import Network
from aristotelian.errors import first_line


def build(spec: BackboneSpec, tensors: Path | None, image_size: int) -> Network:
    network = import_module(f"aristotelian.backbones.hub.from_{_library(spec, tensors)}").load(
        spec, tensors, image_size
    )
    try:
        network.survey(image_size, check_tokens=not spec.as_version_1)
    except (ValueError, RuntimeError, AssertionError) as error:
        raise unsupported(spec, f"at {image_size} px, {first_line(error)}") from error
    return network


def _library(spec: BackboneSpec, tensors: Path | None) -> str:
    if tensors is None:
        if not spec.from_timm:
            raise unsupported(spec, "with random weights, nothing says what its architecture is")
        return "timm"
    if tensors.name in OPEN_CLIP.tensors:
        return "open_clip"
    return "timm" if "architecture" in read_config(tensors.with_name("config.json")) else "transformers"

"""Recognise the weights whose stored features are wrong, because version 1 of our networks ran them wrongly.

That version, of release 0.1.0, ran timm's QuickGELU checkpoints with GELU, and always rescaled and
normalised pixels. It also loaded some models that are now refused.
"""

import re
from pathlib import Path

from aristotelian.backbones.catalog import HUB, RANDOM, BackboneSpec, HubSpec
from aristotelian.backbones.hub.layouts import PREPROCESSOR, TIMM, find_processor, finder, read_config
from aristotelian.backbones.hub.normalisation import white_of
from aristotelian.backbones.hub.timm_config import clip_checkpoint
from aristotelian.backbones.weights import folder_files

VERSION = 2
# Raise it when `openvino/` rounds in another way. Features in other precisions keep their keys.
INT8_VERSION = 3

# timm's own list would take seconds to import, and a key must not change with it.
QUICK_GELU = re.compile(
    r"vit_(\w+_clip_\d+\.(openai|dfn5b|metaclip_400m|metaclip_2pt5b)|base_patch32_clip_224\.laion400m_e32"
    r"|large_patch14_clip_224\.dfn2b|huge_patch14_clip_224\.metaclip2_worldwide)"
)
# The families that the manual names, whose published configs ask for nothing that version 1 ignored.
_ALWAYS_RIGHT = re.compile(
    r"timm/|google/(siglip|vit)|facebook/dino|openai/clip|laion/|microsoft/biomedclip|mahmoodlab/uni|paige-ai/virchow",
    re.IGNORECASE,
)


def _ran_rightly(tensors: Path) -> bool:
    """Say whether version 1 gave the features that we now give for these weights."""
    if tensors.name not in TIMM.tensors:
        return True
    if "architecture" in (config := read_config(tensors.with_name("config.json"))):
        return not QUICK_GELU.fullmatch(clip_checkpoint(config) or "")
    name, settings = find_processor(finder(tensors.parent))
    return name == PREPROCESSOR and settings.get("do_normalize") is not False and white_of(settings) == 1


def keeps_version_1(spec: BackboneSpec) -> bool:
    """Say whether a study may use the features that version 1 stored.

    A key is known before any download, so a repository on the Hub is judged by its name, and a strange one is doubted.
    """
    if spec.weights not in (HUB, RANDOM):
        return _ran_rightly(folder_files(spec)[-1])
    if spec.weights == RANDOM or not isinstance(spec, HubSpec):
        return True
    return bool(_ALWAYS_RIGHT.match(spec.checkpoint)) and not QUICK_GELU.fullmatch(spec.checkpoint.partition("/")[2])

"""The backbones of a model, and how images are prepared for them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from aristotelian.backbones.backbone import Backbone
from aristotelian.backbones.catalog import HUB, RANDOM, BackboneSpec, find_backbone
from aristotelian.backbones.versions import VERSION
from aristotelian.classifier.inputs.pictures import Preparation
from aristotelian.classifier.inputs.resizing import RESIZE_RULES
from aristotelian.errors import AristotelianError, unknown
from aristotelian.images.decoding.bit_depth import Range

Weights = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

DEFAULT_BACKBONE = "dinov2-small"
PRESETS = {"accurate": (DEFAULT_BACKBONE, "google/siglip2-base-patch16-224")}
# There is no `auto`, so that a model gives the same labels on every machine.
PRECISIONS = ("fp32", "bf16", "int8")
_LARGEST_SIZE = 1024


def as_list(weights: Weights) -> list[str | os.PathLike[str]]:
    return [weights] if isinstance(weights, str | os.PathLike) else list(weights)


@dataclass(frozen=True)
class BackboneConfig:
    """A backbone's name, weights, input size and precision."""

    name: str
    weights: str
    image_size: int
    revision: str | None = None
    ranges: tuple[Range, ...] = ()
    """The scale of the images of more than 8 bits that the model was fitted on."""
    resize: str = "crop"
    """How a picture is made square."""
    version: int = 1
    """The version of our networks and decoding that made the features. Files of version 1 do not record it."""
    others: tuple["BackboneConfig", ...] = ()
    """Further backbones, which see the same pixels."""
    precision: str = "fp32"

    @classmethod
    def of_several(
        cls,
        names: str | Sequence[str],
        weights: Weights,
        preset: str | None,
        image_size: int,
        resize: str,
        precision: str,
    ) -> Self:
        """Check the settings of one backbone or more, or of a preset. `weights` has an entry for each, or is `HUB`."""
        names = [names] if isinstance(names, str) else list(names)
        if preset is not None:
            if preset not in PRESETS:
                raise unknown("preset", preset, PRESETS)
            if names != [DEFAULT_BACKBONE]:
                raise AristotelianError(f"The preset {preset} has its own backbones. Drop either it or yours.")
            names = list(PRESETS[preset])
        places = [HUB] * len(names) if as_list(weights) == [HUB] else as_list(weights)
        if not names or len({find_backbone(name).checkpoint for name in names}) < len(names):
            raise AristotelianError("Name one backbone or more, and each only once.")
        if len(places) != len(names):
            raise AristotelianError(f"Give weights for each of {', '.join(names)}, in that order: a folder, or hub.")
        first, *others = (cls.of(*each, image_size, resize, precision) for each in zip(names, places, strict=True))
        return replace(first, others=tuple(others))

    @classmethod
    def of(
        cls, name: str, weights: str | os.PathLike[str], image_size: int, resize: str, precision: str = "fp32"
    ) -> Self:
        """Check the user's settings, and make a folder of weights absolute."""
        spec = find_backbone(name)
        spec.check_image_size(image_size)
        if image_size > _LARGEST_SIZE:
            raise AristotelianError(f"image_size {image_size} is more than the limit of {_LARGEST_SIZE}.")
        if resize not in RESIZE_RULES:
            raise unknown("resize", resize, RESIZE_RULES)
        if precision not in PRECISIONS:
            raise unknown("precision", precision, PRECISIONS)
        spec.check_precision(precision)
        place = str(weights if weights in (HUB, RANDOM) else Path(weights).expanduser().absolute())
        return cls(name, place, image_size, resize=resize, version=VERSION, precision=precision)

    @property
    def members(self) -> list["BackboneConfig"]:
        return [replace(self, others=()), *self.others]

    @property
    def title(self) -> str:
        return " and ".join(each.name for each in self.members)

    @property
    def folders(self) -> list[str]:
        return [each.weights for each in self.members if each.weights not in (HUB, RANDOM)]

    def moved(self, folders: Sequence[str | os.PathLike[str]]) -> "BackboneConfig":
        """Give the same backbones with new paths for their `folders` of weights."""
        paths = (str(Path(each).expanduser().absolute()) for each in folders)
        first, *others = (replace(each, weights=next(paths)) if each.folders else each for each in self.members)
        return replace(first, others=tuple(others))

    def in_fp32(self) -> "BackboneConfig":
        return replace(self, precision="fp32", others=tuple(each.in_fp32() for each in self.others))

    @property
    def spec(self) -> BackboneSpec:
        spec = find_backbone(self.name).with_weights(self.weights)
        return replace(spec, revision=self.revision or spec.revision, as_version_1=self.version == 1)

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.image_size, self.resize, self.ranges, self.version)

    def load(self, device: str) -> Backbone:
        return Backbone(self.spec, self.image_size, device, self.precision)

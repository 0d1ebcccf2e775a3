"""The backbone of a model, and how images are prepared for it."""

import os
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

_LARGEST_SIZE = 1024


@dataclass(frozen=True)
class BackboneConfig:
    """A backbone's name, weights and input size. It runs in float32, so that every machine gives the same labels."""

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

    @classmethod
    def of(cls, name: str, weights: str | os.PathLike[str], image_size: int, resize: str) -> Self:
        """Check the user's settings, and make a folder of weights absolute."""
        find_backbone(name).check_image_size(image_size)
        if image_size > _LARGEST_SIZE:
            raise AristotelianError(f"image_size {image_size} is more than the limit of {_LARGEST_SIZE}.")
        if resize not in RESIZE_RULES:
            raise unknown("resize", resize, RESIZE_RULES)
        place = str(weights if weights in (HUB, RANDOM) else Path(weights).expanduser().absolute())
        return cls(name, place, image_size, resize=resize, version=VERSION)

    @property
    def spec(self) -> BackboneSpec:
        spec = find_backbone(self.name).with_weights(self.weights)
        return replace(spec, revision=self.revision or spec.revision, as_version_1=self.version == 1)

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.image_size, self.resize, self.ranges, self.version)

    def load(self, device: str) -> Backbone:
        return Backbone(self.spec, self.image_size, device, "fp32")

"""The backbones, and what is known of each without loading it."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from aristotelian.errors import AristotelianError, unknown

Pooling = Literal["mean", "cls"]
# `sd` is the standard deviation of the activations that `mean` averages. Every backbone gives it, but only on request.
AnyPooling = Pooling | Literal["sd"]
Precision = Literal["auto", "fp32", "bf16", "int8"]

# The pooling of a CLIP's or SigLIP's last layer that lies in the space of its text tower. It has a length of 1.
PROJECTED = "projected"

HUB = "hub"
RANDOM = "random"
# The width of each attention head in a built-in transformer.
HEAD_WIDTH = 64


@dataclass(frozen=True)
class BackboneSpec:
    """A backbone's architecture, and where its weights come from.

    `depth` counts a VGG's convolutions and the other families' blocks; `width` is the last layer's size.
    `patch` is set for transformers only. `weights` is `HUB`, `RANDOM` or a folder.
    `revision` pins a commit of the Hub, or a folder's checksum. `as_version_1` builds the network with the faults
    that `versions.py` lists, for a stored classifier that was fitted on its features.
    """

    name: str
    family: str
    checkpoint: str
    depth: int
    width: int
    patch: int | None = None
    revision: str | None = None
    weights: str = HUB
    as_version_1: bool = False

    @property
    def layers(self) -> list[str]:
        """Layer names in depth order."""
        numbers = range(1, self.depth + 1)
        if self.family == "vgg":
            return [f"conv{number}" for number in numbers]
        blocks = [f"block{number}" for number in numbers]
        return ["stem", *blocks] if self.family == "resnet" else [*blocks, "norm"]

    @property
    def poolings(self) -> list[Pooling]:
        return ["mean", "cls"] if self.patch else ["mean"]

    @property
    def from_timm(self) -> bool:
        return self.checkpoint.startswith("timm/")

    @property
    def weights_kind(self) -> str:
        """The kind of weights: `HUB`, `RANDOM` or "folder", wherever that folder lies."""
        return self.weights if self.weights in (HUB, RANDOM) else "folder"

    def with_weights(self, weights: str) -> "BackboneSpec":
        return self if weights == HUB else replace(self, weights=weights, revision=None)

    def check_layer(self, layer: str) -> None:
        if layer not in self.layers:
            raise unknown(f"{self.name} layer", layer, self.layers)

    def check_pooling(self, pooling: str) -> None:
        if pooling == "cls" and pooling not in self.poolings:
            raise AristotelianError(f"{self.name} has no CLS token. Set pooling to 'mean'.")
        if pooling not in (known := [*self.poolings, "sd"]):
            raise unknown("pooling", pooling, known)

    @property
    def is_cnn(self) -> bool:
        """Say whether it is one of the catalogue's CNNs."""
        return bool(self.depth and not self.patch)

    def check_precision(self, precision: str) -> None:
        if precision == "int8" and self.is_cnn:
            raise AristotelianError(f"int8 is for transformers, and {self.name} is a CNN. Choose another precision.")

    def check_image_size(self, size: int) -> None:
        smallest = self.patch or 32  # Our CNNs halve an image five times.
        if size < smallest:
            raise AristotelianError(f"image_size {size} is too small for {self.name}. Use {smallest} or more.")
        if self.patch and (spare := size % self.patch):
            raise AristotelianError(
                f"image_size {size} is not a multiple of {self.name}'s patch size, {self.patch}. "
                f"Use {size - spare} or {size - spare + self.patch}."
            )


@dataclass(frozen=True)
class HubSpec(BackboneSpec):
    """A model that is named by its repository on the Hub. Its layers and poolings are `found` by running it."""

    found: tuple[tuple[str, ...], tuple[Pooling, ...]] = ((), ())

    @property
    def layers(self) -> list[str]:
        return list(self.found[0])

    @property
    def poolings(self) -> list[Pooling]:
        return list(self.found[1])

    def check_layer(self, layer: str) -> None:
        if self.layers:
            super().check_layer(layer)

    def check_pooling(self, pooling: str) -> None:
        if self.layers:
            super().check_pooling(pooling)


_AUGREG = "timm/vit_large_patch16_224.augreg_in21k_ft_in1k"

_REVISIONS = {
    "vgg16": "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    "resnet18": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "resnet50": "767268603ca0cb0bfe326fa87277f19c419566ef",
    "vit-base": "3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3",
    "vit-large-augreg": "0930ab3308b84cb2ae091a4a80703c459412a4c7",
    "dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "dinov2-base": "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    "dinov2-large": "47b73eefe95e8d44ec3623f8890bd894b6ea2d6c",
}

BACKBONES = {
    spec.name: replace(spec, revision=_REVISIONS.get(spec.name))
    for spec in (
        BackboneSpec("vgg11", "vgg", "timm/vgg11.tv_in1k", 8, 512),
        BackboneSpec("vgg16", "vgg", "timm/vgg16.tv_in1k", 13, 512),
        BackboneSpec("vgg19", "vgg", "timm/vgg19.tv_in1k", 16, 512),
        BackboneSpec("resnet18", "resnet", "timm/resnet18.a1_in1k", 8, 512),
        BackboneSpec("resnet50", "resnet", "timm/resnet50.a1_in1k", 16, 2048),
        BackboneSpec("resnet152", "resnet", "timm/resnet152.a1_in1k", 50, 2048),
        BackboneSpec("vit-base", "vit", "google/vit-base-patch16-224", 12, 768, patch=16),
        BackboneSpec("vit-large", "vit", "google/vit-large-patch16-224", 24, 1024, patch=16),
        BackboneSpec("vit-large-augreg", "vit", _AUGREG, 24, 1024, patch=16),
        BackboneSpec("dinov2-small", "dinov2", "facebook/dinov2-small", 12, 384, patch=14),
        BackboneSpec("dinov2-base", "dinov2", "facebook/dinov2-base", 12, 768, patch=14),
        BackboneSpec("dinov2-large", "dinov2", "facebook/dinov2-large", 24, 1024, patch=14),
    )
}


def as_folder(name: str) -> str:
    """Spell a name as it stands in a path or a wildcard. The Hub allows no double dash in a repository's name."""
    return name.replace("/", "--")


def find_backbone(name: str) -> BackboneSpec:
    """Look up one of our backbones, or name a Hub repository that timm, transformers or OpenCLIP saved."""
    for spec in BACKBONES.values():
        # Under timm's name, AugReg's ViT-L/16 is a hooked model, and stored features are keyed as such.
        if name in (spec.name, spec.checkpoint) and name != _AUGREG:
            return replace(spec, name=name)
    # The family is the model's first word, less any size: convnext, swin, dinov2, resnet.
    if found := re.fullmatch(r"[A-Za-z0-9][\w.-]*/([A-Za-z0-9]+?)(\d\d+[a-z]*)?([._-][\w.-]*)?", name, re.ASCII):
        return HubSpec(name, found[1].lower(), name, depth=0, width=0)
    raise AristotelianError(
        f"{unknown('backbone', name, BACKBONES)} Or name a Hub repository, as timm/convnext_tiny.fb_in1k."
    )


def network_module(spec: BackboneSpec, revision: str | None) -> str:
    """Name the module that builds `spec`'s network from the weights of `revision`, without importing it."""
    pinned = {(known.checkpoint, known.revision) for known in BACKBONES.values() if known.family == "dinov2"}
    if isinstance(spec, HubSpec):
        name = "hub.loading"
    elif spec.from_timm:
        name = "fused.timm_vit" if spec.patch else "fused.cnn"
    else:
        name = "fused.dinov2" if revision and (spec.checkpoint, revision) in pinned else "fused.transformer"
    return f"aristotelian.backbones.{name}"

"""A model's backbones, which embed an image together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from aristotelian.backbones.backbone import embed_pixels
from aristotelian.backbones.catalog import PROJECTED
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.errors import AristotelianError
from aristotelian.method.spec import Column, Task

ALL_VIEWS = 8


class Backbones:
    """The `first` backbone gives any of its layers. Each other one, and any with a text tower, gives one embedding.

    The column of such an embedding has its backbone's name in place of a layer's. `config` has the revisions.
    """

    def __init__(self, config: BackboneConfig, device: str) -> None:
        self.named = {each.name: each.load(device) for each in config.members}
        self.first = self.named[config.name]
        first, *others = (replace(each, revision=self.named[each.name].revision) for each in config.members)
        self.config = replace(first, others=tuple(others))

    def embed(
        self,
        pixels: np.ndarray,
        columns: Sequence[Column],
        views: np.ndarray | None = None,
        tick: Callable[[int], object] = lambda count: None,
    ) -> dict[Column, np.ndarray]:
        """Do as `embed_pixels` does, and run only the backbones that the columns need."""
        features: dict[Column, np.ndarray] = {}
        for number, (name, own) in enumerate(self.sources(columns).items()):
            found = embed_pixels(self.named[name], pixels, list(own.values()), views, tick if number == 0 else int)
            features |= {column: found[source] for column, source in own.items()}
        return {column: features[column] for column in columns}

    def sources(self, columns: Sequence[Column]) -> dict[str, dict[Column, Column]]:
        """Sort the columns by their backbone's name, and give each one's layer and pooling there."""
        sources: dict[str, dict[Column, Column]] = {}
        for layer, pooling in columns:
            name, own = (layer, self.named[layer].layers[-1]) if layer in self.named else (self.config.name, layer)
            sources.setdefault(name, {})[layer, pooling] = own, pooling
        return sources

    @cached_property
    def task(self) -> Task:
        """Describe the backbones to a method. Their widths are found by embedding a blank image."""
        first = self.first
        embeddings = [
            (name, PROJECTED if each.has_text_tower else each._spec.poolings[-1])
            for name, each in self.named.items()
            if each.has_text_tower or each is not first
        ]
        blank = np.zeros((1, first.image_size, first.image_size, 3), np.uint8)
        features = self.embed(blank, [*((layer, "mean") for layer in first.layers), *embeddings])
        widths = {layer: array.shape[1] for (layer, _), array in features.items()}
        return Task(list(first.layers), list(first._spec.poolings), widths, ALL_VIEWS, False, embeddings=embeddings)

    @property
    def text_towers(self) -> list[str]:
        return [name for name, each in self.named.items() if each.has_text_tower]

    def embed_names(self, names: Sequence[str]) -> np.ndarray:
        """Give the names' (C, P) embeddings, by each text tower side by side."""
        if not self.text_towers:
            raise AristotelianError(
                f"Class names need a text tower, and we find none in {self.config.title}. Use the preset accurate, or "
                "add a CLIP or SigLIP that transformers saved as a further backbone."
            )
        from aristotelian.backbones.hub.text_tower import embed_names  # transformers is slow to import.

        specs = {each.name: each.spec for each in self.config.members}
        return np.hstack([embed_names(specs[name], names, self.task.widths[name]) for name in self.text_towers])

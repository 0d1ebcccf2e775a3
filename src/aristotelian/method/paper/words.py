"""A version of Stage 3 in which the distances to the words do not dominate the components."""

from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from aristotelian.method.paper.hierarchical_encoder import HierarchicalEncoder
from aristotelian.method.tensors import as_tensor


class RepairedWords(HierarchicalEncoder):
    """Stage 3's `[a, d]`, with the distances `d` centred and scaled to `weight` times the variance of `a`.

    An image that is far from one centroid is far from all, so `d` mostly repeats the length of `a`, V times over.
    Subtracting each image's mean distance leaves which words it is nearer to.
    """

    stage, concatenate = 3, True

    def __init__(
        self, n_components: int = 128, n_words: int = 128, random_state: int | None = 0, weight: float = 0.25
    ) -> None:
        self.n_components = n_components
        self.n_words = n_words
        self.random_state = random_state
        self.weight = weight

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        super().fit(X)
        components, words = (part.numpy() for part in self._parts(as_tensor(np.asarray(X))))
        self.word_means_ = words.mean(axis=0)
        self.word_scale_ = np.sqrt(self.weight * components.var(axis=0).sum() / (words.var(axis=0).sum() or 1))
        return self

    def forward(self, features: Tensor) -> Tensor:
        components, words = self._parts(features)
        return torch.cat([components, (words - as_tensor(self.word_means_)) * self.word_scale_], 1)

    def _parts(self, features: Tensor) -> tuple[Tensor, Tensor]:
        encoded = super().forward(features)
        words = encoded[:, self.n_components_ :]
        return encoded[:, : self.n_components_], words - words.mean(1, keepdim=True)

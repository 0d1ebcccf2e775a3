"""The unsupervised encoding pipeline (section 4.1 of the paper)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils.validation import validate_data
from torch import Tensor

from aristotelian.method.base import Encoder
from aristotelian.method.paper.equations import full_encoding, project
from aristotelian.method.paper.unsupervised import distinct_rows, principal_axes, vocabulary
from aristotelian.method.parameters import BOOLEAN, COUNT, SEED, check_parameters, one_of
from aristotelian.method.tensors import as_tensor
from aristotelian.method.threads import threads_to_fit


class HierarchicalEncoder(Encoder):
    """Encode a layer's pooled features, (N, Z), at one of the paper's three stages. It uses no labels.

    Parameters
    ----------
    stage : {1, 2, 3}
        1 leaves the features as they are. 2 gives their A principal components (Equation 2). 3 gives those
        components' distances to V k-means centroids (Equation 3).
    n_components : int
        A, for stages 2 and 3. It is capped at the rank of the fitted features.
    n_words : int
        V, for stage 3. It is capped at the number of distinct fitted features.
    concatenate : bool
        At stage 3, whether the components precede the distances (Equation 5) or are left out (Equation 4).
    random_state : int, RandomState or None
        Seeds k-means.

    Attributes
    ----------
    n_components_, n_words_ : int or None
        The sizes used; None where the stage has no such step.
    mean_ : (Z,) array
    components_ : (A, Z) array
        From stage 2 on.
    centroids_ : (V, A) array
        At stage 3.
    """

    def __init__(
        self,
        stage: int = 2,
        n_components: int = 128,
        n_words: int = 128,
        concatenate: bool = True,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.stage = stage
        self.n_components = n_components
        self.n_words = n_words
        self.concatenate = concatenate
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        check_parameters(
            self, stage=one_of(1, 2, 3), n_components=COUNT, n_words=COUNT, concatenate=BOOLEAN, random_state=SEED
        )
        features = validate_data(self, X, dtype=[np.float64, np.float32])
        self.mean_ = self.components_ = self.centroids_ = None
        with threads_to_fit(len(features)):
            if self.stage >= 2:
                self.mean_, axes = principal_axes(features)
                self.components_ = axes[: self.n_components].copy()
            if self.stage == 3:
                assert self.mean_ is not None and self.components_ is not None
                alphabet = project(*map(as_tensor, (features, self.mean_, self.components_))).numpy()
                self.centroids_ = vocabulary(alphabet, distinct_rows(features), self.n_words, self.random_state)
        return self

    def forward(self, features: Tensor) -> Tensor:
        """Encode (N, Z) as (N, Z), (N, A), (N, V) or (N, A + V)."""
        if self.mean_ is None or self.components_ is None:
            return features.clone()
        encoded = project(features, as_tensor(self.mean_), as_tensor(self.components_))
        if self.centroids_ is None:
            return encoded
        return full_encoding(encoded, as_tensor(self.centroids_), self.concatenate)

    @property
    def n_components_(self) -> int | None:
        return None if self.components_ is None else len(self.components_)

    @property
    def n_words_(self) -> int | None:
        return None if self.centroids_ is None else len(self.centroids_)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Name the encoding's columns `hierarchicalencoder0`, `hierarchicalencoder1` and so on."""
        # The mixin checks that this is fitted, and that `input_features` are the names that it was fitted on.
        inputs = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        width = self.forward(as_tensor(np.zeros((1, len(inputs))))).shape[1]
        return np.array([f"{type(self).__name__.lower()}{number}" for number in range(width)], object)

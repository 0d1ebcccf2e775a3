"""What a classifier's `fit` may be given beside its labelled examples."""

from typing import NamedTuple

import numpy as np


class Given(NamedTuple):
    """The arguments of `InformedRidge.fit`, each None if there is none.

    `owners`, (K,), has the example that each of the `copies` was made from.
    """

    copies: np.ndarray | None = None
    owners: np.ndarray | None = None
    names: np.ndarray | None = None
    unlabelled: np.ndarray | None = None

    def keywords(self, examples: np.ndarray) -> dict[str, np.ndarray]:
        """Give the arguments for a fit on the `examples` with these numbers. A copy stays with its example."""
        copies = None if self.copies is None or self.owners is None else self.copies[np.isin(self.owners, examples)]
        arrays = {"copies": copies, "names": self.names, "unlabelled": self.unlabelled}
        return {name: array for name, array in arrays.items() if array is not None}

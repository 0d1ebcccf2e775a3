"""The public estimators name a bad parameter when they are fitted, and take NumPy's scalars."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from aristotelian import AristotelianError, BlendedRidge, ConceptDictionary, FusedRidge, HierarchicalEncoder

X, Y = np.random.default_rng(0).normal(size=(8, 3)), [0, 1] * 4
# estimator: {parameter: (a good value, bad values)}
VALUES = {
    BlendedRidge: {
        "widths": (np.array([1, 2]), [3, "12"]),
        "balanced": (np.False_, [1, None]),
        "views": (np.int64(1), [0, 1.0]),
        "pooling": ("mean", ["sd", ["cls"]]),
    },
    ConceptDictionary: {
        "n_neighbors": (np.int32(3), [0, 2.5, "3"]),
        "metric": ("cosine", ["manhattan", None]),
        "lda": (False, ["no"]),
        "covariance": ("pooled", ["full"]),
        "ridge": (1e-8, [0, 1e-9, np.inf, np.nan, "0.1"]),
    },
    FusedRidge: {"gamma": (np.float32(2), [0, -1, np.inf, np.nan]), "balanced": (True, ["balanced"])},
    HierarchicalEncoder: {
        "stage": (np.int64(3), [0, 4, 2.0, "2"]),
        "n_components": (1, [0, None]),
        "n_words": (1, [-1]),
        "concatenate": (False, [0]),
        "random_state": (np.random.RandomState(0), [-1, 2**32, 0.5, np.random.default_rng(0)]),
    },
}


@pytest.mark.parametrize("kind", VALUES)
def test_every_parameter_is_checked(kind):
    for name in kind().get_params():
        good, bad = VALUES[kind][name]
        kind(**{name: good}).fit(X, Y)
        for value in bad:
            with pytest.raises(AristotelianError, match=f"The '{name}' parameter of {kind.__name__} must be"):
                kind(**{name: value}).fit(X, Y)


def test_an_encoder_names_its_columns_once_it_is_fitted_and_checks_the_names_that_it_is_given():
    encoder = HierarchicalEncoder(n_components=2).set_output(transform="pandas")
    with pytest.raises(NotFittedError):
        encoder.get_feature_names_out()
    encoded = encoder.fit_transform(pd.DataFrame(X, columns=list("abc")))
    assert list(encoded) == ["hierarchicalencoder0", "hierarchicalencoder1"]
    with pytest.raises(ValueError, match="input_features"):
        encoder.get_feature_names_out(list("xyz"))

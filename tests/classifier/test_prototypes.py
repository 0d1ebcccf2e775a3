"""The summaries of classes by which unfamiliar images are flagged."""

import numpy as np
import pytest
from sklearn.preprocessing import normalize

from aristotelian.classifier.model.prototypes import Prototypes
from aristotelian.method.tensors import as_tensor

LOOKS = normalize(np.random.RandomState(0).randn(5, 200))


def images(look, count, seed):
    return normalize(LOOKS[look] + 0.04 * np.random.RandomState(seed).randn(count, 200))


def flagged(examples, labels, groups=None):
    """Give the share of each look's new images that is flagged."""
    groups = np.arange(len(labels)) if groups is None else groups
    prototypes = Prototypes.fit(np.concatenate(examples), np.array(labels), groups)
    return [prototypes.is_unfamiliar(as_tensor(images(look, 50, 9))).double().mean().item() for look in range(5)]


@pytest.mark.parametrize("size", [5, 20, 100])
def test_one_stray_in_ten_hides_neither_its_own_kind_nor_any_other(size):
    examples = [images(0, size, 1), images(1, size - size // 5, 2), images(2, size // 5, 3)]
    labels = np.repeat([0, 1], size)
    labels[-(size // 10) or len(labels) :] = 0
    assert flagged(examples, labels) == [0, 0, 1, 1, 1]


def test_a_class_with_two_looks_gets_a_prototype_for_each():
    examples = [images(0, 20, 1), images(1, 10, 2), images(2, 10, 3)]
    assert flagged(examples, [0] * 30 + [1] * 10) == [0, 0, 0, 1, 1]


def test_copies_do_not_vouch_for_each_other():
    examples = [images(look, 4, look).repeat(3, 0) for look in (0, 1)]
    assert flagged(examples, [0] * 12 + [1] * 12, np.arange(24) // 3) == [0, 0, 1, 1, 1]


def test_no_prototype_of_a_class_of_two_is_one_of_them():
    examples = np.concatenate([images(0, 9, 1), images(1, 1, 2), images(2, 1, 3)])
    prototypes = Prototypes.fit(examples, np.array([0] * 9 + [1, 1]), np.arange(11))
    assert (prototypes.centres @ examples.T).max() < 0.95

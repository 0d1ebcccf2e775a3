"""Embedding and loading from several threads give what one thread gives."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier, BrokenBarrierError

import numpy as np
import pytest
import torch

from aristotelian import load_backbone
from aristotelian.backbones.devices.lanes import in_lanes

BATCHES = np.random.default_rng(0).integers(0, 256, (2, 2, 32, 32, 3), np.uint8)


def load(name):
    return load_backbone(name, image_size=32, device="cpu", precision="fp32", weights="random")


@pytest.mark.parametrize("name", ["timm/test_vit", "resnet18"])
def test_two_threads_never_run_one_network_at_once(name):
    expected, backbone = list(map(load(name).embed, BATCHES)), load(name)
    barrier, met = Barrier(2), []

    def wait_for_the_other(*_):
        with suppress(BrokenBarrierError):
            met.append(barrier.wait(timeout=0.5))

    backbone._network.steps[1].register_forward_pre_hook(wait_for_the_other)
    with ThreadPoolExecutor(2) as threads:
        found = list(threads.map(backbone.embed, BATCHES))
    np.testing.assert_equal(found, expected)
    assert not met


def test_backbones_that_are_loaded_at_once_get_the_same_random_weights():
    expected = load("resnet18").embed(BATCHES[0])
    with ThreadPoolExecutor(2) as threads:
        backbones = list(threads.map(load, ["resnet18"] * 2))
    np.testing.assert_equal([backbone.embed(BATCHES[0]) for backbone in backbones], [expected] * 2)


@pytest.fixture
def use_cores():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.mark.parametrize("name", ["timm/test_vit", "resnet18"])
def test_lanes_run_at_once_and_give_what_one_core_does(name, use_cores):
    pixels = np.random.default_rng(0).integers(0, 256, (16, 32, 32, 3), np.uint8)
    use_cores(1)
    expected, backbone, barrier = load(name).embed(pixels), load(name), Barrier(2)

    def wait_for_the_other(*_):
        barrier.wait(timeout=60)

    use_cores(2)
    backbone._network.steps[1].register_forward_pre_hook(wait_for_the_other)
    np.testing.assert_equal(backbone.embed(pixels), expected)


@pytest.mark.parametrize(("cores", "items", "share"), [(2, 1, 2), (2, 5, 1), (8, 3, 2), (12, 64, 1), (64, 64, 4)])
def test_lanes_share_the_cores_and_leave_torchs_setting_as_it_was(cores, items, share, use_cores):
    use_cores(cores)
    assert in_lanes(lambda item: (item, torch.get_num_threads()), range(items)) == [
        (item, share) for item in range(items)
    ]
    with ThreadPoolExecutor(1) as new_thread:
        assert new_thread.submit(torch.get_num_threads).result() == torch.get_num_threads() == cores

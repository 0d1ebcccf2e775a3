import threading

import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from aristotelian import ConceptDictionary  # noqa: F401  It loads the libraries.
from aristotelian.method.threads import map_on_threads, threads_to_fit


def pools(kind):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == kind}


@pytest.fixture(autouse=True)
def two_threads():
    before = torch.get_num_threads()
    with threadpool_limits(2):
        torch.set_num_threads(2)
        yield
        assert (pools("blas"), torch.get_num_threads()) == ({2}, 2)
    torch.set_num_threads(before)


def test_the_callers_threads_come_back_when_the_last_of_two_overlapping_fits_ends():
    first, second = threads_to_fit(10), threads_to_fit(10)
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert pools("blas") == {1}


def test_a_large_fit_keeps_its_threads():
    with threads_to_fit(100_000):
        assert pools("blas") == {2}


def test_items_are_worked_on_side_by_side_with_one_thread_each_and_keep_their_order():
    together = threading.Barrier(2, timeout=60)

    def work(item):
        together.wait()
        return item, pools("blas") | pools("openmp") | {torch.get_num_threads()}

    assert list(map_on_threads(work, range(4), 2)) == [(item, {1}) for item in range(4)]

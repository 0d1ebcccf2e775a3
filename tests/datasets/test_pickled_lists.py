import os
import pickle
import tracemalloc
from itertools import islice

import numpy as np
import pytest
from support import standins

from aristotelian.datasets.readers import tiered_imagenet
from aristotelian.datasets.readers.pickled_lists import stream_list

# `[array([[0], [255]], uint8)] * 2`, as two arrays, in the opcodes of Python 2, whose bytes are strings.
PYTHON_2 = (
    b"\x80\x02]q\x00(cnumpy.core.multiarray\n_reconstruct\nq\x01cnumpy\nndarray\nq\x02K\x00\x85q\x03U\x01bq\x04\x87q\x05"
    b"Rq\x06(K\x01K\x02K\x01\x86q\x07cnumpy\ndtype\nq\x08U\x02u1q\tK\x00K\x01\x87q\nRq\x0b(K\x03U\x01|q\x0cNNN"
    b"J\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tq\rb\x89U\x02\x00\xffq\x0etq\x0fb"
    b"h\x01h\x02K\x00\x85h\x04\x87R(K\x01\x8a\x01\x02K\x01\x86h\x0b\x89T\x02\x00\x00\x00\x00\xfftbe."
)


def streamed(folder, content):
    (folder / "list.pkl").write_bytes(content)
    return list(stream_list(folder / "list.pkl"))


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("count", [0, 1, 1001])
def test_every_protocol_gives_the_items_in_order(tmp_path, protocol, count):
    random = np.random.default_rng(0)
    arrays = [random.integers(256, size=(1 + number % 300, 1), dtype=np.uint8) for number in range(count)]
    found = streamed(tmp_path, pickle.dumps(arrays, protocol))
    assert [(each.shape, each.tobytes()) for each in found] == [(each.shape, each.tobytes()) for each in arrays]


def test_python_2s_strings_become_bytes(tmp_path):
    assert [array.tolist() for array in streamed(tmp_path, PYTHON_2)] == [[[0], [255]]] * 2


@pytest.mark.parametrize("protocol", [2, 4])
def test_a_list_cannot_run_code(tmp_path, protocol):
    class Intruder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(ValueError, match="mkdir, which is not plain data"):
        streamed(tmp_path, pickle.dumps([Intruder()], protocol))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"<html>", "opcode"),
        (PYTHON_2[:-1], "exhausted"),
        (pickle.dumps({"images": []}), "not a pickled list"),
        (pickle.dumps(np.zeros(3)), "not a pickled list"),
        (pickle.dumps([[b"nested"]]), "not a pickled list"),
        (pickle.dumps([np.array([None])]), "not plain data"),
        (pickle.dumps([np.zeros(3)] * 2), "refers back"),
    ],
)
def test_anything_else_is_refused_by_name(tmp_path, content, reason):
    with pytest.raises(ValueError, match=rf"list\.pkl was refused, because .*{reason}"):
        streamed(tmp_path, content)


def test_tiered_imagenet_is_read_in_far_less_memory_than_its_file_has(tmp_path):
    files = standins.write_files(tmp_path, standins.tiered_imagenet_contents())
    images, labels = files[::2], files[1::2]
    png = pickle.loads(images[0].read_bytes())[0].tobytes()
    images[0].write_bytes(pickle.dumps([np.frombuffer(png + bytes(8000), np.uint8) for _ in range(5000)], 4))
    labels[0].write_bytes(pickle.dumps({"label_specific": np.arange(5000) % 351}))
    samples = tiered_imagenet.read([*images, *labels], standins.class_splits("tiered_imagenet"))
    tracemalloc.start()
    try:
        assert sum(1 for _ in islice(samples, 1100)) == 1100
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < images[0].stat().st_size / 2

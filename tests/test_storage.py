import numpy as np
import pytest

from aristotelian import AristotelianError
from aristotelian.storage import Format, atomic

FORMAT = Format("example", 1)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), atomic(path) as scratch:
        scratch.write_text("half of the n")
        raise OSError("full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("file", "old")]


def test_no_flipped_bit_in_an_array_file_goes_unnoticed(tmp_path):
    path = tmp_path / "arrays"
    FORMAT.save_arrays(path, {"values": np.arange(6.0).reshape(2, 3)}, {"layer": "block1"})
    whole = path.read_bytes()
    for position in range(len(whole)):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        with pytest.raises(AristotelianError, match=str(path)):
            FORMAT.load_arrays(path)


@pytest.mark.parametrize(("written", "message"), [(Format("example", 2), "Upgrade"), (Format("other", 1), "'other'")])
def test_a_newer_version_or_another_format_is_refused(tmp_path, written, message):
    written.save_json(tmp_path / "file", {})
    with pytest.raises(AristotelianError, match=message):
        FORMAT.load_json(tmp_path / "file")

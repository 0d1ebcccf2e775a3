import hashlib

import numpy as np
import pytest
from support import standins
from support.server import closed_address

from aristotelian import AristotelianError
from aristotelian.datasets.download.fetch import fetch, verified_checksum
from aristotelian.datasets.download.mirror import Mirror, configured_mirror
from aristotelian.datasets.download.sources import RemoteFile
from aristotelian.datasets.download.transfer import CHUNK

CONTENT = np.random.default_rng(0).bytes(10 * CHUNK)
NAME = "source/file.bin"


def remote(base):
    return RemoteFile(NAME, f"{base}/published.bin", "md5", hashlib.md5(CONTENT).hexdigest())


@pytest.fixture
def host(server):
    server.files["published.bin"] = CONTENT
    return server


@pytest.fixture
def output(tmp_path):
    return tmp_path / "raw" / NAME


def test_a_busy_host_is_tried_again(host, output):
    host.faults = [503, 429, "hang up"]
    fetch(remote(host.url), output, None)
    assert output.read_bytes() == CONTENT


def test_a_host_that_drops_every_connection_still_delivers_by_ranges(host, output):
    host.faults, host.drop_after = ["drop"] * 9, CHUNK
    fetch(remote(host.url), output, None)
    assert output.read_bytes() == CONTENT
    assert [asked for _, asked in host.requests] == [None, *(f"bytes={i * CHUNK}-" for i in range(1, 10))]


def test_a_host_that_ignores_ranges_starts_again(host, output):
    host.faults, host.drop_after, host.ranges = ["drop"], 3 * CHUNK, False
    fetch(remote(host.url), output, None)
    assert output.read_bytes() == CONTENT


def test_a_later_run_resumes(host, output):
    host.faults, host.drop_after = ["drop", *[503] * 6], 4 * CHUNK
    with pytest.raises(AristotelianError):
        fetch(remote(host.url), output, None)
    assert not output.exists()
    fetch(remote(host.url), output, None)
    assert host.requests[-1][1] == f"bytes={4 * CHUNK}-"
    assert output.read_bytes() == CONTENT
    assert sorted(path.name for path in output.parent.iterdir()) == ["file.bin", "file.bin.sha256"]


@pytest.mark.parametrize(
    ("fault", "cause", "requests"),
    [
        (503, "answered 503", 6),
        (404, "answered 404", 1),
        ("drop", "kept dropping", 7),
        ("hang up", "kept dropping", 6),
    ],
)
def test_a_host_that_keeps_failing_is_named(host, output, fault, cause, requests):
    host.faults, host.drop_after, host.ranges = [fault] * 99, CHUNK, False
    with pytest.raises(AristotelianError, match=f"published.bin {cause}.*Run again"):
        fetch(remote(host.url), output, None)
    assert len(host.requests) == requests
    assert not output.exists()


def test_wrong_bytes_are_discarded(host, output):
    host.files["published.bin"] = b"<html>Please log in</html>"
    with pytest.raises(AristotelianError, match="gave the wrong bytes"):
        fetch(remote(host.url), output, None)
    assert not list(output.parent.iterdir())


def test_with_no_network_the_message_says_which_file_to_put_where(server, output):
    unreachable = remote(closed_address())
    with pytest.raises(AristotelianError, match=f"{unreachable.url} could not be reached.*save it as {output}"):
        fetch(unreachable, output, None)


@pytest.mark.parametrize("served", [True, False])
def test_a_mirror_comes_first_and_its_own_checksum_rules(host, output, tmp_path, monkeypatch, caplog, served):
    files = standins.with_sums({NAME: b"another copy"})
    host.files |= files
    standins.write_files(tmp_path / "my mirror", files)
    monkeypatch.setenv("ARISTOTELIAN_MIRROR", f"{host.url}/" if served else str(tmp_path / "my mirror"))
    fetch(remote(host.url), output, configured_mirror())
    assert verified_checksum(NAME, output) == hashlib.sha256(b"another copy").hexdigest()
    assert "differs from the published file" in caplog.text


@pytest.mark.parametrize("line", ["{sum} *{name}\r\n", "\ufeff{SUM}  ./{name}", "# sums\n\n{sum}\t{windows}\n"])
def test_checksum_lists_read_alike_however_they_were_saved(tmp_path, line):
    text = line.format(sum="ab12", SUM="AB12", name=NAME, windows=NAME.replace("/", "\\"))
    (tmp_path / "SHA256SUMS").write_bytes(text.encode())
    assert Mirror(str(tmp_path)).listed_checksum(NAME) == "ab12"


def test_an_unlisted_file_in_a_mirror_must_be_the_published_one(host, output):
    host.files[NAME] = b"another copy"
    with pytest.raises(AristotelianError, match=f"{host.url}/{NAME} gave the wrong bytes"):
        fetch(remote(host.url), output, Mirror(host.url))


@pytest.mark.parametrize("kind", ["folder", "url", "unreachable"])
def test_the_publisher_is_tried_when_the_mirror_fails(host, output, tmp_path, kind):
    base = {"folder": str(tmp_path), "url": host.url, "unreachable": closed_address()}[kind]
    fetch(remote(host.url), output, Mirror(base))
    assert output.read_bytes() == CONTENT


def test_a_mistyped_mirror_is_named(monkeypatch):
    monkeypatch.setenv("ARISTOTELIAN_MIRROR", "no/such/folder")
    with pytest.raises(AristotelianError, match="ARISTOTELIAN_MIRROR is 'no/such/folder'"):
        configured_mirror()


def test_a_file_put_in_place_by_hand_is_verified_too(output, monkeypatch):
    monkeypatch.setattr("aristotelian.datasets.download.fetch.remote_file", lambda _: remote("unused"))
    standins.write_files(output.parent, {output.name: CONTENT})
    assert verified_checksum(NAME, output) == hashlib.sha256(CONTENT).hexdigest()
    output.write_bytes(CONTENT[:-1])
    with pytest.raises(AristotelianError, match="is not the published file"):
        verified_checksum(NAME, output)

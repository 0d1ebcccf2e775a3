"""Downloads from a local server that behaves as Zenodo, the Hugging Face Hub and login portals do."""

import hashlib
import pickle
from dataclasses import replace
from email.utils import formatdate
from importlib.metadata import version

import numpy as np
import pytest
from support import standins
from support.server import Reply

from aristotelian import AristotelianError
from aristotelian.datasets.download.fetch import fetch, verified_checksum
from aristotelian.datasets.download.mirror import Mirror
from aristotelian.datasets.download.sources import remote_file
from aristotelian.datasets.download.transfer import CHUNK

NAME = "tiered_imagenet/tiered-imagenet-test_labels.pkl"
LABELS = pickle.dumps({"label_specific": np.arange(CHUNK)})
PAGE = b"\n<!DOCTYPE html><title>Please log in</title>"
NOW = 1_800_000_000


@pytest.fixture
def host(server):
    server.files["published"] = LABELS
    return server


@pytest.fixture
def output(tmp_path):
    return tmp_path / "raw" / NAME


@pytest.fixture
def download(host, output):
    def download(mirror=None):
        fetch(replace(remote_file(NAME), url=f"{host.url}/published"), output, mirror)
        return output.read_bytes()

    return download


@pytest.fixture
def pauses(host, monkeypatch):
    """The pauses are of their real lengths, and are recorded in place of being slept."""
    recorded = []
    monkeypatch.setattr("aristotelian.datasets.download.transfer.FIRST_PAUSE", 1)
    monkeypatch.setattr("time.sleep", recorded.append)
    monkeypatch.setattr("time.time", lambda: NOW)
    return recorded


def test_every_request_names_us_and_our_version_so_zenodo_admits_it(host, download):
    agents = []

    def zenodo(path, headers):
        agents.append(headers["User-Agent"])
        return Reply(403) if headers["User-Agent"].startswith("python-requests") else None

    host.policy = zenodo
    assert download(Mirror(host.url)) == LABELS
    assert agents == [f"aristotelian-manifolds/{version('aristotelian-manifolds')}"] * 3


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (Reply(429, {"Retry-After": "59"}), 59),
        (Reply(503, {"Retry-After": "300"}), 300),
        (Reply(503, {"Retry-After": formatdate(NOW + 90, usegmt=True)}), 90),
        (Reply(429, {"RateLimit": '"resolvers";r=0;t=255'}), 255),
        (Reply(429), 60),
        (Reply(503, {"Retry-After": "soon"}), 1),
        (Reply(503, {"Retry-After": formatdate(NOW - 90, usegmt=True)}), 1),
        (Reply(502, {"RateLimit": '"resolvers";r=2999;t=255'}), 1),
    ],
)
def test_a_busy_host_gets_the_pause_that_it_asks_for(host, download, pauses, capsys, reply, seconds):
    host.policy = lambda path, headers: reply if sum(pauses) < seconds else None
    assert download() == LABELS
    assert pauses == [seconds]
    assert f"Trying again in {seconds} s" in capsys.readouterr().err


def test_a_pause_beyond_the_cap_stops_the_download_at_once(host, download, pauses):
    host.faults = [Reply(429, {"Retry-After": "3600"})]
    with pytest.raises(AristotelianError, match=r"429.*a wait of 3,600 s.*300 s at most\. Run again later"):
        download()
    assert (pauses, len(host.requests)) == ([], 1)


def test_a_redirect_to_the_hubs_storage_keeps_the_range(host, download):
    host.files["storage"], host.faults, host.drop_after = LABELS, ["drop"], CHUNK
    host.policy = lambda path, headers: Reply(302, {"Location": "/storage"}) if path == "/published" else None
    assert download() == LABELS
    assert host.requests[-1] == ("/storage", f"bytes={CHUNK}-")


@pytest.mark.parametrize(
    "body",
    [PAGE, b'<?xml version="1.0"?><Error/>', b'{"status": 403}', b"Forbidden\n", b"N.", b"", LABELS[:-9]],
    ids=["html", "xml", "json", "text", "text that is a pickle", "empty", "cut short"],
)
@pytest.mark.parametrize("source", ["publisher", "mirror folder"])
def test_an_error_is_never_kept_as_a_file_that_has_no_checksum(host, download, output, tmp_path, body, source):
    standins.write_files(tmp_path / "mirror", {NAME: body})
    host.faults = [Reply(200, body=body)] if source == "publisher" else []
    with pytest.raises(AristotelianError, match="gave the wrong bytes"):
        download(Mirror(str(tmp_path / "mirror")) if source == "mirror folder" else None)
    assert not list(output.parent.iterdir())
    assert download() == LABELS


def test_a_page_in_the_middle_of_a_download_erases_no_progress(host, download):
    host.faults, host.drop_after = ["drop", Reply(200, {"Content-Type": "text/html"}, PAGE)], 2 * CHUNK
    with pytest.raises(AristotelianError, match="a web page"):
        download()
    assert download() == LABELS
    assert host.requests[-1][1] == f"bytes={2 * CHUNK}-"


def test_a_mirror_that_answers_with_a_page_for_its_checksums_lists_none(host, download):
    host.files = {"SHA256SUMS": PAGE, NAME: LABELS}
    assert download(Mirror(host.url)) == LABELS


def test_a_page_that_was_kept_with_a_receipt_is_named(output):
    standins.write_files(output.parent, {output.name: PAGE})
    output.with_name(f"{output.name}.sha256").write_text(hashlib.sha256(PAGE).hexdigest())
    with pytest.raises(AristotelianError, match=f"{output} .*error page. Delete it"):
        verified_checksum(NAME, output)

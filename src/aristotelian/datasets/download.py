"""Bring a dataset's file from the mirror or its own host, and vouch for its bytes."""

import logging
from collections.abc import Callable
from pathlib import Path

import requests

from aristotelian.datasets.mirror import VARIABLE, Mirror, configured_mirror
from aristotelian.datasets.sources import RemoteFile, remote_file
from aristotelian.datasets.transfer import explain, transfer
from aristotelian.errors import AristotelianError
from aristotelian.storage import file_digest, write_text

log = logging.getLogger(__name__)


def download(output: Path, *, name: str) -> None:
    fetch(remote_file(name), output, configured_mirror())


def fetch(remote: RemoteFile, output: Path, mirror: Mirror | None) -> None:
    """Put a verified copy at `output`. Until then, bytes wait in a hidden file that a rerun resumes."""
    output.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    if mirror:
        address = mirror.address(remote.name)
        try:
            listed = mirror.listed_checksum(remote.name)
            if _receive(remote, output, address, lambda to: mirror.copy(remote.name, to), listed):
                return
            failures.append(f"the mirror has no {address}")
        except requests.RequestException as error:
            failures.append(f"the mirror {address} {explain(error)}")
        log.warning("Trying %s, because %s", remote.url, failures[0])

    def from_host(to: Path) -> bool:
        transfer(remote.url, to)
        return True

    try:
        _receive(remote, output, remote.url, from_host, None)
    except requests.RequestException as error:
        failures.append(f"{remote.url} {explain(error)}")
        raise AristotelianError(
            f"Could not download {remote.name}: {', and '.join(failures)}. Run again later, and the download "
            f"resumes. With no network, get that address elsewhere and save it as {output.absolute()}, or set "
            f"{VARIABLE} to a folder that holds {remote.name}."
        ) from error


def verified_checksum(name: str, path: Path) -> str:
    """The SHA-256 of a raw file, which may have been put there by hand or damaged since its download."""
    checksum = file_digest(path)
    receipt = _receipt(path)
    if receipt.exists() and receipt.read_bytes().strip() == checksum.encode():
        return checksum
    remote = remote_file(name)
    if remote.checksum and file_digest(path, remote.algorithm) != remote.checksum:
        raise AristotelianError(
            f"{path} is not the published file: its {remote.algorithm} should be {remote.checksum}. Delete it "
            f"and run again. To use another copy on purpose, list it in the SHA256SUMS of a {VARIABLE} folder."
        )
    return checksum


def _receive(remote: RemoteFile, output: Path, address: str, bring: Callable[[Path], bool], listed: str | None) -> bool:
    # A mirror's own copy may differ from the published one, so neither may resume the other.
    partial = output.with_name(f".{output.name}.{(listed or remote.checksum or 'unpinned')[:8]}.partial")
    if not bring(partial):
        return False
    sums = {algorithm: file_digest(partial, algorithm) for algorithm in {"sha256", remote.algorithm}}
    algorithm, expected = ("sha256", listed) if listed else (remote.algorithm, remote.checksum)
    if expected and sums[algorithm] != expected:
        partial.unlink()
        raise AristotelianError(
            f"{address} gave the wrong bytes: their {algorithm} is {sums[algorithm]}, not {expected}. They were "
            f"discarded. Run again; if it happens twice, save a good copy as {output.absolute()}."
        )
    if remote.checksum and sums[remote.algorithm] != remote.checksum:
        log.warning("%s matches the mirror's SHA256SUMS but differs from the published file", remote.name)
    write_text(_receipt(output), sums["sha256"] + "\n")
    partial.replace(output)
    log.info("Saved %s from %s, SHA-256 %s", output, address, sums["sha256"])
    return True


def _receipt(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")

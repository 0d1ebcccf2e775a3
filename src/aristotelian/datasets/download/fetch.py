"""Download a dataset's file from the mirror or its publisher, and verify its content."""

import logging
from collections.abc import Callable
from pathlib import Path

import requests

from aristotelian.datasets.download.mirror import VARIABLE, Mirror, configured_mirror
from aristotelian.datasets.download.sources import RemoteFile, remote_file
from aristotelian.datasets.download.transfer import WebPage, explain, transfer
from aristotelian.datasets.readers.pickles import load_arrays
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
    """Verify a raw file and give its SHA-256. It may have been put there by hand or damaged since its download."""
    checksum = file_digest(path)
    receipt = _receipt(path)
    has_receipt = receipt.exists() and receipt.read_bytes().strip() == checksum.encode()
    # The first release gave a receipt to whatever arrived for a pickle that has no published checksum.
    if has_receipt and path.suffix != ".pkl":
        return checksum
    remote = remote_file(name)
    if _is_unreadable(remote, path):
        raise AristotelianError(f"{path} is not the dataset's file, and may be an error page. Delete it and run again.")
    if has_receipt:
        return checksum
    if remote.checksum and file_digest(path, remote.algorithm) != remote.checksum:
        raise AristotelianError(
            f"{path} is not the published file: its {remote.algorithm} should be {remote.checksum}. Delete it "
            f"and run again. To use another copy on purpose, list it in the SHA256SUMS of a {VARIABLE} folder."
        )
    return checksum


def _receive(remote: RemoteFile, output: Path, address: str, bring: Callable[[Path], bool], listed: str | None) -> bool:
    """Call `bring` to fill a partial file, verify it and move it to `output`. `listed` is the mirror's SHA-256."""
    # A mirror's own copy may differ from the published one, so neither may resume the other.
    partial = output.with_name(f".{output.name}.{(listed or remote.checksum or 'unpinned')[:8]}.partial")

    def wrong_bytes(reason: str) -> AristotelianError:
        return AristotelianError(
            f"{address} gave the wrong bytes: {reason}. They were discarded. Run again; if it happens twice, save a "
            f"good copy as {output.absolute()}."
        )

    try:
        if not bring(partial):
            return False
    except WebPage:
        raise wrong_bytes("a web page, such as a login or error page, came in place of the file") from None
    sums = {algorithm: file_digest(partial, algorithm) for algorithm in {"sha256", remote.algorithm}}
    algorithm, expected = ("sha256", listed) if listed else (remote.algorithm, remote.checksum)
    if expected and sums[algorithm] != expected:
        partial.unlink()
        raise wrong_bytes(f"their {algorithm} is {sums[algorithm]}, not {expected}")
    if _is_unreadable(remote, partial):
        partial.unlink()
        raise wrong_bytes("they are not a whole pickle of arrays, and may be an error message")
    if remote.checksum and sums[remote.algorithm] != remote.checksum:
        log.warning("%s matches the mirror's SHA256SUMS but differs from the published file", remote.name)
    write_text(_receipt(output), sums["sha256"] + "\n")
    partial.replace(output)
    log.info("Saved %s from %s, SHA-256 %s", output, address, sums["sha256"])
    return True


def _is_unreadable(remote: RemoteFile, path: Path) -> bool:
    """Parse a file that has no published checksum. All such files are small pickles of labels."""
    if remote.checksum or not remote.name.endswith(".pkl"):
        return False
    try:
        return not isinstance(load_arrays(path), dict)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, MemoryError):
        return True  # Text that is read as a pickle can raise any of these.


def _receipt(path: Path) -> Path:
    """Name the file that records the SHA-256 of a verified download."""
    return path.with_name(f"{path.name}.sha256")

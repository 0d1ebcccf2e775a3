"""Find which of a user's images belong together: those of one given group, and copies of one picture."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from aristotelian.errors import AristotelianError
from aristotelian.images.copies import FINGERPRINT_SIZE, copy_groups, fingerprint
from aristotelian.images.decoding.bit_depth import Unreadable
from aristotelian.images.decoding.photos import read_photo
from aristotelian.progress import progress
from aristotelian.storage import Format, content_digest

FORMAT = Format("copies", 1)
# Every run lists the images, so what took time is remembered here. Rename it when `images/copies.py` finds others.
_NOTES = Path(".snakemake/copies")


def find_groups(folder: Path, digests: Mapping[str, str], given: Iterable[tuple[str, str | None]]) -> dict[str, str]:
    """Give each file's group, which is named by the least of its files' `digests`.

    `given` pairs the files' names with the user's names of their groups. A copy joins the groups of both pictures.
    """
    fingerprints, linked = _remembered_fingerprints(folder, digests), defaultdict[str | int, list[str]](list)
    for digest, number in zip(fingerprints, _remembered_copy_groups(_stacked(fingerprints)), strict=True):
        linked[number].append(digest)
    for name, group in given:
        if group:
            linked[group].append(digests[name])
    least = _least_linked([each for each in linked.values() if len(each) > 1])
    return {name: least.get(digest, digest) for name, digest in digests.items()}


def _least_linked(lists: list[list[str]]) -> dict[str, str]:
    """Map each digest to the least one that a chain of the `lists` links it with."""
    if not lists:
        return {}
    from scipy.cluster.hierarchy import DisjointSet  # It is slow to import, and most datasets never need it.

    sets = DisjointSet(digest for digests in lists for digest in digests)
    for first, *others in lists:
        for other in others:
            sets.merge(first, other)
    return {digest: least for members in sets.subsets() for least in [min(members)] for digest in members}


def _remembered_fingerprints(folder: Path, digests: Mapping[str, str]) -> dict[str, np.ndarray]:
    """Give each readable file's fingerprint, by its digest and in their order. A file is decoded only once."""
    note = _NOTES / f"{content_digest({'folder': str(folder.resolve())})[:16]}.safetensors"
    try:
        arrays = FORMAT.load_arrays(note)[0]
        known = {row.tobytes().hex(): each for row, each in zip(arrays["digests"], arrays["fingerprints"], strict=True)}
    except AristotelianError:
        known = {}
    new, count = {digest: name for name, digest in digests.items() if digest not in known}, len(known)
    for digest, name in progress(new.items(), f"Looking for copies in {folder}", unit=" images"):
        with suppress(Unreadable):  # The store's job reports it.
            known[digest] = fingerprint(read_photo(folder / name))
    if len(known) > count:
        keys = np.frombuffer(bytes.fromhex("".join(known)), np.uint8).reshape(len(known), -1)
        with suppress(OSError):  # The note only saves time, and another job may be writing it too.
            FORMAT.save_arrays(note, {"digests": keys, "fingerprints": _stacked(known)}, {})
    return {digest: known[digest] for digest in sorted(known.keys() & digests.values())}


def _remembered_copy_groups(fingerprints: np.ndarray) -> list[int]:
    note = _NOTES / f"groups-{content_digest({}, {'fingerprints': fingerprints.ravel()})[:16]}.safetensors"
    with suppress(AristotelianError):
        return FORMAT.load_arrays(note)[0]["groups"].tolist()
    groups = copy_groups(fingerprints)
    with suppress(OSError):
        FORMAT.save_arrays(note, {"groups": groups}, {})
    return groups.tolist()


def _stacked(fingerprints: Mapping[str, np.ndarray]) -> np.ndarray:
    return np.array(list(fingerprints.values()), np.float32).reshape(-1, FINGERPRINT_SIZE)

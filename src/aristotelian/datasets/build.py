"""Turn a dataset's raw files into its image store."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any
from zipfile import BadZipFile

from aristotelian.datasets.catalog import read_class_splits
from aristotelian.datasets.download.fetch import verified_checksum
from aristotelian.datasets.own import list_own, without_repeats
from aristotelian.datasets.readers.fc100_archives import archive_files, read_archives
from aristotelian.datasets.readers.ham10000 import list_lesions
from aristotelian.datasets.readers.imagenet_folders import keep_listed, list_images
from aristotelian.datasets.store import Sample, write_linked_store, write_store
from aristotelian.digests import remembered_digests
from aristotelian.errors import AristotelianError, first_line, some
from aristotelian.images.decoding.bit_depth import Scale, Unreadable
from aristotelian.images.decoding.collection import DecodedImages
from aristotelian.images.decoding.photos import read_photo
from aristotelian.images.labels.conflicts import describe_conflicts, find_conflicts
from aristotelian.progress import progress
from aristotelian.storage import content_digest

log = logging.getLogger(__name__)


def build_store(
    output: Path,
    raw: Sequence[Path] = (),
    class_splits: Path | None = None,
    *,
    dataset: str,
    reader: str = "",
    own: Mapping[str, Any] | None = None,
) -> None:
    """Write a dataset's image store, from its raw files or from the user's own images.

    A reader takes the raw files and the rows of the class splits, and yields `Sample`s one at a time.

    `own` has the `folder` and `content` digest of the user's own images, which then replace the reader: with a `way`
    for an ImageNet subset, a `listing` for a dataset that is theirs, or neither for HAM10000.
    """
    names = [f"{path.parent.name}/{path.name}" for path in raw]
    checksums = {name: verified_checksum(name, path) for name, path in zip(names, raw, strict=True)}
    classes = read_class_splits(class_splits) if class_splits else []

    def samples() -> Iterator[Sample]:
        try:
            yield from resolve_name(reader)(raw, classes)
        except (KeyError, ValueError, BadZipFile) as error:
            raise AristotelianError(
                f"Could not read {dataset} from {', '.join(map(str, raw))}: {first_line(error)}. Delete the "
                "files and download them from the publisher, or from a mirror that keeps their format."
            ) from error

    if own and "listing" in own:
        _link_own(output, dataset, own)
    elif own and "way" not in own:
        _link_lesions(output, dataset, own)
    elif own and own["way"] == "archives":
        folder = Path(own["folder"])
        if content_digest(remembered_digests(folder, archive_files(folder))) != own["content"]:
            raise AristotelianError(f"The images in {folder} changed after this run began. Run again.")
        checksums[f"{dataset} (archives)"] = own["content"]
        write_store(output, progress(read_archives(folder, classes), dataset, unit=" images"), checksums)
    elif own:
        folder = Path(own["folder"])
        files = list_images(dataset, own["way"], folder, classes)
        digests = remembered_digests(folder, [file.name for file in files])
        _check_unchanged(folder, content_digest(digests), own)
        checksums[f"{dataset} ({own['way']})"] = own["content"]
        write_linked_store(output, keep_listed(files, raw) if raw else files, digests, checksums)
    else:
        write_store(output, progress(samples(), f"{dataset} image store", unit=" images"), checksums)
    log.info("Stored %s from %s", dataset, checksums or ("local files" if own else "its package"))


def _link_own(output: Path, dataset: str, own: Mapping[str, Any]) -> None:
    """Write a store that links to the user's images. Each is decoded now, so that none stops an extraction later."""
    images = list_own(**own["listing"])
    _check_unchanged(images.folder, images.content, own)
    for note in images.notes:
        log.warning("%s", note)
    # The files that were left out for their group are checked too, since a copy with another label may be among them.
    names, title = [file.name for file in (*images.files, *images.left_out)], f"Checking {dataset}"
    decoded = DecodedImages(names, lambda name, scale: _pixel_digest(images.folder / name, scale), title)
    if own.get("shared_scale"):
        decoded.rescale()
    elif decoded.off_scale:
        log.warning(
            "The images of more than 8 bits in %s are each scaled by their own peak, so their brightness is not "
            "comparable. For one scale, set `shared_scale: true`.",
            dataset,
        )

    pictures = decoded.images
    unreadable = [f"{images.folder / name}: {reason}" for name, reason in decoded.unreadable.items()]
    readable = without_repeats([file for file in images.files if file.name in pictures], pictures)
    checked = without_repeats([*readable, *(file for file in images.left_out if file.name in pictures)], pictures)
    conflicts = find_conflicts(sorted((pictures[file.name], file.name, file.label) for file in checked))
    faults = []
    if unreadable and not (own["skip_unreadable"] and readable):
        cure = f"Replace or remove them, or set datasets.{dataset}.skip_unreadable to true."
        faults.append("\n  ".join([f"These images cannot be read. {cure}", *unreadable]))
    if conflicts and not own.get("skip_conflicts"):
        faults.append(describe_conflicts(conflicts, f"set datasets.{dataset}.skip_conflicts to true"))
    if faults:
        raise AristotelianError("\n".join(faults))
    for fault in (*unreadable, *(f"{copies}: the same image has two labels" for copies in conflicts.values())):
        log.warning("Skipped %s", fault)
    kept = [file for file in readable if pictures[file.name] not in conflicts]
    if conflicts and (lost := sorted({file.label for file in readable} - {file.label for file in kept})):
        raise AristotelianError(
            f"In {dataset}, every image of the class {some(list(map(repr, lost)))} has another label too. Remove it."
        )
    checksums = {f"{dataset} (own)": own["content"]}
    ranges = decoded.shared if own.get("shared_scale") else ()
    write_linked_store(output, kept, images.digests, checksums, True, ranges, images.groups)


def _link_lesions(output: Path, dataset: str, own: Mapping[str, Any]) -> None:
    """Write a store that links to the user's copy of HAM10000, once every image is known to be readable."""
    images = list_lesions(Path(own["folder"]))
    _check_unchanged(images.folder, images.content, own)
    for file in progress(images.files, f"Checking {dataset}", unit=" images"):
        try:
            read_photo(images.folder / file.name)
        except Unreadable as reason:
            raise AristotelianError(
                f"{images.folder / file.name} cannot be read: {reason}. Replace it with the publisher's file."
            ) from reason
    # Unlike `content`, this leaves out the subfolders, so that it identifies a copy however that was unpacked.
    checksum = content_digest({"images": sorted((file.label, images.digests[file.name]) for file in images.files)})
    write_linked_store(output, images.files, images.digests, {f"{dataset} (folder)": checksum}, photos=True)


def _check_unchanged(folder: Path, content: str, own: Mapping[str, Any]) -> None:
    if content != own["content"]:
        raise AristotelianError(f"The images in {folder} changed after this run began. Run again.")


def _pixel_digest(path: Path, scale: Scale) -> str:
    return hashlib.sha256(read_photo(path, scale).tobytes()).hexdigest()

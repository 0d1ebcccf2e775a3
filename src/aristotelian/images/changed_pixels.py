"""Recognise the files that release 0.1.0 decoded otherwise, so that what was made from them is made again."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from aristotelian.images.decoding.bit_depth import eight_bits
from aristotelian.images.decoding.photos import FORMATS, QUIET, format_of, open_heic
from aristotelian.images.decoding.profiles import conversion
from aristotelian.progress import progress
from aristotelian.storage import content_digest

_NOTES = Path(".snakemake/changed_pixels")


def any_changed(folder: Path, digests: Mapping[str, str]) -> bool:
    """Say whether `has_changed` holds for any named file. The answer is remembered for files with these checksums."""
    content = content_digest({"files": sorted(digests.values())})[:16]
    notes = {answer: _NOTES / f"{content}.{answer}" for answer in (True, False)}
    if known := [answer for answer, note in notes.items() if note.exists()]:
        return known[0]
    answer = any(has_changed(folder / name) for name in progress(list(digests), f"Checking {folder}", unit=" files"))
    with suppress(OSError):  # The note only saves time.
        _NOTES.mkdir(parents=True, exist_ok=True)
        notes[answer].touch()
    return answer


def has_changed(path: Path, profiles: bool = True) -> bool:
    """Say whether `read_photo` gives other pixels than it did. For most files only the header is read."""
    try:
        with path.open("rb") as file, QUIET:
            if (kind := format_of(file)) == "DICOM":
                return _dicom_has_changed(file, profiles)
            if kind == "TIFF":
                return _tiff_has_changed(file, profiles)
            image = open_heic(file) if kind == "HEIC" else Image.open(file, formats=FORMATS)
            # Inks of 8 bits were always converted from their profile.
            converted = profiles and image.mode != "CMYK" and conversion(image.info.get("icc_profile"), image.mode)
            return bool(converted) or image.mode.endswith("a")
    except Exception:  # Each decoder has errors of its own. Whoever decodes the file reports them.
        return False


def _tiff_has_changed(file: IO[bytes], profiles: bool) -> bool:
    from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

    from aristotelian.images.decoding.tiff import masked_samples, no_data

    with TiffFile(file) as tiff:
        page = tiff.pages.first
        deep = page.bitspersample > 8
        modes = {PHOTOMETRIC.MINISBLACK: "L", PHOTOMETRIC.MINISWHITE: "L", PHOTOMETRIC.SEPARATED: "CMYK"}
        mode = modes.get(PHOTOMETRIC(page.photometric), "RGB")
        if (deep if mode == "CMYK" else profiles) and conversion(page.iccprofile, mode):
            return True
        if EXTRASAMPLE.ASSOCALPHA in page.extrasamples and (deep or mode == "L"):
            return True
        if no_data(page) is None and np.dtype(page.dtype).kind != "f":
            return False
        samples = masked_samples(page)
        return not np.array_equal(
            eight_bits(samples), eight_bits(np.nan_to_num(np.asarray(samples), posinf=0, neginf=0))
        )


def _dicom_has_changed(file: IO[bytes], profiles: bool) -> bool:
    from pydicom import dcmread, uid

    from aristotelian.images.decoding.dicom import frame_settings, needs_imagecodecs

    tags = dcmread(file, force=True, stop_before_pixels=True)
    if tags.preamble is None or tags.preamble.startswith((b"II", b"MM")):
        return True
    syntax = tags.file_meta.TransferSyntaxUID
    if needs_imagecodecs(tags):  # Of these, the lossless JPEG family was read but for YBR, and JPEG 2000 up to 8 bits.
        lossless = syntax in (uid.JPEGLossless, uid.JPEGLosslessSV1, *uid.JPEGLSTransferSyntaxes)
        was_read = lossless or (syntax in (uid.JPEG2000, uid.JPEG2000Lossless) and tags.BitsStored <= 8)
        if not was_read or (lossless and tags.PhotometricInterpretation.startswith("YBR")):
            return True
    if not tags.PhotometricInterpretation.startswith("MONOCHROME"):
        return bool(profiles and conversion(tags.get("ICCProfile"), "RGB"))
    if frame_settings(tags):
        return True
    if tags.get("WindowWidth") and tags.get("WindowCenter") is not None:
        return bool(np.ravel(tags.WindowWidth)[0] < 1)
    # The range of 12 unsigned bits from -1024 is the one that every CT scan now has.
    coding = tuple(map(tags.get, ("PixelRepresentation", "BitsStored", "RescaleSlope", "RescaleIntercept")))
    if tags.get("VOILUTSequence") or tags.get("Modality", "CT") != "CT" or coding == (0, 12, 1, -1024):
        return False
    rescaled = "RescaleIntercept" in tags and tags.BitsAllocated > 8
    return bool(rescaled or tags.get("PixelRepresentation"))

"""Recognise the images that stores of the first release skipped: HEIC, DICOM and unfinished JPEG files.

A dataset that has any gets a key of its own, so that such a store is not taken for a complete one.
"""

import os
import warnings
from pathlib import Path

from PIL import Image

from aristotelian.images.decoding.bit_depth import Unreadable
from aristotelian.images.decoding.photos import read_photo

_JPEG_START, _JPEG_SCAN, _JPEG_END = b"\xff\xd8\xff", b"\xff\xda", b"\xff\xd9"


def is_newly_read(path: Path) -> bool:
    """Say whether we read the file although Pillow alone cannot. Most files are ruled out without decoding them."""
    try:
        if not _has_likely_form(path) or _pillow_reads(path):
            return False
        read_photo(path)
    except (OSError, Unreadable):
        return False
    return True


def _has_likely_form(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(132)
        if not start.startswith(_JPEG_START):
            return (start[4:8] == b"ftyp" and start[8:11] != b"avi") or start[128:] == b"DICM"
        file.seek(-2, os.SEEK_END)
        if file.read() == _JPEG_END:
            return False
    # Many cameras append data after the end of the picture.
    content = path.read_bytes()
    return content.rfind(_JPEG_END) < content.rfind(_JPEG_SCAN)


def _pillow_reads(path: Path) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=["JPEG", "AVIF", "TIFF"]) as image:
            image.load()
    except Exception:  # Each decoder has errors of its own.
        return False
    return True

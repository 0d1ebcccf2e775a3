"""A user's image file as the 8-bit RGB picture that a viewer would show, however it was saved."""

import io
import re
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image

from aristotelian.errors import first_line
from aristotelian.images.decoding.bit_depth import MOST_PIXELS, Scale, Unreadable, check_size, from_samples
from aristotelian.images.decoding.jpeg import read_unfinished_jpeg, shrink_jpeg
from aristotelian.images.decoding.profiles import in_srgb
from aristotelian.overrides import SharedOverride

# Pillow knows more formats, but it runs other programs for some, and mistakes text files for others.
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "JPEG2000", "PPM")
# The first mark that matches decides.
_MARKS = {
    # The preamble may hold anything, such as a TIFF header. A file without one starts at its first element.
    "DICOM": rb".{128}DICM|[\x02\x08]\0.\0.*1\.2\.840\.10008\.",
    # The general brands, mif1 and msf1, also start some AVIF files, which Pillow reads.
    "HEIC": rb"....ftyp(he[iv][cxms]|m[is]f1(?!.{0,32}avi[fs]))",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "deep PNG": rb"\x89PNG.{20}\x10",
    # Pillow's own tests would take a text that starts with BM or P1 for an image.
    "other": rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|BM....\0{4}|GIF8[79]a|....ftypavi|....jP  |\xffO\xffQ",
}
_START = 512
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Hide what the decoders say of odd files. Other threads go on meanwhile, so their warnings must still show."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL|pi_heif|pydicom|tifffile|imagecodecs|numpy|aristotelian\.images")
        yield


QUIET = SharedOverride(_without_warnings)


def read_photo(
    source: Path | bytes, scale: Scale | None = None, profiles: bool = True, least_side: int | None = None
) -> Image.Image:
    """Decode a file or its content, and give it as `as_photo` does. A JPEG may shrink to as little as `least_side`."""
    try:
        file = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
        with file, QUIET:
            return as_photo(_decode(file, scale, least_side), scale, profiles)
    except Unreadable:
        raise
    except Image.DecompressionBombError as error:
        raise Unreadable(f"it has more than the limit of {MOST_PIXELS:,} pixels") from error
    except Image.UnidentifiedImageError as error:
        raise Unreadable(
            "it is no JPEG, PNG, WebP, TIFF, BMP, GIF, AVIF, HEIC, DICOM, JPEG 2000 or PNM image"
        ) from error
    except Exception as error:  # Each decoder has errors of its own.
        raise Unreadable(getattr(error, "strerror", None) or first_line(error)) from error


def looks_like_photo(path: Path) -> bool:
    """Say whether the file starts as an image of a format that we read."""
    try:
        with path.open("rb") as file:
            return bool(format_of(file))
    except OSError:
        return False


def as_photo(image: Image.Image | np.ndarray, scale: Scale | None = None, profiles: bool = True) -> Image.Image:
    """Make an image upright 8-bit sRGB, with anything transparent laid on white. An array is (H, W) or (H, W, C).

    Without a `scale`, a deep image is scaled by its own brightest sample. Without `profiles`, only inks are converted
    from their colour profile, as they were for the models of earlier releases.
    """
    if isinstance(image, np.ndarray):
        return as_photo(from_samples(image, scale))
    check_size(*image.size)
    image.load()  # Pillow turns a TIFF upright itself as it loads.
    profile = image.info.get("icc_profile") if profiles or image.mode == "CMYK" else None
    if (turn := _TURNS.get(_orientation(image))) is not None:
        image = image.transpose(turn)
    if image.mode.startswith(("I", "F")):
        image = from_samples(np.asarray(image), scale)
    if image.has_transparency_data:  # This also undoes premultiplied alpha.
        image = image.convert("LA" if image.mode.startswith("L") else "RGBA")
    photo = in_srgb(image, profile)
    if image.has_transparency_data:
        photo.putalpha(image.getchannel("A"))
        photo = Image.alpha_composite(Image.new("RGBA", image.size, "white"), photo).convert("RGB")
    photo.info = {}  # Without its EXIF and profile, so that neither is applied again.
    return photo


def _orientation(image: Image.Image) -> int:
    """Read the EXIF orientation. Pillow's `exif_transpose` rewrites every tag, and so fails on any odd one."""
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, ValueError, TypeError, struct.error):
        return 1


def format_of(file: IO[bytes]) -> str | None:
    """Name the mark that a file starts with, or give None if it has none."""
    start = file.read(_START)
    file.seek(0)
    return next((name for name, mark in _MARKS.items() if re.match(mark, start, re.DOTALL)), None)


def _decode(file: IO[bytes], scale: Scale | None, least_side: int | None) -> Image.Image:
    # Each library is imported for the first file that needs it, since most datasets need none.
    if (kind := format_of(file)) == "DICOM":
        from aristotelian.images.decoding.dicom import read_dicom

        return read_dicom(file, scale)
    if kind == "HEIC":
        return open_heic(file).to_pillow()
    if kind == "TIFF":
        from aristotelian.images.decoding.tiff import read_tiff

        if deep := read_tiff(file, scale):
            return deep
    image = Image.open(file, formats=FORMATS)
    check_size(*image.size)
    if least_side:
        shrink_jpeg(image, least_side)
    if not (kind == "deep PNG" or (image.format == "JPEG2000" and image.mode.startswith("RGB"))):
        return _loaded_jpeg(image, file) if image.format == "JPEG" else image
    import imagecodecs  # Pillow keeps only the high byte of deep colour, where 12 bits are nearly black.

    file.seek(0)
    decode = imagecodecs.png_decode if kind == "deep PNG" else imagecodecs.jpeg2k_decode
    deep = from_samples(decode(file.read()), scale)
    deep.getexif()[ExifTags.Base.Orientation] = _orientation(image)
    deep.info["icc_profile"] = image.info.get("icc_profile")
    return deep


def _loaded_jpeg(image: Image.Image, file: IO[bytes]) -> Image.Image:
    try:
        image.load()
    except OSError as error:
        if "truncated" not in str(error):
            raise
        file.seek(0)
        return read_unfinished_jpeg(file.read())
    return image


def open_heic(file: IO[bytes]) -> Any:
    """Open the primary image, which libheif turns upright as it decodes it."""
    import pi_heif

    heif = pi_heif.open_heif(file, convert_hdr_to_8bit=True)
    if not len(heif):
        raise Unreadable("it is a HEIF file with no picture in the HEVC codec")
    check_size(*heif.size)
    return heif

"""A user's image file as the 8-bit RGB picture that a viewer would show, however it was saved."""

import io
import re
import struct
import warnings
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageCms, ImageOps

from aristotelian.errors import first_line
from aristotelian.images.decoding.bit_depth import MOST_PIXELS, Scale, Unreadable, check_size, eight_bits, from_samples
from aristotelian.images.decoding.dicom import read_dicom
from aristotelian.images.decoding.jpeg import read_unfinished_jpeg

# Pillow knows more formats, but it runs other programs for some, and mistakes text files for others.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "JPEG2000", "PPM")
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
# Pillow's own tests would take a text that starts with BM or P1 for an image.
_MARKS = re.compile(
    rb"\xff\xd8\xff|\x89PNG|RIFF....WEBP|II[*+]\0|MM\0[*+]|BM....\0{4}|GIF8[79]a|....ftypavi|....jP  |\xffO\xffQ",
    re.DOTALL,
)
# The general brands, mif1 and msf1, also start some AVIF files, which Pillow reads.
_HEIC_MARK = re.compile(rb"....ftyp(he[iv][cxms]|m[is]f1(?!.{0,32}avi[fs]))", re.DOTALL)
_DICOM_MARK = re.compile(rb".{128}DICM", re.DOTALL)
_START = 132
_PNG_START, _PNG_DEPTH = b"\x89PNG", 24
_ORIENTATION = 0x0112
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def read_photo(source: Path | bytes, scale: Scale | None = None) -> Image.Image:
    """Decode a file or its content. Without a `scale`, a deep image is scaled by its own brightest sample."""
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
            return _decode(file, scale)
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
            start = file.read(_START)
    except OSError:
        return False
    return any(mark.match(start) for mark in (_MARKS, _HEIC_MARK, _DICOM_MARK))


def as_photo(image: Image.Image | np.ndarray, scale: Scale | None = None) -> Image.Image:
    """Make an image upright 8-bit RGB, with anything transparent laid on white. An array is (H, W) or (H, W, C)."""
    if isinstance(image, np.ndarray):
        return as_photo(from_samples(image, scale))
    check_size(*image.size)
    image.load()  # Pillow turns a TIFF upright itself as it loads.
    if (turn := _TURNS.get(_orientation(image))) is not None:
        image = image.transpose(turn)
    if image.mode.startswith(("I", "F")):
        image = from_samples(np.asarray(image), scale)
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        inks = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if inks.profile.xcolor_space == "CMYK":
            image = ImageCms.profileToProfile(image, inks, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return Image.fromarray(np.asarray(image.convert("RGB")))  # Without its EXIF, so that nothing turns it again.


def _orientation(image: Image.Image) -> int:
    """Read the EXIF orientation. Pillow's `exif_transpose` rewrites every tag, and so fails on any odd one."""
    try:
        return int(image.getexif().get(_ORIENTATION, 1))
    except (SyntaxError, ValueError, TypeError, struct.error):
        return 1


def _decode(file: IO[bytes], scale: Scale | None) -> Image.Image:
    start = file.read(_START)
    file.seek(0)
    if _HEIC_MARK.match(start):
        return as_photo(_heic(file))
    if _DICOM_MARK.match(start) and not _MARKS.match(start):
        with warnings.catch_warnings(action="ignore"):
            return as_photo(read_dicom(file, scale))
    if start[:4] in _TIFF_STARTS and (deep := _deep_tiff(file, scale)):
        return as_photo(deep)
    with warnings.catch_warnings(action="ignore"), Image.open(file, formats=_FORMATS) as image:
        check_size(*image.size)
        if image.format == "JPEG":
            return as_photo(_loaded_jpeg(image, file))
        deep_png = start.startswith(_PNG_START) and start[_PNG_DEPTH] == 16
        if not (deep_png or (image.format == "JPEG2000" and image.mode.startswith("RGB"))):
            return as_photo(image, scale)
        import imagecodecs  # Pillow keeps only the high byte of deep colour, where 12 bits are nearly black.

        file.seek(0)
        deep = from_samples((imagecodecs.png_decode if deep_png else imagecodecs.jpeg2k_decode)(file.read()), scale)
        deep.getexif()[_ORIENTATION] = _orientation(image)
        return as_photo(deep)


def _loaded_jpeg(image: Image.Image, file: IO[bytes]) -> Image.Image:
    try:
        image.load()
    except OSError as error:
        if "truncated" not in str(error):
            raise
        file.seek(0)
        return read_unfinished_jpeg(file.read())
    return image


def _heic(file: IO[bytes]) -> Image.Image:
    """Decode the primary image, which libheif turns upright."""
    import pi_heif

    heif = pi_heif.open_heif(file, convert_hdr_to_8bit=True)
    if not len(heif):
        raise Unreadable("it is a HEIF file with no picture in the HEVC codec")
    check_size(*heif.size)
    return Image.fromarray(np.array(heif))  # A copy, since the pixels are freed together with `heif`.


def _deep_tiff(file: IO[bytes], scale: Scale | None) -> Image.Image | None:
    """Decode a TIFF of more than 8 bits. It gives None for any other, which Pillow reads."""
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        check_size(page.imagewidth, page.imagelength)
        if (planes := sum(each.size // page.size for each in tiff.series if each.keyframe.shape == page.shape)) > 1:
            raise Unreadable(f"it is a stack of {planes} images, and each needs a file of its own")
        if page.bitspersample <= 8 and page.sampleformat == tifffile.SAMPLEFORMAT.UINT:
            return None
        samples = page.asarray()
        samples = np.moveaxis(samples, 0, -1) if page.axes.startswith("S") else samples
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
            samples, scale = page.colormap.T[samples], None
        elif samples.ndim == 3 and samples.shape[2] in (2, 4) and tifffile.EXTRASAMPLE.UNSPECIFIED in page.extrasamples:
            if page.photometric != tifffile.PHOTOMETRIC.RGB:
                raise Unreadable(f"it has {samples.shape[2]} channels, and is neither grey nor RGB")
            samples = samples[..., :3]
        if page.photometric == tifffile.PHOTOMETRIC.SEPARATED:
            image = Image.frombytes("CMYK", samples.shape[1::-1], eight_bits(samples[..., :4], scale).tobytes())
        else:
            image = from_samples(samples, scale)
        image = ImageOps.invert(image) if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE else image
        image.getexif()[_ORIENTATION] = int(page.tags.valueof(_ORIENTATION, 1))
        return image

"""The TIFF files that Pillow misreads: those of more than 8 bits, with samples of no data, or of premultiplied grey."""

import logging
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps
from tifffile import EXTRASAMPLE, PHOTOMETRIC, SAMPLEFORMAT, TiffFile, TiffPage

from aristotelian.images.decoding.bit_depth import Scale, Unreadable, check_single, check_size, eight_bits, from_samples

# Otherwise Python prints tifffile's remarks on a file, which do not name it.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read_tiff(file: IO[bytes], scale: Scale | None) -> Image.Image | None:
    """Decode such a TIFF file. It gives None for any other, which Pillow reads."""
    with TiffFile(file) as tiff:
        if not tiff.pages:
            raise Unreadable("it is a TIFF file that is truncated or has no picture")
        page = tiff.pages.first
        check_size(page.imagewidth, page.imagelength)
        check_single(sum(each.size // page.size for each in tiff.series if each.keyframe.shape == page.shape))
        premultiplied = EXTRASAMPLE.ASSOCALPHA in page.extrasamples
        shallow = page.bitspersample <= 8 and page.sampleformat == SAMPLEFORMAT.UINT
        if shallow and not no_data(page) and not (premultiplied and page.samplesperpixel == 2):
            return None
        samples = masked_samples(page)
        if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
            samples, scale = page.colormap.T[samples] * ~np.ma.getmaskarray(samples)[..., None], None
        elif page.samplesperpixel in (2, 4) and EXTRASAMPLE.UNSPECIFIED in page.extrasamples:
            if page.photometric != PHOTOMETRIC.RGB:
                raise Unreadable(f"it has {page.samplesperpixel} channels, and is neither grey nor RGB")
            samples = samples[..., :3]
        if page.photometric == PHOTOMETRIC.SEPARATED:
            image = Image.frombytes("CMYK", samples.shape[1::-1], eight_bits(samples[..., :4], scale).tobytes())
        else:
            image = from_samples(samples, scale)
        if premultiplied:
            image = Image.frombytes(image.mode.replace("A", "a"), image.size, image.tobytes())
        image = ImageOps.invert(image) if page.photometric == PHOTOMETRIC.MINISWHITE else image
        image.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
        image.info["icc_profile"] = page.iccprofile
        return image


def no_data(page: TiffPage) -> float | None:
    """Give the value that GDAL's tag marks as no data. tifffile's own `nodata` is 0 for the least float32."""
    text = page.tags.valueof("GDAL_NODATA")
    return float(text.replace(",", ".")) if text else None


def masked_samples(page: TiffPage) -> np.ndarray:
    """Give the samples with their channels last, and those of no data masked."""
    samples = np.moveaxis(page.asarray(), 0, -1) if page.axes.startswith("S") else page.asarray()
    if (value := no_data(page)) is None:
        return samples
    # The least float32 is often written with too few digits.
    missing = np.isclose(samples, value, rtol=1e-5 if abs(value) > 1e38 else 0, atol=0)
    if samples.ndim == 3 and page.extrasamples:
        missing[..., -1] &= EXTRASAMPLE.UNSPECIFIED in page.extrasamples  # Alpha is never missing.
    if samples.ndim == 3 and samples.dtype == np.uint8:  # Bright colours often reach 255 in one channel.
        missing &= missing[..., :3].all(2, keepdims=True)
    return np.ma.masked_array(samples, missing)

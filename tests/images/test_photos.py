"""The same picture gives the same pixels, however it was saved."""

import struct
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from support.pictures import crops

from aristotelian.backbones.preprocessing import square
from aristotelian.images.decoding.photos import Unreadable, as_photo, looks_like_photo, read_photo

PHOTO = crops("china", 1)[0]
RGB, GREY = np.asarray(PHOTO), np.asarray(PHOTO.convert("L"))


def deep(pixels, bits):
    return np.round(pixels / 255 * (2**bits - 1)).astype(np.uint16)


def turned(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    return lambda path: PHOTO.rotate(90, expand=True).save(path, format, exif=exif, quality=98, subsampling=0)


def gap(path, expected):
    return np.abs(np.asarray(read_photo(path), float) - np.atleast_3d(expected)).mean()


# name: (how it is saved, what it shows, the mean error that the format itself brings)
WAYS = {
    **{name: (lambda path, name=name: PHOTO.save(path, name), RGB, 0) for name in ("PNG", "TIFF", "BMP", "JPEG2000")},
    "WebP": (lambda path: PHOTO.save(path, "WEBP", lossless=True), RGB, 0),
    **{f"rotated {name}": (turned(name), RGB, 5) for name in ("JPEG", "PNG", "WEBP")},
    "rotated TIFF": (lambda path: tifffile.imwrite(path, np.rot90(RGB), extratags=[(274, "H", 1, 6)]), RGB, 0),
    "grey": (lambda path: PHOTO.convert("L").save(path, "PNG"), GREY, 0),
    "palette": (lambda path: PHOTO.quantize().save(path, "GIF"), RGB, 4),
    "alpha": (lambda path: PHOTO.convert("RGBA").save(path, "PNG"), RGB, 0),
    "grey with alpha": (lambda path: PHOTO.convert("LA").save(path, "PNG"), GREY, 0),
    "CMYK JPEG": (lambda path: PHOTO.convert("CMYK").save(path, "JPEG", quality=98), RGB, 2),
    "CMYK TIFF": (lambda path: PHOTO.convert("CMYK").save(path, "TIFF"), RGB, 0),
    **{
        f"{bits}-bit {kind} {format}": (lambda path, save=save, data=samples: save(path, data), pixels, 0)
        for bits in (10, 12, 14, 16)
        for kind, pixels in (("grey", GREY), ("colour", RGB))
        for samples in [deep(pixels, bits)]
        for format, save in (
            ("PNG", lambda path, data: path.write_bytes(imagecodecs.png_encode(data))),
            ("TIFF", lambda path, data: tifffile.imwrite(path, data, compression="lzw", byteorder=">")),
        )
    },
    "12 bits with 16 of alpha": (
        lambda path: tifffile.imwrite(path, np.dstack([deep(RGB, 12), np.full(GREY.shape, 65535, np.uint16)])),
        RGB,
        0,
    ),
    "deep planes": (
        lambda path: tifffile.imwrite(
            path, deep(RGB, 12).transpose(2, 0, 1), photometric="rgb", planarconfig="separate"
        ),
        RGB,
        0,
    ),
    "deep, rotated": (
        lambda path: tifffile.imwrite(path, np.rot90(deep(RGB, 16)), extratags=[(274, "H", 1, 6)]),
        RGB,
        0,
    ),
    "deep, white is zero": (lambda path: tifffile.imwrite(path, ~deep(GREY, 16), photometric="miniswhite"), GREY, 0),
    "deep JPEG 2000": (lambda path: path.write_bytes(imagecodecs.jpeg2k_encode(deep(RGB, 12), level=0)), RGB, 0),
    "deep, with a spare channel": (
        lambda path: tifffile.imwrite(path, deep(np.dstack([RGB, 0 * GREY]), 16), photometric="rgb", extrasamples=[0]),
        RGB,
        0,
    ),
    "damaged EXIF": (lambda path: PHOTO.save(path, "PNG", exif=b"Exif\0\0nonsense"), RGB, 0),
    "a hot pixel": (
        lambda path: tifffile.imwrite(path, np.where(np.arange(GREY.size).reshape(GREY.shape), GREY / 255, 9)),
        GREY,
        0.05,
    ),
    "32-bit integers": (lambda path: Image.fromarray(deep(GREY, 12).astype(np.int32)).save(path, "TIFF"), GREY, 0),
    "floats to 1": (lambda path: tifffile.imwrite(path, RGB / 255, photometric="rgb"), RGB, 0),
    "floats to 255": (lambda path: Image.fromarray(GREY.astype(np.float32)).save(path, "TIFF"), GREY, 0),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_picture_reads_the_same_whatever_its_format_and_name(tmp_path, way):
    save, shown, error = WAYS[way]
    save(path := tmp_path / "picture.dat")
    assert gap(path, shown) <= error
    assert looks_like_photo(path)


def test_transparency_is_laid_on_white():
    assert np.asarray(as_photo(Image.new("RGBA", (1, 1), (0, 0, 0, 0)))).tolist() == [[[255] * 3]]


@pytest.mark.parametrize(
    ("samples", "levels"),
    [
        ([-1000, 0, 1550], [0, 100, 255]),
        ([-0.01, 0.2, 1.02], [0, 51, 255]),
        ([np.nan, 0.2, np.inf], [0, 51, 0]),
        ([0, 1, 5.0], [0, 51, 255]),
        ([1e6, 2e6, 6e6], [0, 51, 255]),
        ([-5.0, -5.0, -5.0], [0, 0, 0]),
    ],
)
def test_samples_beyond_the_usual_ranges_are_clipped_or_stretched(samples, levels):
    assert np.asarray(as_photo(np.array([samples])))[0, :, 0].tolist() == levels


def claiming(width, height):
    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        + chunk(b"IDAT", b"")
    )


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "no JPEG, PNG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 1 1\n", "no JPEG, PNG"),
        (imagecodecs.png_encode(RGB)[:900], "truncated"),
        (claiming(13_000, 12_000), "limit of 150,000,000"),
        (claiming(90_000, 90_000), "limit of 150,000,000"),
    ],
    ids=["empty", "PostScript", "truncated", "large", "huge"],
)
def test_an_unreadable_file_says_why(content, reason):
    with pytest.raises(Unreadable, match=reason):
        read_photo(content)


def test_a_stack_is_not_taken_for_its_first_image(tmp_path):
    for planes in (np.stack([GREY] * 4), GREY):
        tifffile.imwrite(tmp_path / "stack.tif", planes, append=True, photometric="minisblack")
    with pytest.raises(Unreadable, match="stack of 5"):
        read_photo(tmp_path / "stack.tif")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_turned_as_pillow_turns_it(orientation):
    (image := PHOTO.copy()).getexif()[0x0112] = orientation
    assert as_photo(as_photo(image)).tobytes() == ImageOps.exif_transpose(image).tobytes()


def test_a_sliver_is_cropped_before_it_is_enlarged():
    sliver = np.zeros((1, 3_000_001), np.uint8)
    sliver[0, 1_499_990:1_500_010] = 200
    assert (square(Image.fromarray(sliver), 224) == 200).all()

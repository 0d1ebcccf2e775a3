"""DICOM, TIFF and colour profiles as scanners, cameras and editors write them, and which of those have changed."""

import re
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image, ImageCms
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space
from support.files import write_dicom
from support.pictures import crops

from aristotelian.images.changed_pixels import any_changed, has_changed
from aristotelian.images.decoding.bit_depth import Scale, Unreadable
from aristotelian.images.decoding.photos import as_photo, looks_like_photo, read_photo

PHOTO = crops("china", 1)[0].resize((48, 32))
RGB, GREY = np.asarray(PHOTO), np.asarray(PHOTO.convert("L"))
SAMPLES = Path(pydicom.__file__).parent / "data/test_files"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "picture"


def assert_shows(path, expected, within=0, changed=True):
    assert np.abs(np.asarray(read_photo(path), float) - np.atleast_3d(expected)).max() <= within
    assert looks_like_photo(path)
    assert has_changed(path) == changed


def item(**tags):
    (dataset := Dataset()).update(tags)
    return [dataset]


def test_dicm_decides_though_the_preamble_is_a_tiff_header(path):
    write_dicom(path, GREY, bits=8)
    assert_shows(path, GREY, changed=False)
    path.write_bytes(b"II*\0\xff\xff\0\0" + path.read_bytes()[8:])
    assert_shows(path, GREY)


@pytest.mark.parametrize("implicit", [True, False])
def test_a_dicom_file_needs_no_preamble(path, implicit):
    write_dicom(path, GREY, bits=8)
    Dataset({element.tag: element for element in pydicom.dcmread(path)}).save_as(path, implicit_vr=implicit)
    assert b"DICM" not in path.read_bytes()
    assert_shows(path, GREY)


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode),
        (uid.JPEGLosslessSV1, lambda samples: imagecodecs.jpeg8_encode(samples, lossless=True)),
        (uid.JPEG2000Lossless, lambda samples: imagecodecs.jpeg2k_encode(samples, 0, codecformat="J2K", mct=False)),
    ],
    ids=["JPEG-LS", "lossless JPEG", "JPEG 2000"],
)
def test_ybr_becomes_rgb_under_every_compression(path, syntax, encode):
    write_dicom(path, ybr := convert_color_space(RGB, "RGB", "YBR_FULL"), "YBR_FULL", 8)
    dataset = pydicom.dcmread(path)
    dataset.PixelData, dataset.file_meta.TransferSyntaxUID = encapsulate([bytes(encode(ybr))]), syntax
    dataset.save_as(path)
    assert_shows(path, RGB, 1, changed=syntax != uid.JPEG2000Lossless)


@pytest.mark.parametrize("groups", ["SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence"])
def test_the_rescale_and_window_of_an_enhanced_file_apply(path, groups):
    group = item(
        PixelValueTransformationSequence=item(RescaleSlope=1, RescaleIntercept=-1024),
        FrameVOILUTSequence=item(WindowCenter=28, WindowWidth=256),
    )
    write_dicom(path, GREY.astype(np.uint16) + 924, **{groups: group})
    assert_shows(path, GREY)


def test_a_window_narrower_than_one_keeps_its_grey_levels(path):
    write_dicom(path, GREY, bits=8, RescaleSlope=0.002, RescaleIntercept=0, WindowCenter=0.255, WindowWidth=0.51)
    assert_shows(path, GREY)


@pytest.mark.parametrize("modality", [{"Modality": "CT"}, {}], ids=str)
@pytest.mark.parametrize(
    ("kind", "bits", "intercept"),
    [("u2", 12, -1024), ("u2", 16, -8192), ("i2", 16, 0), ("i2", 16, -1024), ("i2", 13, None)],
)
def test_a_ct_scan_with_no_window_looks_the_same_however_it_is_stored(path, kind, bits, intercept, modality):
    units = GREY.astype(int) * 8 - 1000
    rescale = {} if intercept is None else {"RescaleSlope": 1, "RescaleIntercept": intercept}
    write_dicom(path, (units - (intercept or 0)).astype(kind), bits=bits, **rescale, **modality)
    assert_shows(path, (units + 1024) / 4095 * 255, 0.5, changed=bits != 12)


def test_each_of_pydicoms_samples_is_read_or_refused_with_a_reason():
    damaged = {
        "MR_truncated": "less than expected",
        "badVR": "'1A'",
        "JPEG2000-embedded-sequence-delimiter": "exceeds limit",
        "no_meta": "it is no JPEG",  # It starts with a stray byte.
    }
    pictures = {}
    for file in SAMPLES.glob("*.dcm"):
        try:
            pictures[file.stem] = read_photo(file).tobytes()
        except Unreadable as reason:
            has_pixels = b"\xe0\x7f\x10\0" in file.read_bytes()
            expected = damaged.get(
                file.stem, "stack of|no pixels" if has_pixels else "stack of|no picture|it is no JPEG"
            )
            assert re.search(expected, str(reason)), file.name
    assert {"CT_small", "JPGExtended", "GDCMJ2K_TextGBR", "examples_rgb_color"} <= pictures.keys()
    same_scan = [pixels for name, pixels in pictures.items() if name.startswith("MR_small")]
    assert len(same_scan) >= 8 and len(set(same_scan)) == 1


def test_a_tiff_that_lost_its_directory_says_so():
    with pytest.raises(Unreadable, match="truncated"):
        read_photo(b"II*\0\xff\xff\0\0" + bytes(99))


@pytest.mark.parametrize(
    ("kind", "white", "text"),
    [("f4", 1, "-9999"), ("f4", 1, "-3.40282e+38"), ("f4", 1, "nan"), ("i2", 4095, "-32768"), ("u2", 4095, "65535")],
)
def test_samples_of_no_data_are_black_and_set_no_range(path, kind, white, text):
    samples, hole = (GREY / 255 * white).astype(kind), np.eye(*GREY.shape, dtype=bool)
    tags = [(42113, "s", 0, text)]
    tifffile.imwrite(path, samples, extratags=tags)
    assert_shows(path, GREY, changed=False)
    samples[hole] = np.finfo("f4").min if "e+38" in text else float(text)
    tifffile.imwrite(path, samples, extratags=tags)
    assert_shows(path, GREY * ~hole, changed=text != "nan")
    read_photo(path, scale := Scale())
    assert scale.own[1:] == (0, white)
    tifffile.imwrite(path, np.full_like(samples, samples[0, 0]), extratags=tags)
    assert not np.asarray(read_photo(path, scale := Scale())).any() and scale.own is None


def test_a_bright_colour_is_not_taken_for_no_data(path):
    tifffile.imwrite(path, np.array([[[255, 255, 255], [255, 90, 0]]], "u1"), extratags=[(42113, "s", 0, "255")])
    assert_shows(path, [[[0, 0, 0], [255, 90, 0]]])


def test_nan_is_black_among_negative_samples():
    assert np.asarray(as_photo(np.array([[-100, np.nan, 100]])))[0, :, 0].tolist() == [0, 0, 255]


@pytest.mark.parametrize("kind", ["u1", "u2"])
@pytest.mark.parametrize("colours", [RGB, GREY[..., None]], ids=["RGB", "grey"])
def test_premultiplied_alpha_is_laid_on_white_once(path, colours, kind):
    samples = np.dstack([colours * 0.4, np.full(GREY.shape, 102)]) * (np.iinfo(kind).max // 255)
    space = "rgb" if colours is RGB else "minisblack"
    tifffile.imwrite(path, samples.round().astype(kind), photometric=space, extrasamples=["assocalpha"])
    assert_shows(path, colours * 0.4 + 153, 1.5, changed=kind == "u2" or colours is not RGB)


def rgb_profile(primaries, gamma):
    return bytes(imagecodecs.cms_profile("rgb", whitepoint=[0.3127, 0.329, 1], primaries=primaries, gamma=gamma))


def inks_profile():
    """A CMYK profile in which each ink only darkens, as a table of Lab with two points on each axis."""
    corners = bytes(value for inks in range(16) for value in (255 - 60 * inks.bit_count(), 128, 128))
    identity = struct.pack(">9i", *(65536 * np.eye(3, dtype=int)).ravel())
    table = b"mft1\0\0\0\0\4\3\2\0" + identity + bytes(range(256)) * 4 + corners + bytes(range(256)) * 3
    header = struct.pack(">I4xI12s12x4s88x", 144 + len(table), 0x02100000, b"prtrCMYKLab ", b"acsp")
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


ADOBE = rgb_profile([0.64, 0.33, 1, 0.21, 0.71, 1, 0.15, 0.06, 1], 563 / 256)
P3 = rgb_profile([0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1], 2.2)
LINEAR_GREY = bytes(imagecodecs.cms_profile("gray", whitepoint=[0.3127, 0.329, 1], gamma=1.0))
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
GREEN = [[[30, 180, 60]]]


@pytest.mark.parametrize(
    ("format", "mode", "stored", "profile", "shown"),
    [
        *((format, "RGB", (104, 179, 72), ADOBE, GREEN) for format in ("PNG", "TIFF", "JPEG", "WEBP")),
        ("PNG", "RGB", (86, 176, 78), P3, GREEN),
        ("PNG", "RGBA", (104, 179, 72, 255), ADOBE, GREEN),
        ("PNG", "P", (104, 179, 72), ADOBE, GREEN),
        ("JPEG", "L", 55, LINEAR_GREY, 128),
        ("PNG", "LA", (55, 255), LINEAR_GREY, 128),
        ("PNG", "I;16", 133 * 257, LINEAR_GREY, 191),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_colours_are_converted_from_their_profile_once(path, format, mode, stored, profile, shown):
    best = {"JPEG": {"quality": 100}, "WEBP": {"lossless": True}}.get(format, {})
    Image.new(mode, (8, 8), stored).save(path, format, icc_profile=profile, **best)
    assert_shows(path, shown, 10)  # Near the edge of sRGB, one level of Adobe RGB's red is several of sRGB's.
    assert as_photo(as_photo(Image.open(path))) == read_photo(path)
    assert read_photo(path, profiles=False) != read_photo(path) and not has_changed(path, profiles=False)


def test_deep_and_dicom_files_are_converted_from_their_profile(path):
    stored = np.full((4, 4, 3), (104, 179, 72), np.uint8)
    tifffile.imwrite(path, stored.astype("u2") * 257, photometric="rgb", iccprofile=ADOBE)
    assert_shows(path, GREEN, 10)
    write_dicom(path, stored, "RGB", 8, ICCProfile=ADOBE)
    assert_shows(path, GREEN, 10)


@pytest.mark.parametrize("kind", ["u1", "u2"])
def test_inks_are_converted_from_their_profile(path, kind):
    cyan = np.full((4, 4, 4), (np.iinfo(kind).max, 0, 0, 0), kind)
    tifffile.imwrite(path, cyan, photometric="separated", iccprofile=inks_profile())
    assert_shows(path, 188, 4, changed=kind == "u2")


@pytest.mark.parametrize("profile", [SRGB, LINEAR_GREY, ADOBE[:99]], ids=["sRGB", "of another mode", "damaged"])
def test_a_profile_that_viewers_would_not_apply_changes_no_pixel(path, profile):
    PHOTO.save(path, "PNG", icc_profile=profile)
    assert_shows(path, RGB, changed=False)


def test_a_datasets_files_are_checked_for_changes_only_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PHOTO.save("plain.png")
    PHOTO.save("wide.png", icc_profile=ADOBE)
    plain, both = {"plain.png": "1"}, {"plain.png": "1", "wide.png": "2"}
    for folder in (tmp_path, Path("gone")):
        assert (any_changed(folder, plain), any_changed(folder, both)) == (False, True)

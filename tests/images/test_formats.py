"""HEIC, DICOM, JPEGs that were cut short, and one scale for a dataset's deep images."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from pydicom import Dataset, uid
from support.files import write_dicom, write_heic
from support.pictures import crops

from aristotelian.images.decoding.bit_depth import Range, Scale, Unreadable, shared_ranges
from aristotelian.images.decoding.photos import as_photo, looks_like_photo, read_photo

PHOTO = crops("china", 1)[0].resize((96, 64))
GREY = np.asarray(PHOTO.convert("L"))
TWELVE = np.round(GREY / 255 * 4095).astype(np.uint16)
HOUNSFIELD = GREY.astype(np.int16) - 100


def lookup_table():
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [256, 0, 8])
    table.add_new("LUTData", "US", list(range(255, -1, -1)))
    return [table]


WINDOW = {"WindowCenter": [28, 500], "WindowWidth": [256, 2000]}
DICOMS = {
    "12 bits": (TWELVE, {}, GREY),
    "dark, by its stored bits": (TWELVE // 8, {}, GREY / 8),
    "inverted": (4095 - TWELVE, {"colours": "MONOCHROME1"}, GREY),
    "12 of 16 bits": (TWELVE, {"bits": 16}, GREY),
    "signed, with windows": (HOUNSFIELD, WINDOW, GREY),
    "rescaled": (GREY.astype(np.uint16) * 2 + 1848, WINDOW | {"RescaleSlope": 0.5, "RescaleIntercept": -1024}, GREY),
    "a lookup table": (GREY.astype(np.uint16), {"VOILUTSequence": lookup_table()}, 255 - GREY),
    "colour": (np.asarray(PHOTO), {"colours": "RGB", "bits": 8}, np.asarray(PHOTO)),
    "lossless JPEG": (TWELVE, {"syntax": uid.JPEGLosslessSV1}, GREY),
    "signed JPEG-LS": (HOUNSFIELD, WINDOW | {"syntax": uid.JPEGLSLossless}, GREY),
}


@pytest.mark.parametrize("way", DICOMS)
def test_a_dicom_file_with_no_suffix_reads_as_a_viewer_shows_it(tmp_path, way):
    samples, tags, shown = DICOMS[way]
    write_dicom(path := tmp_path / "IM0001", samples, **tags)
    assert looks_like_photo(path)
    assert np.abs(np.asarray(read_photo(path), float) - np.atleast_3d(shown)).max() < 1


def test_a_dicom_file_of_several_frames_is_refused(tmp_path):
    write_dicom(tmp_path / "cine", np.stack([TWELVE] * 3))
    with pytest.raises(Unreadable, match="stack of 3"):
        read_photo(tmp_path / "cine")


@pytest.mark.parametrize("turns", [0, 1])
def test_a_heic_file_is_read_upright_and_a_cut_one_is_refused(tmp_path, turns):
    write_heic(path := tmp_path / "IMG_1", GREY[:32, :32], turns)
    assert looks_like_photo(path)
    assert (np.asarray(read_photo(path))[..., 0] == np.rot90(GREY[:32, :32], turns)).all()
    with pytest.raises(Unreadable):
        read_photo(path.read_bytes()[:-500])


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}], ids=str)
def test_a_jpeg_may_lack_its_end_marker_but_no_picture_data(options):
    (exif := Image.Exif())[0x0112] = 6
    PHOTO.save(buffer := io.BytesIO(), "JPEG", exif=exif, **options)
    whole = buffer.getvalue()
    for missing in (1, 2):
        assert read_photo(whole[:-missing]) == read_photo(whole)
    between_parts = [marker.start() for marker in re.finditer(rb"\xff[\xc4\xda\xd0-\xd7]", whole)]
    for end in (*between_parts, *range(len(whole) - 8, 100, -97)):
        with pytest.raises(Unreadable):
            read_photo(whole[:end])


def levels(samples, *ranges):
    return np.asarray(as_photo(np.array([samples]), Scale(ranges)))[0, :, 0].tolist()


def test_a_datasets_scale_holds_all_its_images_and_keeps_integers_and_floats_apart():
    scales = [Scale() for _ in range(5)]
    for scale, samples in zip(scales, ([0, 1000], [0, 1030], [0, 200], [0, 0.5], [True, False]), strict=True):
        as_photo(np.array([samples]), scale)
    ranges = shared_ranges(scale.own for scale in scales)
    assert ranges == (("float", 0, 1), ("integer", 0, 4095))
    assert levels([0, 1000], *ranges) == levels([0, 1000, 1030], *ranges)[:2] == [0, 62]
    assert shared_ranges([scales[2].own, None]) == ()


def test_a_brighter_image_is_clipped_but_one_of_another_kind_keeps_its_own_scale():
    assert levels([0, 512, 1030], Range("integer", 0, 1023)) == [0, 128, 255]
    assert levels([0, 13107, 65535], Range("integer", 0, 1023)) == [0, 51, 255]
    assert levels([0, 0.2, 1], Range("float", 0, 255)) == [0, 51, 255]

import io

import numpy as np
import pytest
from PIL import Image

from aristotelian.images import copies
from aristotelian.images.copies import FINGERPRINT_SIZE, copies_among, copy_groups, fingerprint


def picture(seed, size=(120, 90)):
    coarse = np.random.RandomState(seed).randint(0, 256, (6, 6, 3), np.uint8)
    return Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)


def saved_again(image, scale=1.0, quality=60):
    image.resize([round(scale * side) for side in image.size]).save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(buffer)


def prints(images):
    return np.stack([fingerprint(image) for image in images])


def test_a_fingerprint_has_one_size_whatever_the_picture():
    grey = np.asarray(picture(0, (28, 28)).convert("L"))
    assert prints([picture(0), picture(0, (1, 900)), grey]).shape == (3, FINGERPRINT_SIZE)
    assert (fingerprint(np.asarray(picture(0))) == fingerprint(picture(0))).all()


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_resized_and_recompressed_copies_are_found_and_new_pictures_are_not(count, scale):
    known = prints(picture(seed) for seed in range(count))
    new = prints(saved_again(picture(seed), scale) for seed in range(count + 10))
    assert copies_among(new, known).tolist() == [*range(count), *[-1] * 10]


def test_flat_pictures_are_copies_only_if_they_are_equal():
    flat = prints(Image.new("RGB", (40, 40), (level, 90, 90)) for level in (10, 11, 12, 10))
    assert copy_groups(flat).tolist() == [0, 1, 2, 0]
    calm = prints(np.random.RandomState(seed).randint(60, 63, (64, 64, 3), np.uint8) for seed in range(8))
    assert copy_groups(calm).tolist() == list(range(8))


def test_one_pattern_in_another_colour_is_no_copy():
    pixels = np.asarray(picture(0)) // 2
    assert copy_groups(prints([pixels, pixels + np.uint8([60, 0, 0])])).tolist() == [0, 1]


def test_the_pictures_of_a_fixed_camera_are_not_all_copies():
    scene = np.asarray(picture(0)) * 0.94
    shots = [Image.fromarray(np.uint8(scene + 0.06 * np.asarray(picture(seed)))) for seed in range(1, 31)]
    assert copy_groups(prints([*shots, saved_again(shots[4], quality=95)])).tolist() == [*range(30), 4]


def test_groups_hold_any_number_of_repeats_and_do_not_depend_on_the_chunks(monkeypatch):
    monkeypatch.setattr(copies, "_PAIRS_AT_ONCE", 7)
    images = [picture(1), *[picture(0)] * 50, saved_again(picture(1)), saved_again(picture(0)), picture(2)]
    assert copy_groups(prints(images)).tolist() == [0, *[1] * 50, 0, 1, 2]


def test_no_pictures_have_no_copies():
    none, one = np.zeros((0, FINGERPRINT_SIZE)), prints([picture(0)])
    assert copies_among(one, none).tolist() == [-1]
    assert len(copies_among(none, one)) == len(copy_groups(none)) == 0


def test_the_bars_of_padded_pictures_do_not_make_them_copies():
    faint = [np.asarray(picture(seed, (64, 40))) // 32 + 200 for seed in range(6)]
    assert copy_groups(prints(np.pad(each, ((12, 12), (0, 0), (0, 0))) for each in faint)).tolist() == list(range(6))

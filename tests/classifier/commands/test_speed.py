"""What makes the commands quicker: another precision, and decoding in the background at a smaller size."""

import threading
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from sklearn.datasets import load_sample_image
from support.classifying import CLASSES, FLOWER, TOWER, fit
from support.commands import refused, run
from support.pictures import crops, write_classes

from aristotelian import AristotelianError, ImageClassifier
from aristotelian.classifier.inputs import pictures
from aristotelian.classifier.inputs.pictures import Preparation, read_pictures, read_pixels
from aristotelian.images.decoding.bit_depth import Scale
from aristotelian.images.decoding.photos import QUIET, read_photo

PREPARATION = Preparation(32, "stretch", (), 2)


@pytest.mark.parametrize("precision", ["bf16", "int8"])
def test_a_model_keeps_the_precision_that_it_was_fitted_in(precision, capsys):
    run(*fit(write_classes(Path("photos"), CLASSES, 3), "my.model", "--precision", precision))
    assert f" px in {precision}." in capsys.readouterr().out
    run("add", "my.model", "new")
    model = ImageClassifier.load("my.model")
    assert model.precision == model._model.backbones.first.precision == precision
    assert model.predict(sorted(Path("new").glob("*/*"))).tolist() == [FLOWER] * 2 + [TOWER] * 2


def test_a_model_in_another_precision_is_exported_in_fp32(capsys):
    run(*fit("new", "my.model", "--precision", "bf16"))
    run("export", "my.model")
    assert "The ONNX file does so in fp32" in capsys.readouterr().err
    assert Path("model.onnx").exists()


def test_a_precision_that_cannot_be_kept_is_refused_before_any_work(no_backbone):
    assert "resnet18 is a CNN" in refused(*fit("new", "cnn.model", "--backbone", "resnet18", "--precision", "int8"))
    with pytest.raises(AristotelianError, match="precision 'auto'"):
        ImageClassifier(precision="auto").fit("new")


def save_photo(size, orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(load_sample_image("china.jpg")).resize(size).save("photo.jpg", quality=95, exif=exif)
    return Path("photo.jpg")


@pytest.mark.parametrize(
    ("size", "decoded"),
    [((640, 400), (80, 50)), ((640, 200), (160, 50)), ((644, 400), (161, 100)), ((641, 400), (641, 400))],
)
def test_a_jpeg_shrinks_only_as_far_as_allowed_and_by_a_factor_of_both_sides(size, decoded):
    assert read_photo(save_photo(size), least_side=48).size == decoded


@pytest.mark.parametrize("resize", ["stretch", "crop", "pad"])
def test_a_large_jpeg_is_classified_from_nearly_the_pixels_of_a_whole_decoding(resize):
    path, preparation = save_photo((640, 400), orientation=6), PREPARATION._replace(resize=resize)
    (picture,) = read_pictures([path], preparation)
    assert 0 < np.abs(picture.pixels.astype(int) - read_pixels(path, preparation, Scale(()))).mean() < 0.5


def test_a_model_of_the_first_release_gets_exactly_the_pixels_that_it_got():
    path, preparation = save_photo((640, 400)), PREPARATION._replace(version=1)
    (picture,) = read_pictures([path], preparation)
    assert (picture.pixels == read_pixels(path, preparation, Scale(()))).all()


def test_files_are_decoded_in_the_background(monkeypatch):
    threads = []
    monkeypatch.setattr(
        pictures, "read_photo", lambda *given: threads.append(threading.get_ident()) or read_photo(*given)
    )
    paths = sorted(Path("new").glob("*/*"))
    assert [each.name for each in read_pictures(paths, PREPARATION)] == list(map(str, paths))
    assert threads and threading.get_ident() not in threads


def test_frames_that_share_one_buffer_are_each_read_before_the_next_is_made():
    frames = [np.asarray(each) for each in crops("china", 40)]

    def camera():
        buffer = np.empty_like(frames[0])
        for frame in frames:
            buffer[:] = frame
            yield buffer

    np.testing.assert_equal(*(list(read_pictures(each, PREPARATION)) for each in (camera(), frames)))


def test_a_decoder_at_work_hides_no_other_warning():
    with pytest.warns(UserWarning, match="mine"), QUIET:
        warnings.warn("mine", stacklevel=1)

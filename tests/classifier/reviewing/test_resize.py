"""`--resize`: how a picture is made square."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.commands import run
from support.pictures import crops
from support.reviewing import SMALL, TOWER

from aristotelian import AristotelianError, ImageClassifier
from aristotelian.classifier.inputs.resizing import to_square


@pytest.mark.parametrize(("resize", "columns"), [("crop", 0), ("pad", 2), ("stretch", 2)])
def test_only_the_crop_loses_the_edge_of_a_wide_picture(resize, columns):
    wide = np.zeros((20, 60, 3), np.uint8)
    wide[:, :6] = 255
    pixels = to_square(Image.fromarray(wide), 20, resize)
    assert (pixels.shape, np.count_nonzero(pixels[10, :, 0] > 128)) == ((20, 20, 3), columns)
    assert pixels[0, 0].any() == (resize == "stretch")
    assert to_square(Image.new("RGB", (5000, 1)), 20, resize).shape == (20, 20, 3)


@pytest.mark.parametrize("resize", ["crop", "pad", "stretch"])
def test_a_model_keeps_its_resize_and_fit_warns_only_of_a_crop(resize, capsys):
    crops("china", 1)[0].resize((180, 60)).save(wide := Path("new", TOWER, "wide.png"))
    run("fit", "new", "-o", "my.model", *SMALL, "--resize", resize)
    assert bool(re.search("67%.*1 image of 7.*--resize", capsys.readouterr().err)) == (resize == "crop")
    model = ImageClassifier.load("my.model")
    assert model.resize == resize
    assert (np.asarray(model.explain(wide).image) == to_square(Image.open(wide), 56, resize)).all()


def test_an_unknown_resize_is_refused():
    with pytest.raises(AristotelianError, match="Unknown resize 'squash'"):
        ImageClassifier(resize="squash").fit([], [])

"""A model of an earlier release gets the pixels that it got then, or a reason."""

from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from support.files import write_dicom

from aristotelian.classifier.inputs.pictures import read_pixels
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.images.decoding.bit_depth import Scale, Unreadable

NEW = BackboneConfig.of("resnet18", "random", 32, "crop")
EARLIER = replace(NEW, version=1)


def test_an_earlier_model_sees_a_photo_without_its_colour_profile(tmp_path):
    linear = bytes(imagecodecs.cms_profile("gray", whitepoint=[0.3127, 0.329, 1], gamma=1.0))
    Image.new("L", (8, 8), 55).save(path := tmp_path / "photo.png", icc_profile=linear)
    assert [read_pixels(path, config.preparation, Scale()).max() for config in (EARLIER, NEW)] == [55, 128]


def test_an_earlier_model_refuses_a_scan_that_is_now_scaled_otherwise(tmp_path):
    write_dicom(path := tmp_path / "scan.dcm", np.full((8, 8), -1024, np.int16), Modality="CT")
    assert not read_pixels(path, NEW.preparation, Scale()).any()
    with pytest.raises(Unreadable, match="Fit the model again"):
        read_pixels(path, EARLIER.preparation, Scale())

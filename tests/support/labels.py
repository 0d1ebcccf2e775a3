"""Write small folders and tables of labelled images in the working folder, and list them."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from aristotelian import AristotelianError
from aristotelian.images.labels.labelled import list_labelled
from aristotelian.images.labels.options import ReadOptions


def write(*names, mask=False):
    for name in names:
        pixels = np.random.default_rng(list(name.encode())).integers(0, 256, (16, 16), np.uint8)
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels > 128 if mask else pixels).save(name)


def read(source=".", use="all", classes=(), **options):
    return list_labelled(Path(source), ReadOptions(**options), use=use, classes=classes)


def table(text, name="labels.csv", **options):
    Path(name).write_text(text, encoding="utf-8")
    return read(name, **options)


def labels(listing):
    return {listing.name(photo.path): photo.label for photo in listing.photos}


def refusal(reader, *arguments, **options):
    with pytest.raises(AristotelianError) as error:
        reader(*arguments, **options)
    return str(error.value)

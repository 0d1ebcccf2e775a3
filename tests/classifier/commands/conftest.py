"""Each test runs with real weights, in a copy of a folder that has two models and none of their training images."""

import shutil
from pathlib import Path

import pytest
from support.classifying import CLASSES, fit
from support.commands import run
from support.pictures import write_classes


@pytest.fixture(scope="module")
def fitted(empty_folder):
    run(*fit(write_classes(Path("photos"), CLASSES, 6)))
    run(*fit("photos", "search.model", "--method", "search"))
    shutil.rmtree("photos")
    write_classes(Path("new"), CLASSES, 2, seed=1)
    return empty_folder


@pytest.fixture(autouse=True)
def folder(copy_of_fitted):
    """Give every test its own copy."""

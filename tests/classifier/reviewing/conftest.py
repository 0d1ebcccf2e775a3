"""Each test runs in a copy of one folder, which has a fitted model and some new images."""

from pathlib import Path

import pytest
from support.commands import run
from support.pictures import write_classes
from support.reviewing import CLASSES, SMALL, TOWER, WRONG


@pytest.fixture(scope="module")
def fitted(empty_folder):
    write_classes(Path("photos"), CLASSES, 6)
    Path(WRONG).parent.mkdir()
    Path("photos", TOWER, "0-0.png").rename(WRONG)
    run("fit", "photos", "-o", "my.model", *SMALL, "--group-pattern", r"([^/]*)\.png")
    write_classes(Path("new"), CLASSES, 2, seed=1)
    return empty_folder


@pytest.fixture(autouse=True)
def folder(copy_of_fitted):
    """Give every test its own copy."""

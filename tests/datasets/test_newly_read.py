"""A store of the first release skipped some files that are now read, so it must not pass for today's."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import studies
from support.files import write_dicom, write_heic

from aristotelian.datasets.store import ImageStore
from aristotelian.study.dag import sources

GREY = np.random.RandomState(0).randint(0, 256, (32, 32), np.uint8)
STUDY = {"datasets.mine": {"images": "photos", "skip_unreadable": True}, "all_way.datasets": ["mine"]}


def write_jpeg(path, change):
    Image.fromarray(GREY).save(path)
    path.write_bytes(change(path.read_bytes()))


# name: (how it is written, whether the first release skipped it and we read it)
FILES = {
    "phone.heic": (lambda path: write_heic(path, GREY, 0), True),
    "scan.dcm": (lambda path: write_dicom(path, GREY.astype(np.uint16)), True),
    "unfinished.jpg": (lambda path: write_jpeg(path, lambda whole: whole[:-2]), True),
    "whole.jpg": (lambda path: write_jpeg(path, lambda whole: whole), False),
    "trailer.jpg": (lambda path: write_jpeg(path, lambda whole: whole + b"\xff\xda video"), False),
    "cut.jpg": (lambda path: write_jpeg(path, lambda whole: whole[:-300]), False),
    "empty.heic": (Path.touch, False),
}


@pytest.mark.parametrize("name", FILES)
def test_only_a_file_that_was_skipped_and_is_now_read_changes_the_key(tmp_path, monkeypatch, name):
    studies.enter(tmp_path, monkeypatch)
    for number in range(8):
        (folder := Path("photos", "ab"[number % 2])).mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), number).save(folder / f"{number}.png")
    write, newly_read = FILES[name]
    write(Path("photos/a", name))
    graph = studies.graph_of(STUDY)
    node = graph.store("mine")
    if newly_read:
        assert f"a/{name}" in ImageStore(studies.make(graph, node)).names()
    monkeypatch.setattr(sources, "is_newly_read", lambda path: False)
    assert (studies.graph_of(STUDY).store("mine").key != node.key) == newly_read

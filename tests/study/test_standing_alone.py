"""A study's features in a folder that lacks the user's images or weights."""

import shutil
from pathlib import Path

import pytest
from support import standins, studies

from aristotelian import AristotelianError
from aristotelian.study.dag.standing_alone import check_can_run, describe_absent, keep_records

FOLDERS = {"datasets.mine.images": "photos", "all_way.datasets": "mine", "episodic.datasets": []}
TABLE = FOLDERS | {"datasets.mine.images": "labels.csv"}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch)
    standins.class_folders(Path("photos"), classes=2, images=6)
    rows = [f"{path},{path.parent.name}\n" for path in sorted(Path("photos").glob("*/*"))]
    Path("labels.csv").write_text("".join(["path,label\n", *rows]))


def recorded(changes):
    graph = studies.graph_of(changes)
    studies.make(graph, graph.store("mine"))
    keep_records(graph)
    shutil.rmtree("data/images")
    return graph.store("mine").key


def key(changes):
    return studies.graph_of(changes).store("mine").key


@pytest.mark.parametrize("changes", [FOLDERS, TABLE], ids=["folders", "table"])
def test_absent_images_keep_their_key_and_stop_only_the_jobs_that_read_them(changes):
    before = recorded(changes)
    shutil.rmtree("photos")
    standins.write_files(Path("photos"), {".gitignore": b"*"})
    graph = studies.graph_of(changes)
    assert graph.store("mine").key == before
    assert "lacks the images of mine" in describe_absent(graph)[0]
    check_can_run(graph, graph.scores("mine", "toy-vit", "all_way"))
    with pytest.raises(AristotelianError, match="lacks the images of mine"):
        check_can_run(graph, graph.features("mine", "toy-vit", "all_way")[0])


def test_images_that_are_here_count_instead_of_the_record():
    before = recorded(FOLDERS)
    next(Path("photos").glob("*/*")).unlink()
    assert key(FOLDERS) != before
    shutil.rmtree(next(Path("photos").iterdir()))
    with pytest.raises(AristotelianError, match="class"):
        key(FOLDERS)


def test_a_table_with_some_of_its_images_or_other_labels_is_not_taken_for_the_recorded_one():
    recorded(TABLE)
    next(Path("photos").glob("*/*")).unlink()
    with pytest.raises(AristotelianError, match=r"labels\.csv"):
        key(TABLE)
    shutil.rmtree("photos")
    Path("labels.csv").write_text(Path("labels.csv").read_text().replace(",c1", ",c0", 1))
    with pytest.raises(AristotelianError, match=r"labels\.csv"):
        key(TABLE)


@pytest.mark.parametrize("change", [{"seed": 1}, {"datasets.mine.per_class": 5}, {"datasets.mine.images": "fotos"}])
def test_a_record_holds_only_for_its_own_settings(change):
    recorded(FOLDERS)
    shutil.rmtree("photos")
    with pytest.raises(AristotelianError, match=r"There is no [a-z]+otos"):
        key(FOLDERS | change)


def test_absent_weights_keep_their_key_and_other_weights_do_not():
    changes = FOLDERS | {"backbones.toy-vit": {"base": "resnet18", "weights": "net"}}
    files = {"config.json": b'{"architecture": "resnet18"}', "model.safetensors": b"one"}
    standins.write_files(Path("net"), files)
    graph = studies.graph_of(changes)
    before = graph.weights("toy-vit")
    studies.make(graph, before)
    keep_records(graph)
    shutil.rmtree("net")
    absent = studies.graph_of(changes).weights("toy-vit")
    assert (absent.key, absent.settings) == (before.key, before.settings)
    standins.write_files(Path("net"), files | {"model.safetensors": b"other"})
    assert studies.graph_of(changes).weights("toy-vit").key != before.key

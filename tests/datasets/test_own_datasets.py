"""A user's folder or table, and a model from outside the catalogue, through a study's config alone."""

import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import standins, studies
from support.pictures import write_classes
from support.workflow import STUDY_FILE, Run, checkout, configure

from aristotelian import AristotelianError
from aristotelian.datasets.own import list_own
from aristotelian.datasets.store import ImageStore
from aristotelian.study.dag.result_nodes import clear_leftovers, result_nodes

CLASSES = {"NA": "china", "007": "flower", "数字": "digit"}
OWN = {"all_way.datasets": ["mine"], "episodic": None, "datasets.mine.images": "photos"}


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_classes(tmp_path / "photos", CLASSES, 10)


def splits(source, seed=0, ways=None):
    return {file.name: file.split for file in list_own(str(source), seed, ways).files}


def write_table(photos, split):
    rows = [f"{path.relative_to(photos)},{path.parent.name},{split(path)}\n" for path in photos.glob("*/*.png")]
    (photos / "labels.csv").write_text("path,label,split\n" + "".join(rows))
    return photos / "labels.csv"


def test_a_seeded_split_takes_a_fifth_of_each_class_and_follows_the_content(photos):
    before = splits(photos)
    shares = {"train": 6, "validation": 2, "test": 2}
    assert Counter((name.split("/")[0], split) for name, split in before.items()) == {
        (label, split): count for label in CLASSES for split, count in shares.items()
    }
    assert splits(photos, seed=1) != before
    shutil.copy(photos / "NA/0-0.png", photos / "NA/a copy.png")
    assert splits(photos) == before


def test_a_tables_own_test_split_stands_and_validation_comes_from_training(photos):
    found = splits(write_table(photos, lambda path: "Test" if path.stem < "0-3" else "train"))
    assert {name for name in found if found[name] == "test"} == {
        f"{label}/0-{n}.png" for label in CLASSES for n in range(3)
    }
    assert Counter(found.values())["validation"] == 3


def test_what_cannot_be_split_is_named(photos):
    with pytest.raises(AristotelianError, match="3 classes to split, and 5-way episodes need 8"):
        splits(photos, ways=5)
    with pytest.raises(AristotelianError, match="is in two splits"):
        splits(write_table(photos, lambda path: "test" if path.stem < "0-3" else "train"), ways=2)
    Image.open(photos / "NA/0-0.png").save(photos / "007/copy.bmp")
    with pytest.raises(AristotelianError, match=r"two labels.*007/copy\.bmp.*NA/0-0\.png"):
        studies.make(graph := studies.graph_of(OWN), graph.store("mine"))


def test_the_key_follows_the_images_and_not_their_place(photos):
    key = studies.graph_of(OWN).store("mine").key
    shutil.copytree(photos, "moved")
    assert studies.graph_of(OWN | {"datasets.mine.images": "moved"}).store("mine").key == key
    write_classes(photos, CLASSES, 1, seed=1)
    assert studies.graph_of(OWN).store("mine").key != key


def test_an_unreadable_image_stops_the_study_unless_it_is_skipped(photos):
    for label in CLASSES:
        (photos / label / "bad.jpg").touch()
    Image.open(photos / "NA/0-0.png").save(photos / "NA/again.bmp")
    with pytest.raises(AristotelianError, match=r"(?s)datasets\.mine\.skip_unreadable.*bad\.jpg: it is no JPEG"):
        studies.make(graph := studies.graph_of(OWN), graph.store("mine"))
    graph = studies.graph_of(OWN | {"datasets.mine.skip_unreadable": True})
    assert len(ImageStore(studies.make(graph, graph.store("mine"))).labels) == 30


def test_every_conflict_is_named_and_a_key_leaves_them_out(photos):
    for number in (0, 1):
        Image.open(photos / f"NA/0-{number}.png").save(photos / f"007/resaved{number}.bmp")
    (photos / "NA/bad.jpg").touch()
    with pytest.raises(AristotelianError, match=r"(?s)bad\.jpg.*skip_conflicts(.*resaved\d){2}"):
        studies.make(graph := studies.graph_of(OWN), graph.store("mine"))
    for number in (2, 3):
        shutil.copy(photos / f"NA/0-{number}.png", photos / f"007/copy{number}.png")
    with pytest.raises(AristotelianError, match=r"(?s)skip_conflicts(.*copy\d){2}"):
        studies.graph_of(OWN).store("mine")  # Identical files are found with no job.
    graph = studies.graph_of(OWN | {"datasets.mine.skip_conflicts": True, "datasets.mine.exclude": "bad*"})
    assert Counter(ImageStore(studies.make(graph, graph.store("mine"))).labels) == {"NA": 6, "007": 10, "数字": 10}


def test_keys_name_a_tables_columns_and_choose_its_images(photos):
    rows = [f"{path.parent.name}/{path.stem},{path.parent.name}\n" for path in photos.glob("*/*.png")]
    (photos / "ids.csv").write_text("id,dx\n" + "".join(rows))
    with pytest.raises(AristotelianError, match="`path_column` and `label_column`"):
        splits(photos / "ids.csv")
    keys = {"images": "photos/ids.csv", "path_column": "id", "label_column": "dx", "per_class": 4}
    graph = studies.graph_of(OWN | {"datasets.mine": keys | {"include": ["NA/*", "007/*"]}})
    assert Counter(ImageStore(studies.make(graph, graph.store("mine"))).labels) == {"NA": 4, "007": 4}
    with pytest.raises(AristotelianError, match="per_class applies only to a dataset of your own"):
        studies.graph_of({"datasets.breastmnist.per_class": 4})


def test_deep_images_keep_their_own_scales_unless_a_key_shares_one(photos, caplog):
    for name, peak in (("NA/deep.png", 1000), ("007/deep.png", 1030)):
        Image.fromarray(np.full((8, 8), peak, np.uint16)).save(photos / name)
    for shared, levels in ((False, [64, 249]), (True, [62, 64])):
        graph = studies.graph_of(OWN | {"datasets.mine.shared_scale": shared})
        store = ImageStore(studies.make(graph, graph.store("mine")), "photos")
        rows = [row for row, name in enumerate(store.names()) if "deep" in name]
        assert sorted(pixels.max() for pixels in store.read(rows)) == levels
    assert caplog.text.count("shared_scale: true") == 1


def test_episodes_come_from_held_out_classes_of_a_folder(photos):
    write_classes(photos, {f"{kind} again": kind for kind in CLASSES.values()}, 10, seed=1)
    changes = OWN | {"all_way": None, "episodic": studies.TINY["episodic"] | {"datasets": ["mine"], "ways": 2}}
    changes["episodic"] = changes.pop("episodic")
    homes = {(name.split("/")[0], split) for name, split in splits(photos, 42, ways=2).items()}
    assert Counter(split for _, split in homes) == {"train": 2, "validation": 2, "test": 2}
    assert "mine 5-shot" in studies.render(studies.graph_of(changes), "table3")["md"].read_text()


def test_convnext_swin_and_a_vit_with_registers_run_and_get_their_figures(tmp_path):
    standins.write_vit_with_registers(tmp_path / "weights")
    backbones = {
        "next": {"base": "timm/convnext_atto", "weights": "random"},
        "swin": {"base": "timm/swin_tiny_patch4_window7_224", "weights": "random"},
        "facebook/dinov2-with-registers-small": {"weights": "weights"},
    }
    changes = OWN | {"backbones": backbones, "all_way.backbones": list(backbones), "sweep.n_words": 4}
    graph = studies.graph_of(changes)
    sweep = pd.read_csv(studies.render(graph, "sweep")["csv"])
    assert sweep.groupby("backbone", sort=False)["layer"].nunique().tolist() == [12, 13, 3]
    figures = {"layers_convnext_all_way", "layers_swin_all_way", "figure15"}
    assert figures <= set(result_nodes(graph))
    files = studies.render(graph, "layers_swin_all_way")
    assert len(clear_leftovers(studies.graph_of(OWN))) == 2
    assert not files["png"].exists()
    with pytest.raises(AristotelianError, match="Unknown layer 'block99'"):
        studies.render(studies.graph_of(changes | {"all_way.layer": "block99"}), "all_way")


def test_snakemake_runs_a_table_with_a_backbone_named_by_its_repository(photos, tmp_path):
    folder, name = checkout(tmp_path / "the project"), "facebook/dinov2-with-registers-small"
    standins.write_vit_with_registers(folder / "weights")
    table = write_table(photos, lambda path: "train")
    own = {"backbones": {name: {"weights": "weights"}}, "all_way.backbones": [name], "datasets.mine.images": str(table)}
    configure(folder, {"all_way.layer": "norm"} | own | {"all_way.datasets": ["mine"], "episodic": None})
    Run(folder, "results/tiny/all_way.csv", "--cores", "1", "--configfile", STUDY_FILE).ran()
    scores = pd.read_csv(folder / "results/tiny/all_way.csv")
    assert scores[["dataset", "backbone", "n_evaluated"]].drop_duplicates().to_numpy().tolist() == [["mine", name, 6]]

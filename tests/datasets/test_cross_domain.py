"""EuroSAT and HAM10000, on small stand-ins."""

import io
import shutil
from collections import Counter
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import studies

from aristotelian import AristotelianError
from aristotelian.datasets.readers.shares import split_each_class
from aristotelian.datasets.store import ImageStore
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.study.config import scope
from aristotelian.study.dvc import pipeline

CLASSES = ["akiec", "bcc", "bkl", "df", "mel", "nv"]
TABLE = Path("ham/HAM10000_metadata.csv")
STUDY = {"all_way": None, "episodic.datasets": ["eurosat", "ham10000"], "datasets": {"ham10000": {"folder": "ham"}}}


def jpeg(seed):
    pixels = np.random.RandomState(seed).randint(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(pixels).save(content := io.BytesIO(), "JPEG")
    return content.getvalue()


def archive(members):
    with ZipFile(content := io.BytesIO(), "w") as file:
        for name, member in members.items():
            file.writestr(name, member)
    return {"eurosat/EuroSAT.zip": content.getvalue()}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Each has 20 images or lesions in each of 6 classes. The first 30 lesions have a second image."""
    members = {f"2750/{CLASSES[n % 6]}/{CLASSES[n % 6]}_{n}.jpg": jpeg(n) for n in range(120)}
    studies.enter(tmp_path, monkeypatch, archive(members))
    lines = ["lesion_id,image_id,dx,age"]
    for number in reversed(range(150)):
        (folder := Path(f"ham/part_{number % 2}")).mkdir(parents=True, exist_ok=True)
        (folder / f"ISIC_{number:03}.jpg").write_bytes(jpeg(number))
        lines.append(f"HAM_{number % 120},ISIC_{number:03},{CLASSES[number % 6]},")
    TABLE.write_text("\n".join(lines))


def store_of(dataset, **changes):
    graph = studies.graph_of(STUDY | changes)
    return ImageStore(studies.make(graph, graph.store(dataset)))


@pytest.mark.parametrize("dataset", ["eurosat", "ham10000"])
def test_episodes_draw_from_every_class_and_score_no_image_that_served_before(dataset):
    graph, store = studies.graph_of(STUDY), store_of(dataset)
    assert Counter(store.splits) == {"train": 12, "validation": 36, "test": 72}
    sweep, episodes = (
        Plan.load(studies.make(graph, graph.plan(dataset, experiment))) for experiment in ("sweep", "episodic")
    )
    scored = np.union1d(episodes.images[episodes.evaluated], episodes.images[episodes.labelled])
    assert sorted(set(store.labels[scored])) == CLASSES
    assert not np.isin(scored, [*sweep.images, *episodes.images[episodes.unlabelled]]).any()


def test_the_shares_do_not_depend_on_the_order_of_the_images():
    labels = {f"image{number}": "a" for number in range(10)}
    assert split_each_class(labels) == split_each_class(dict(reversed(labels.items())))
    assert [name for name, split in split_each_class(labels).items() if split == "train"] == ["image0"]


def test_each_lesion_gives_its_first_image_wherever_that_lies():
    before = store_of("ham10000")
    assert sorted(Path(name).stem for name in before.names()) == [f"ISIC_{number:03}" for number in range(120)]
    shutil.move("ham/part_0", "ham/part_1/deeper")
    after = store_of("ham10000")
    assert (after.digests.tolist(), after.checksums) == (before.digests.tolist(), before.checksums)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: shutil.rmtree("ham"), "There is no folder ham"),
        (TABLE.unlink, "ham has no HAM10000_metadata.csv"),
        (lambda: TABLE.write_text(""), "no column lesion_id, image_id, dx"),
        (lambda: TABLE.write_bytes(b"\xff\xfe"), "Could not read ham/HAM10000_metadata.csv"),
        (lambda: TABLE.write_text("lesion_id,image_id,dx\n"), "has no rows"),
        (lambda: TABLE.write_text("lesion_id,image_id,dx\na,b"), "line 2: dx is empty"),
        (lambda: TABLE.write_text("lesion_id,image_id,dx\na,b,nv\na,c,mel"), "line 3: a is both nv and mel"),
        (lambda: shutil.rmtree("ham/part_1"), "lacks the images of 60 of its table's 120 lesions: ISIC_001"),
        (lambda: Path("ham/part_0/ISIC_000.jpg").write_text("no"), "ISIC_000.jpg cannot be read"),
    ],
)
def test_a_wrong_copy_of_ham10000_is_explained(spoil, message):
    spoil()
    with pytest.raises(AristotelianError, match=message):
        store_of("ham10000")


@pytest.mark.parametrize(
    ("members", "message"), [({"a.txt": b""}, "it has no 2750/"), ({"2750/a/a_1.jpg": b""}, "a_1.jpg is not a whole")]
)
def test_a_wrong_archive_of_eurosat_is_explained(tmp_path, monkeypatch, members, message):
    studies.enter(tmp_path, monkeypatch, archive(members))
    with pytest.raises(AristotelianError, match=message):
        store_of("eurosat")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"datasets": {}}, "Set datasets.ham10000.folder"),
        ({"datasets": {"ham10000": {"folder": "ham", "way": "folders"}}}, "way does not apply to ham10000"),
        ({"datasets": {"eurosat": {"folder": "ham"}}}, "eurosat can only be downloaded"),
        ({"all_way": {"datasets": ["eurosat"], "backbones": ["toy-vit"]}}, "Move it to episodic.datasets"),
    ],
)
def test_wrong_settings_are_explained(changes, message):
    with pytest.raises(AristotelianError, match=message):
        studies.graph_of(STUDY | changes)


@pytest.mark.parametrize("name", ["eurosat", "ham10000"])
def test_a_dataset_of_the_users_own_may_have_either_name(name):
    for label in "01":
        shutil.copytree(f"ham/part_{label}", f"photos/class{label}")
    graph = studies.graph_of({f"datasets.{name}": {"images": "photos"}, "all_way.datasets": [name]})
    assert scope.protocol_of(graph.study, name) == "all_way"
    assert Counter(ImageStore(studies.make(graph, graph.store(name))).labels) == {"class0": 75, "class1": 75}


def test_the_dvc_pipeline_is_written_without_the_folder():
    shutil.rmtree("ham")
    assert "always_changed: true" in pipeline(studies.graph_of(STUDY), "study.yaml", ".", note="", in_checkout=True)


@pytest.mark.parametrize(("ways", "count"), [(5, 12), (4, 0)])
def test_published_episodes_stand_beside_ours_if_they_have_as_many_ways(ways, count):
    changes = {"comparison": {"methods": ["nearest_mean"], "validation": False}, "episodic.layer": "norm"}
    changes |= {"episodic.ways": ways, "episodic.views": 1}
    files = studies.render(studies.graph_of(STUDY | changes), "comparison")
    assert (pd.read_csv(files["csv"])["source"] == "published").sum() == count
    text = files["md"].read_text()
    for phrase in ("| StyleAdv, fine-tuned (published) | 74.9 | 34.0 | 54.5 |", "meta-trained on miniImageNet"):
        assert (phrase in " ".join(text.split())) == bool(count)

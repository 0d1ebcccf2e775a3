"""A user's groups, and copies of one picture, are never on both sides of a split or an episode."""

import shutil
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import studies

from aristotelian import AristotelianError
from aristotelian.datasets import groups
from aristotelian.datasets.own import list_own
from aristotelian.datasets.store import ImageStore
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import load_scores, unpack_groups
from aristotelian.storage import content_digest

PATTERN = {"group_pattern": r"/(\w+)-"}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(names):
    """Each name is a path below `photos`, whose file is `<group>-<anything>.png`."""
    for seed, name in enumerate(names):
        (path := Path("photos", name)).parent.mkdir(parents=True, exist_ok=True)
        coarse = np.random.RandomState(seed).randint(0, 256, (6, 6, 3), np.uint8)
        Image.fromarray(coarse).resize((40, 30)).save(path)


def patients(labels="ab", count=10, each=3):
    return [f"{label}/{label}{patient}-{n}.png" for label in labels for patient in range(count) for n in range(each)]


def group_of(name):
    return Path(name).name.partition("-")[0]


def homes(images):
    found = defaultdict(set)
    for file in images.files:
        found[group_of(file.name)].add(file.split)
    assert {len(splits) for splits in found.values()} == {1}
    return {group: splits.pop() for group, splits in found.items()}


def study(options, **changes):
    own = {"all_way.datasets": ["mine"], "episodic": None, "datasets.mine": {"images": "photos"} | options}
    return studies.graph_of(own | changes)


def test_a_drawn_split_takes_whole_groups_from_a_pattern_or_a_column():
    write(names := patients())
    images = list_own("photos", 0, None, **PATTERN)
    assert Counter(homes(images).values()) == {"train": 12, "validation": 4, "test": 4}
    assert len(images.files) == 60
    Path("photos/t.csv").write_text("path,label,who\n" + "".join(f"{n},{n[0]},{group_of(n)}\n" for n in names))
    assert list_own("photos/t.csv", 0, None, group_column="who").content == images.content


def test_groups_of_several_classes_and_sizes_leave_every_class_in_every_split():
    mixed = [f"{label}/p{patient}-{n}.png" for patient in range(9) for label in "ab" for n in range(1 + patient % 3)]
    write([*mixed, *(f"c/p{patient}-0.png" for patient in range(3)), *(f"a/huge-{n}.png" for n in range(30))])
    for seed in range(10):
        images = list_own("photos", seed, None, **PATTERN)
        assert homes(images)["huge"] == "train"
        assert len({(file.label, file.split) for file in images.files}) == 9


def test_resized_copies_stay_with_their_originals_unasked():
    write(names := patients(each=1))
    for name in names:
        Image.open(f"photos/{name}").resize((80, 60)).save(f"photos/{name}.jpg", quality=80)
    assert Counter(homes(list_own("photos", 0, None)).values()) == {"train": 12, "validation": 4, "test": 4}


def test_a_copy_joins_two_given_groups():
    write(patients())
    shutil.copy("photos/a/a0-0.png", "photos/a/a1-same.png")
    Image.open("photos/a/a1-0.png").save("photos/a/a2-again.jpg")
    for seed in range(5):
        found = homes(list_own("photos", seed, None, **PATTERN))
        assert found["a0"] == found["a1"] == found["a2"]


def test_given_splits_lose_the_earlier_side_of_a_group_and_say_so(caplog):
    given = [f"{split}/{label}/{label}{split}-0.png" for split in ("train", "val", "test") for label in "ab"]
    write([*given, "train/a/atest-1.png", "train/a/aval-1.png", "val/b/btest-1.png"])
    graph = study(PATTERN)
    assert sorted(ImageStore(studies.make(graph, graph.store("mine"))).names()) == sorted(given)
    assert "Leaving out 3 images whose group or copy is also in the validation or test split" in caplog.text


def test_a_copy_with_another_label_is_still_refused_though_it_is_left_out():
    write(f"{split}/{name}" for split in ("train", "test") for name in patients(count=3, each=1))
    Image.open("photos/test/a/a0-0.png").save("photos/train/b/wrong.bmp")
    with pytest.raises(AristotelianError, match=r"two labels.*wrong\.bmp"):
        studies.make(graph := study({}), graph.store("mine"))


def test_too_few_groups_are_named():
    write(patients(count=2, each=6))
    with pytest.raises(AristotelianError, match=r"'a'.*needs 3 or more\. A group's images"):
        list_own("photos", 0, None, **PATTERN)


def test_groups_that_every_class_shares_are_refused_for_episodes():
    write(f"{label}/writer{n}-0.png" for label in "abcde" for n in range(4))
    with pytest.raises(AristotelianError, match="shares all its groups with other classes"):
        list_own("photos", 0, 2, **PATTERN)


def test_no_episode_or_sweep_has_a_group_on_both_sides():
    write([*patients("abcdef", 5), *(f"{label}/shared-0.png" for label in "abcdef")])
    sizes = {"datasets": ["mine"], "ways": 2, "shots": [2], "queries": 3}
    graph = study(PATTERN, all_way=None, episodic=studies.TINY["episodic"] | sizes)
    names = np.array([group_of(name) for name in ImageStore(studies.make(graph, graph.store("mine"))).names()])
    sweep, episodes = (Plan.load(studies.make(graph, graph.plan("mine", each))) for each in ("sweep", "episodic"))
    for plan, labelled, scored in [
        (sweep, sweep.labelled, sweep.evaluated),
        *((episodes, *each) for each in zip(episodes.labelled, episodes.evaluated, strict=True)),
    ]:
        fitted = np.r_[labelled.ravel(), plan.unlabelled]
        assert not set(names[plan.images[fitted]]) & set(names[plan.images[scored.ravel()]])


def test_scores_record_the_group_of_each_scored_image():
    write(patients())
    graph = study(PATTERN)
    names = ImageStore(studies.make(graph, graph.store("mine"))).names()
    scores = load_scores(studies.make(graph, graph.scores("mine", "toy-vit", "all_way")))
    scored = [group_of(name) for name in names[np.frombuffer(scores["images"][0], "<u4")]]
    assert len(set(zip(scored, unpack_groups(scores), strict=True))) == len(set(unpack_groups(scores))) == 4


def test_the_key_follows_the_groups_and_is_as_before_without_any():
    write(patients())
    assert study(PATTERN).store("mine").key != study({}).store("mine").key
    assert study({"group_pattern": "(.*)"}).store("mine").key == study({}).store("mine").key
    images = list_own("photos", 0, None)
    assert images.content == content_digest({"files": [(*file, images.digests[file.name]) for file in images.files]})


def test_only_new_files_are_decoded_and_a_damaged_note_is_made_again(monkeypatch):
    write(patients(each=1))
    decoded, read_photo = [], groups.read_photo
    monkeypatch.setattr(groups, "read_photo", lambda path: decoded.append(path) or read_photo(path))
    list_own("photos", 0, None)
    Image.open("photos/a/a0-0.png").save("photos/a/a0-1.jpg")
    content = list_own("photos", 0, None).content
    with monkeypatch.context() as patch:
        patch.delattr(groups, "copy_groups")
        assert list_own("photos", 0, None).content == content
    assert len(decoded) == 21
    for note in Path(".snakemake/copies").iterdir():
        note.write_bytes(note.read_bytes()[:-3])
    assert list_own("photos", 0, None).content == content

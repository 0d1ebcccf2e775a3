"""Folders and tables as datasets are published, and the options that choose among their images."""

import re
from collections import Counter
from pathlib import Path

import pytest
from support.files import write_workbook
from support.labels import labels, read, refusal, table, write

from aristotelian.images.labels.labelled import list_labelled
from aristotelian.images.labels.options import ReadOptions

FOUR = {"img/1.jpg": "cat", "img/2.jpg": "cat", "img/3.jpg": "dog", "img/4.jpg": "dog"}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("seg_train", "seg_test"),
        ("seg_train/seg_train", "seg_test/seg_test"),
        ("Training Set", "Test Set"),
        ("trainset", "testset"),
        ("TrainImages", "test"),
        ("train2017", "test2017"),
    ],
)
def test_named_splits_are_splits(train, test):
    write(f"{train}/a/1.png", f"{train}/b/2.png", f"{test}/a/3.png")
    assert [photo[1:3] for photo in sorted(read().photos, key=lambda photo: photo.path.name)] == [
        ("a", "train"),
        ("b", "train"),
        ("a", "test"),
    ]
    assert [len(read(use=use).photos) for use in ("train", "test")] == [2, 1]


def test_classes_whose_names_hold_a_splits_word_stay_classes():
    write("bullet_train/day/1.png", "test_tube/day/2.png", "train/3.png")
    assert {photo[1:3] for photo in read(use="test").photos} == {
        (label, None) for label in ("bullet_train", "test_tube", "train")
    }


@pytest.mark.parametrize("flat", ["test", "test/test", "val", "pred"])
def test_a_split_with_no_labels_is_left_out_and_named(flat):
    write("train/a/1.png", "train/b/2.png", f"{flat}/3.png")
    assert len(read().photos) == 2
    assert read().notes == [f"Leaving out 1 image because {flat.split('/')[0]}/ has no labels: {flat}/3.png."]


def test_flat_splits_are_not_taken_for_classes_unless_the_user_insists():
    write("train/1.png", "test/2.png")
    assert "look like splits, not classes" in refusal(read)
    assert len(read(include=["*"]).photos) == 2


@pytest.mark.parametrize(
    ("image", "mask", "option", "glob"),
    [
        ("{}/{}.jpg", "{}/{}.png", "include", "*.jpg"),
        ("{}/{}.png", "{}/{}_mask.png", "exclude", "*_mask*"),
        ("{}/{}.png", "{}/mask_{}.png", "exclude", "mask_*"),
        ("{}/images/{}.png", "{}/masks/{}.png", "exclude", "*/masks/*"),
        ("images/{}/{}.png", "masks/{}/{}.png", "exclude", "*/masks/*"),
    ],
)
def test_masks_are_refused_with_the_flag_that_leaves_them_out(image, mask, option, glob):
    places = [("a", 1), ("a", 2), ("b", 3)]
    write(*(images := [image.format(*place) for place in places]))
    write(*(mask.format(*place) for place in places), mask=True)
    assert re.search(f"look like masks.*--{option} {re.escape(repr(glob))}", refusal(read))
    assert list(labels(read(**{option: [glob]}))) == images
    assert f"`{option}: {glob!r}`" in refusal(read, in_study=True)


def test_photos_of_masks_are_not_masks():
    write("bare/1.png", "bare/2.png", "mask/1.png", "mask/2_mask.png", "mask/2.jpg", "mask/2.png")
    assert len(read().photos) == 6


def test_every_file_is_used_or_accounted_for():
    write("d/train/a/1.png", "d/train/a/2.png", "d/train/a/skip.png", "d/train/b/3.png", "d/test/a/4.png", "d/logo.png")
    for name in ("d/README", "d/train/a/1.xml", "d/train/.DS_Store"):
        Path(name).write_text("words")
    listing = read("d", "train", exclude=["skip*", "typo"], per_class=1)
    everything = {path for path in Path("d").rglob("*") if path.is_file()}
    assert sorted([*listing.left_out, *(photo.path for photo in listing.photos)]) == sorted(everything)
    assert "Leaving out 2 files in no known image format: README, train/a/1.xml." in listing.notes
    assert listing.notes[-1] == "Warning: --exclude 'typo' matches no image."


def test_all_of_a_folders_faults_come_at_once_and_their_flags_settle_them():
    write("train/a/1.png", "train/b/2.png", "train/loose.png", "val/a/3.png", "samples/4.png")
    Path("val/empty").mkdir()
    globs = re.findall("--exclude '(.*?)'", refusal(read))
    assert globs == ["samples/*", "train/loose.png", "val/empty/*"]
    assert len(read(exclude=globs).photos) == 3


def test_per_class_is_a_seeded_draw_that_grows_by_adding():
    write(*(f"{label}/{number}.png" for label in "ab" for number in range(9)), "c/0.png")
    two, four = (labels(read(per_class=count)) for count in (2, 4))
    assert Counter(four.values()) == {"a": 4, "b": 4, "c": 1}
    assert two.items() < four.items()
    assert labels(read(per_class=4, seed=1)) != four == labels(read(Path.cwd(), per_class=4))
    assert "1 or more" in refusal(read, per_class=0)


def test_the_hubs_metadata_gives_the_labels_of_a_folder_and_of_its_splits():
    write("train/1.png", "train/2.png", "train/stray.png", "test/1.png")
    Path("train/metadata.csv").write_text("file_name,label\n1.png,a\n2.png,b\n")
    Path("test/metadata.jsonl").write_text('{"file_name": "1.png", "label": "b"}\n')
    assert labels(read("train")) == {"1.png": "a", "2.png": "b"}
    assert [photo[1:3] for photo in read().photos] == [("b", "test"), ("a", "train"), ("b", "train")]
    assert read().notes == ["Leaving out 1 image that metadata.csv does not list: train/stray.png."]


def test_class_folders_come_before_metadata_unless_a_column_is_named():
    write("a/1.png", "b/2.png")
    Path("metadata.csv").write_text("file_name,kind\na/1.png,x\nb/2.png,y\n")
    assert list(labels(read()).values()) == ["a", "b"]
    assert "To use metadata.csv" in read().notes[-1]
    assert list(labels(read(label_column="kind")).values()) == ["x", "y"]
    Path("metadata.csv").unlink()
    assert "--label-column needs a table" in refusal(read, label_column="kind")


@pytest.mark.parametrize(
    "text",
    [
        "filename,label\n1.jpg,cat\n2.JPG,cat\n3.jpg,dog\n4.jpg,dog\n",
        "image,label\n1,cat\nimg/2,cat\n3,dog\n4,dog\n",
        "filename, cat, dog\n1.jpg, 1, 0\n2.jpg, 1.0, 0.0\n3.jpg, , 1\n4.jpg, False, True\n",
        "img/1.jpg cat\nimg/2.jpg   cat\n3 dog\nimg/4.jpg dog\n",
        "path label\nimg/1.jpg cat\nimg/2.jpg cat\nimg/3.jpg dog\nimg/4.jpg dog\n",
        "cat,1.jpg\ncat,2.jpg\ndog,3.jpg\ndog,4.jpg\n",
    ],
    ids=["bare names", "ids", "one-hot", "a list", "a list with a header", "labels first"],
)
def test_other_kinds_of_table_read_like_paths_and_labels(text):
    write(*FOUR)
    listing = table(text)
    assert (labels(listing), listing.notes) == (FOUR, [])


def test_a_list_may_have_spaces_in_paths_and_labels_but_not_several_numbers():
    write("my photos/1.jpg", "my photos/2.jpg")
    text = "my photos/1.jpg Boeing 707\nmy photos/2.jpg 1\n"
    assert list(labels(table(text, "list.txt")).values()) == ["Boeing 707", "1"]
    assert "Line 3 of list.txt has more cells" in refusal(table, text + "my photos/2.jpg 0 1\n", "list.txt")


def test_a_workbook_is_read_from_its_one_sheet_of_labels_with_whole_numbers_as_typed():
    write(*FOUR)
    rows = [["My photos"], [], ["Image", "Class"], [1, 0], [2, "007"], ["img/3.jpg", 1.5], [4, ""]]
    write_workbook("labels.xlsx", {"About": [["Taken in May"]], "Labels": rows})
    assert labels(read("labels.xlsx")) == {"img/1.jpg": "0", "img/2.jpg": "007", "img/3.jpg": "1.5"}
    write_workbook("labels.xlsx", {"Old": rows, "New": rows})
    assert "several sheets: 'Old', 'New'" in refusal(read, "labels.xlsx")
    Path("labels.xlsx").write_bytes(Path("labels.xlsx").read_bytes()[:200])
    assert "cannot be read as a workbook" in refusal(read, "labels.xlsx")


def test_unknown_columns_are_listed_and_flags_name_them():
    write(*FOUR)
    text = "lesion,image_id,dx,sex\nA,1,cat,0\nA,2,cat,1\nB,3,dog,0\n,4,dog,1\n"
    assert re.search("'lesion', 'image_id', 'dx', 'sex'.*--path-column and --label-column", refusal(table, text))
    assert "--label-column" in refusal(table, text, path_column="image_id")
    assert "no column for --label-column 'dz'" in refusal(table, text, path_column="image_id", label_column="dz")
    listing = table(text, path_column="Image ID", label_column="dx", group_column="lesion")
    assert (labels(listing), [photo.group for photo in listing.photos]) == (FOUR, ["A", "A", "B", None])
    assert listing.notes == ["Warning: The column 'lesion' is empty for 1 image: img/4.jpg."]


def test_another_column_that_could_hold_the_labels_is_pointed_out():
    write(*FOUR)
    assert "--label-column 'class'" in table("path,label,class\n1,0,cat\n").notes[-1]
    one_hot = table("path,cat,dog,remarks\n1,1,0,old\n3,0,1,\n")
    assert list(labels(one_hot).values()) == ["cat", "dog"]
    assert "--label-column 'remarks'" in one_hot.notes[-1]
    assert "Its columns are" in refusal(table, "path,male,smoker,dx\n1,1,0,cat\n3,0,0,dog\n")


def test_a_pattern_finds_groups_in_the_path():
    write("a/p1_left.png", "a/p1_right.png", "b/p2_left.png")
    assert [photo.group for photo in read(group_pattern=r"/(p\d)_").photos] == ["p1", "p1", "p2"]
    assert "no group for 1 image: a/p1_right.png" in refusal(read, group_pattern=r"(p\d)_left")
    assert "needs parentheses" in refusal(read, group_pattern=r"p\d")
    assert "not a valid regular expression" in refusal(read, group_pattern="(")


def test_a_name_that_fits_two_images_is_refused_unless_a_flag_chooses_or_they_are_copies():
    write(*FOUR, "masks/1.png")
    Path("again").mkdir()
    Path("again/3.jpg").write_bytes(Path("img/3.jpg").read_bytes())
    text = "image,label\n1,cat\n3,dog\n"
    assert "Line 2 of labels.csv has '1', which could be img/1.jpg, masks/1.png" in refusal(table, text)
    assert labels(table(text, include=["*.jpg"])) == {"img/1.jpg": "cat", "again/3.jpg": "dog"}


def test_a_missing_file_is_not_replaced_by_its_namesake_in_another_folder():
    write("dog/1.jpg")
    assert list(labels(table("path,label\ncat/1.jpg,cat\n"))) == ["cat/1.jpg"]


def test_all_of_a_tables_faults_come_at_once():
    write(*FOUR)
    said = refusal(table, "file,cat,dog,split\n1,1,1,train\n2,1,0,tset\n,0,1,train\n4,1,1,train\n9,0,1,train\n")
    assert re.findall(r"Line (\d) of labels.csv has (\w+ \w+)", said) == [
        ("2", "several labels"),
        ("5", "several labels"),
        ("3", "the split"),
        ("4", "no path"),
    ]
    assert "not there: 9" in said


def test_rows_with_no_label_and_images_with_no_row_are_counted():
    write(*FOUR)
    assert table("path,label\nimg/1.jpg,cat\nimg/2.jpg,\nimg/3.jpg,\u200b\n").notes == [
        "Leaving out 2 images with no label: img/2.jpg, img/3.jpg.",
        "Leaving out 1 image that labels.csv does not list: img/4.jpg.",
    ]


def test_labels_that_look_the_same_are_one_class_and_a_lone_spelling_stays():
    write(*FOUR)
    listing = table("path,label\n1,B\u00fcs 1\n2,Bu\u0308s\u00a01\n3,B\u00fcs  1\u200b\n4,e\u0301\n")
    assert list(labels(listing).values()) == ["B\u00fcs 1"] * 3 + ["e\u0301"]
    assert list_labelled(Path("labels.csv"), classes=["\u00e9"]).photos[3].label == "\u00e9"


def test_optional_groups_are_read_where_they_apply_and_are_otherwise_absent():
    def groups(listing):
        assert not listing.notes
        return [photo.group for photo in listing.photos]

    write("d/a/p1.png", "d/b/2.png")
    column = {"group_column": "lesion", "groups_optional": True}
    assert groups(read("d", group_pattern=r"(p\d)", groups_optional=True)) == ["p1", None]
    assert groups(read("d", **column)) == [None, None]
    assert groups(list_labelled(Path("d/a"), ReadOptions(**column), label="a")) == [None]
    for header in ("path,label\n", ""):
        assert groups(table(f"{header}p1,a\n2,b\n", **column)) == [None, None]
    assert groups(table("path,label,Lesion\np1,a,L\n2,b,\n", "d/metadata.csv", **column)) == ["L", None]
    assert groups(read("d", **column)) == ["L", None]

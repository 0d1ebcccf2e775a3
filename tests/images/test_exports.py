"""What labelling tools export, and folders whose names are not the classes."""

import json
import re
import zipfile
from pathlib import Path

import pytest
from support.files import write_workbook
from support.labels import labels, read, refusal, table, write

from aristotelian.classifier.inputs.sources import labelled_sources
from aristotelian.images.labels.options import ReadOptions


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def copy_of(name, number):
    return f"{name}_jpg.rf.{number:032x}.jpg"


def groups(listing):
    return [photo.group for photo in listing.photos]


def advised(flag, message):
    return re.search(f"--{flag} '(.*?)'", message)[1]


def test_roboflows_copies_are_one_group_in_folders_and_in_lists():
    write(*(paths := [f"a/{copy_of('x', 1)}", f"a/{copy_of('x', 2)}", f"b/{copy_of('y', 3)}", "b/z.rf.jpg"]))
    expected = ["x_jpg.rf", "x_jpg.rf", "y_jpg.rf", None]
    assert groups(read()) == expected
    assert labelled_sources(paths, list("aabb"), None, ReadOptions(), "train").groups == expected


def test_copies_join_the_groups_that_the_user_gives():
    rows = [("x", "B"), ("x", ""), ("x", "C"), ("y", "C"), ("y", "A"), ("z", "B"), ("v", "D"), ("w", "")]
    names = [copy_of(name, number) for number, (name, _) in enumerate(rows)]
    write(*names)
    text = "path,label,part\n" + "".join(f"{name},a,{row[1]}\n" for name, row in zip(names, rows, strict=True))
    assert groups(table(text, group_column="part")) == [*"AAAAAAD", "w_jpg.rf"]


def test_a_group_that_was_typed_in_two_ways_is_one():
    write("1.png", "2.png", "3.png", "4.png")
    listing = table("path,label,who\n1,a,P7\n2,a,p7\n3,b,P7\n4,b,P70\n", group_column="who")
    assert groups(listing) == ["P7", "P7", "P7", "P70"]
    assert "'p7' as 'P7'" in listing.notes[0]


def test_each_splits_classes_csv_gives_its_labels():
    for split in ("train", "valid", "test"):
        write(*(f"{split}/{number}.jpg" for number in range(3)))
        rows = "filename, Unlabeled, cat, dog\n0.jpg, 0, 1, 0\n1.jpg, 0, 0, 1\n2.jpg, 1, 0, 0\n"
        Path(split, "_classes.csv").write_text(rows)
    expected = {"train/0.jpg": "cat", "train/1.jpg": "dog", "valid/0.jpg": "cat", "valid/1.jpg": "dog"}
    assert labels(read(use="train")) == expected


def test_flat_splits_point_to_their_table_and_to_no_flag_that_makes_them_classes():
    write("train/images/1.png", "test/images/2.png")
    Path("train.csv").touch()
    said = refusal(read)
    assert "train.csv" in said
    assert "--include" not in said


def test_tiny_imagenets_validation_images_take_their_labels_from_its_list():
    write("train/n1/images/1.png", "train/n2/images/2.png", "val/images/3.png", "test/images/4.png")
    assert [photo.label for photo in read().photos] == ["n1", "n2"]
    Path("val/val_annotations.txt").write_text("3.png\tn2\t0\t4\t60\t62\n")
    assert [photo[1:3] for photo in read().photos] == [("n1", "train"), ("n2", "train"), ("n2", "validation")]


def test_a_splits_dummy_class_is_left_out_unless_the_model_has_it():
    write("train/a/1.png", "train/b/2.png", "val/unknown/3.png")
    assert list(labels(read()).values()) == ["a", "b"]
    assert "'unknown'" in read().notes[0]
    assert len(read(classes=["unknown"]).photos) == len(read(include=["*"]).photos) == 3


def test_a_folder_that_only_holds_the_images_is_no_class():
    write("set/images/a/1.png", "set/images/b/2.png", "new/images/3.png", "more/export/a/4.png")
    assert list(labels(read("set")).values()) == ["a", "b"]
    assert "in no class's folder" in refusal(read, "new", classes=["a", "b"])
    assert "it holds classes" in refusal(read, "more", classes=["a", "b"])
    write("set/extras/5.png")
    assert "'images' looks like no class" in refusal(read, "set")


@pytest.mark.parametrize("placeholder", ["Unlabeled", "_unlabeled", "no_label", "unlabelled"])
def test_a_placeholder_is_a_class_only_on_request(placeholder):
    write("d/a/1.png", "d/b/2.png")
    Path("d", placeholder).mkdir()
    assert len(read("d").photos) == 2
    write(f"d/{placeholder}/3.png")
    for listing in (read("d"), table(f"path,label\n1,a\n2,b\n3,{placeholder}\n")):
        assert list(labels(listing).values()) == ["a", "b"]
        assert f"Leaving out 1 image marked {placeholder!r}" in listing.notes[0]
    assert len(read("d", include=["*"]).photos) == len(read("d", classes=[placeholder]).photos) == 3


@pytest.mark.parametrize(
    "cell", ["rust scab", "Rust, scab", "rust+scab", "rust|rot", "['rust', 'rot']", '{"choices": ["a", "b"]}', "[1, 2]"]
)
def test_several_labels_in_a_cell_are_refused_unless_the_flag_or_the_model_keeps_them(cell):
    write("1.png", "2.png", "3.png", "4.png")
    text = f"path\tlabel\n1\trust\n2\tscab\n3\t{cell}\n4\tleaf rust\n"
    said = refusal(table, text)
    assert f"two labels or more: {cell!r}." in said
    assert table(text, include=[advised("include", said)]).photos[2].label == cell
    assert len(table(text, classes=[cell]).photos) == 4


def test_nested_folders_are_pointed_out_with_the_pattern_that_makes_the_inner_ones_classes():
    write(*(f"train/{outer}/{inner}/1.png" for outer in "NS" for inner in "ab"))
    assert list(labels(read()).values()) == list("NNSS")
    listing = read(label_pattern=advised("label-pattern", read().notes[0]))
    assert (list(labels(listing).values()), listing.notes) == (["N/a", "N/b", "S/a", "S/b"], [])


@pytest.mark.parametrize("name", ["{}.{}.jpg", "{}_{}.jpg", "{} ({}).jpg", "{}-x{}y.jpg"])
def test_labels_in_file_names_are_refused_with_the_pattern_that_reads_them(name):
    write(*(f"train/{name.format(label, number)}" for label in ("cat", "dog") for number in (1, 12)))
    listing = read(label_pattern=advised("label-pattern", refusal(read)))
    assert list(labels(listing).values()) == ["cat", "cat", "dog", "dog"]


def test_a_label_pattern_keeps_the_splits_and_must_match_every_image_of_a_labelled_one():
    write("train/cat.1.jpg", "train/dog.1.jpg", "val/dog.2.jpg", "test/1.jpg")
    listing = read(label_pattern="(cat|dog)")
    assert [photo[1:3] for photo in listing.photos] == [("cat", "train"), ("dog", "train"), ("dog", "validation")]
    assert "no label for 1 image: train/cat.1.jpg" in refusal(read, label_pattern="(dog)")
    for text in ("cat.1\ndog.2\n", "file,size\ncat.1,3\ndog.2,4\n"):
        assert list(labels(table(text, label_pattern="(cat|dog)")).values()) == ["cat", "dog"]
    assert "needs parentheses" in refusal(read, label_pattern="cat")
    assert "not both" in refusal(read, label_pattern="(cat)", label_column="kind")


@pytest.mark.parametrize(
    "typed",
    [
        "/data/upload/3/0a1b2c3d-my_shot.jpg",
        "/data/local-files/?d=set%2Fphotos%2Fmy%20shot.jpg",
        "https://example.invalid/bucket/my%20shot.jpg?signature=a/b",
        "C:\\Users\\Ann\\Pictures\\my shot.jpg",
        "/no such folder/photos/my shot.jpg",
        "project/photos/my shot.jpg",
    ],
)
def test_a_path_from_another_machine_is_matched_by_its_end(typed):
    write("photos/my shot.jpg", "3/other.jpg")
    assert labels(table(f"image,label\n{typed},cat\n")) == {"photos/my shot.jpg": "cat"}


def test_no_image_stands_in_for_a_namesake_from_another_machine():
    write("cat/1.jpg", "dog/1.jpg", "dog/2.jpg")
    listing = table("path,label\n/gone/cat/1.jpg,cat\n/gone/cat/2.jpg,cat\nval/dog/1.jpg,dog\n")
    assert list(labels(listing)) == ["cat/1.jpg", "/gone/cat/2.jpg", "dog/1.jpg"]
    assert "could be cat/1.jpg, dog/1.jpg" in refusal(table, "path,label\n/gone/1.jpg,cat\n")
    assert "ends in it too" in refusal(table, "path,label\n/gone/a/2.jpg,cat\n/gone/b/2.jpg,cat\n")


def test_json_is_read_as_a_list_of_objects_or_of_label_studios_tasks_and_is_otherwise_named():
    def task(image, *annotations):
        results = [[{"from_name": "label", "type": "choices", "value": {"choices": each}}] for each in annotations]
        return {"data": {"image": image}, "annotations": [{"result": result} for result in results]}

    write("1.png", "2.png", "3.png")
    plain = [{"image": "1.png", "label": "cat"}, {"image": "2.png", "label": ["dog"]}, {"image": "3.png"}]
    for entries in (plain, [task("1.png", ["cat"]), task("2.png", ["dog"]), task("3.png")]):
        assert labels(table(json.dumps(entries, indent=1), "export.json")) == {"1.png": "cat", "2.png": "dog"}
    assert "two labels" in refusal(table, json.dumps([task("1.png", ["cat", "dog"])]), "export.json")
    assert "is JSON, but not a list" in refusal(table, json.dumps({"images": plain}, indent=1), "coco.json")
    assert "'label' twice" in refusal(table, '[{"image": "1.png", "label": "a", "label": "b"}]', "export.json")


@pytest.mark.parametrize("text", ["1 001.Gull/a.jpg\n2 002.Wren/b.jpg\n", "1 1\n2 2\n"])
def test_a_list_that_cannot_be_read_points_to_the_class_folders(text):
    write("images/001.Gull/a.jpg", "images/002.Wren/b.jpg")
    said = refusal(table, text, "list.txt")
    assert "If the folders in images/ are the classes" in said
    assert "--path-column" not in said


def test_merged_cells_fill_their_rows_and_an_id_finds_its_file_without_its_zeros():
    write("0007.png", "0008.png", "0070.png")
    rows = [["Labels", "", ""], ["image", "label", "who"], [7, "cat", "A"], [8, "", "B"], [70, "dog", ""]]
    write_workbook("labels.xlsx", {"Labels": rows}, merged=["A1:C1", "B3:B4", "C4:C99"])
    listing = read("labels.xlsx", group_column="who")
    assert labels(listing) == {"0007.png": "cat", "0008.png": "cat", "0070.png": "dog"}
    assert groups(listing) == ["A", "B", "B"]


def test_merged_cells_in_an_ods_file_are_refused():
    cell = '<table:table-cell office:value-type="string" table:number-rows-spanned="2"><text:p>a</text:p>'
    sheet = f'<table:table table:name="A"><table:table-row>{cell}</table:table-cell></table:table-row></table:table>'
    with zipfile.ZipFile("labels.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", sheet)
    assert "has merged cells" in refusal(read, "labels.ods")


@pytest.mark.parametrize(
    "text",
    [
        'image,label\n7.0,cat\n"1,234",dog\n',
        "sep=;\n0007.png;cat;\n1234.png;dog;\n",
        "file;cat;dog\n7;1,0;0,00\n1234;0;1.00E+00\n",
    ],
    ids=["formatted ids", "no header", "formatted marks"],
)
def test_what_a_spreadsheet_adds_changes_no_label(text):
    write("0007.png", "1234.png")
    assert labels(table(text)) == {"0007.png": "cat", "1234.png": "dog"}


def test_a_cell_that_is_no_label_or_mark_is_named():
    write("1.png", "2.png", "3.png")
    assert "Line 3 of labels.csv has the spreadsheet's error #N/A" in refusal(table, "path,label\n1,a\n2,#N/A\n")
    assert "line 3 has 'o' under 'cat'" in refusal(table, "path,cat,dog\n1,1,0\n2,o,1\n3,1,0\n")

"""Class folders and label tables, as people have them."""

import csv
import io

import pytest
from support.pictures import crops

from aristotelian import AristotelianError
from aristotelian.images.labels.labelled import list_labelled

LABELS = {"a/1.png": "007", "a/é 2.png": "NA", "b/3.png": "猫, 1.0", "b/4.png": '=say "no"'}


@pytest.fixture
def folder(tmp_path):
    for name in LABELS:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        crops("flower", 1)[0].save(tmp_path / name)
    return tmp_path


def labelled_photos(source):
    return list_labelled(source).photos


def listed(source, folder):
    return {photo.path.relative_to(folder).as_posix(): photo.label for photo in labelled_photos(source)}


def table(header=("path", "label"), row=lambda path, label: (path, label), **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([header, *(row(*each) for each in LABELS.items())])
    return text.getvalue()


SAVED = {
    "clean": table(lineterminator="\n").encode(),
    "Excel's CSV UTF-8": table().encode("utf-8-sig"),
    "Excel's Unicode text": table(delimiter="\t").encode("utf-16"),
    "semicolons, with a hint": ("sep=;\r\n" + table(delimiter=";")).encode(),
    "old Mac": table(lineterminator="\r").encode(),
    "all quoted": table(quoting=csv.QUOTE_ALL).encode(),
    "a title and empty rows": ("My photos,\n,\n" + table() + ",\n\n").encode(),
    "other columns": table(("", " Class ", "File name", "note"), lambda path, label: (1, label, path, "")).encode(),
    "no header": table().partition("\n")[2].encode(),
    "backslashes": table().replace("/", "\\").encode(),
    "decomposed accents": table().replace("é", "e\u0301").encode(),
    "spaces after commas": table().replace("png,", "png , ").encode(),
    "pasted twice": (2 * table()).encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_like_a_clean_one_and_labels_stay_as_typed(folder, way):
    (folder / "labels.csv").write_bytes(SAVED[way])
    assert listed(folder / "labels.csv", folder) == LABELS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("path,label\na/é 2.png,x\n".encode("cp1252"), "not UTF-8"),
        (b"picture,kind\na/1.png,x\n", "no header with the columns"),
        (b"path,label\n", "lists no images"),
        (b"path,label\na/1.png,x\n,y\n", "Line 3 .* has no path"),
        (b"path,label\na/1.png,red, large\n", "Line 2 .* more cells"),
        (b'path,label\na/1.png,"x\nb/3.png,y\n', "in line 2. Check its quotation marks"),
        (b'path,label\na/1.png,"x\nb/3.png,y"\n', "Line 2 .* line break"),
        (b'path\tlabel\na/1.png\t"Best" cats\n', "Check its quotation marks"),
        (b"path,label,Label\na/1.png,x,y\n", "two columns named label"),
        (b"path,label,split\na/1.png,x,tset\n", "Did you mean 'test'"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(folder, content, message):
    (folder / "labels.csv").write_bytes(content)
    with pytest.raises(AristotelianError, match=message):
        labelled_photos(folder / "labels.csv")


def test_litter_is_ignored_and_an_image_is_found_at_any_depth_under_any_name(folder):
    picture = (folder / "a/1.png").read_bytes()
    for name in ("a/._1.png", "a/.cache/5.png", "__MACOSX/a/1.png", "b/@eaDir/3.png", "b/more/6.JPG", "b/7"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(picture)
    for name in ("LICENSE.txt", "a/Thumbs.db", "a/desktop.ini", "b/.DS_Store", "b/BMI notes.txt"):
        (folder / name).write_text("BM is no picture")
    (folder / "a/loop").symlink_to(folder / "a")
    assert listed(folder, folder) == {name: name[0] for name in (*LABELS, "b/more/6.JPG", "b/7")}


def test_folders_named_for_splits_give_the_splits(folder):
    for split, label in (("Train", "a"), ("val", "b")):
        (folder / split).mkdir()
        (folder / label).rename(folder / split / label)
    assert {photo[1:3] for photo in labelled_photos(folder)} == {("a", "train"), ("b", "validation")}
    (folder / "val/b").rename(folder / "other")
    with pytest.raises(AristotelianError, match="Train looks like a split"):
        labelled_photos(folder)


def test_an_empty_class_and_a_loose_image_are_named(folder):
    (folder / "c").mkdir()
    with pytest.raises(AristotelianError, match=f"class folder {folder / 'c'}"):
        labelled_photos(folder)
    (folder / "a/1.png").rename(folder / "1.png")
    with pytest.raises(AristotelianError, match=r"no class's folder: 1\.png"):
        labelled_photos(folder)

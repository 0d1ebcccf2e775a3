"""HAM10000 from the user's own copy, with one image of each lesion, so that no lesion is both support and query."""

import csv
from pathlib import Path

from aristotelian.datasets.own import OwnImages
from aristotelian.datasets.readers.imagenet_folders import ImageFile
from aristotelian.datasets.readers.shares import split_each_class
from aristotelian.datasets.store import IMAGE_SUFFIXES
from aristotelian.digests import remembered_digests
from aristotelian.errors import AristotelianError, first_line, some
from aristotelian.images.files import files_below

# Some copies have the table with no suffix, or with tabs.
_TABLES = ("HAM10000_metadata.csv", "HAM10000_metadata", "HAM10000_metadata.tab")
_COLUMNS = ("lesion_id", "image_id", "dx")
_CURE = f"Set datasets.ham10000.folder to the folder that holds {_TABLES[0]}, with the images anywhere below it."


def list_lesions(folder: Path) -> OwnImages:
    """List each lesion's image with the lowest id. Of several files with one id, the first by path is read."""
    if not folder.is_dir():
        raise AristotelianError(
            f"There is no folder {folder}, and ham10000 is not downloaded for you. Get HAM10000 from its publisher, "
            f"at https://doi.org/10.7910/DVN/DBW86T. {_CURE}"
        )
    labels, names = _first_images(folder), dict[str, str]()
    for path in files_below(folder):
        if path.stem in labels and path.suffix.lower() in IMAGE_SUFFIXES and path.is_file():
            names.setdefault(path.stem, path.relative_to(folder).as_posix())
    if absent := sorted(set(labels) - set(names)):
        raise AristotelianError(
            f"{folder} lacks the images of {len(absent):,} of its table's {len(labels):,} lesions: {some(absent, 3)}. "
            "Unpack both HAM10000_images_part_1.zip and HAM10000_images_part_2.zip there."
        )
    files = sorted(ImageFile(split, labels[image], names[image]) for image, split in split_each_class(labels).items())
    return OwnImages(folder, files, remembered_digests(folder, [file.name for file in files]), [])


def _first_images(folder: Path) -> dict[str, str]:
    """Map the id of each lesion's first image to its diagnosis."""
    if not (table := next((folder / name for name in _TABLES if (folder / name).is_file()), None)):
        raise AristotelianError(f"{folder} has no {_TABLES[0]}. {_CURE}")
    cure = "Replace it with the publisher's table."
    try:
        lines = table.read_text(encoding="utf-8-sig").splitlines() or [""]
        reader = csv.DictReader(lines, delimiter="\t" if "\t" in lines[0] else ",")
        rows = [(reader.line_num, row) for row in reader]
    except (OSError, UnicodeError, csv.Error) as error:
        raise AristotelianError(f"Could not read {table}: {first_line(error)}. {cure}") from error
    if absent := [name for name in _COLUMNS if name not in (reader.fieldnames or ())]:
        raise AristotelianError(f"{table} has no column {some(absent)}. {cure}")
    if not rows:
        raise AristotelianError(f"{table} has no rows. {cure}")
    lesions: dict[str, tuple[str, str]] = {}
    for line, row in rows:
        if empty := [name for name in _COLUMNS if not (row[name] or "").strip()]:
            raise AristotelianError(f"{table}, line {line}: {empty[0]} is empty. {cure}")
        lesion, image, diagnosis = (row[name].strip() for name in _COLUMNS)
        first, earlier = lesions.get(lesion, (image, diagnosis))
        if diagnosis != earlier:
            raise AristotelianError(f"{table}, line {line}: {lesion} is both {earlier} and {diagnosis}. {cure}")
        lesions[lesion] = min(first, image), diagnosis
    return dict(lesions.values())

"""Which downloads and review tables `relabel` and `add` refuse as outdated."""

from pathlib import Path

import pytest
from support.commands import refused, run
from support.reviewing import DIGIT, FLOWER, TOWER, WRONG, changes, labels

from aristotelian import AristotelianError, ImageClassifier
from aristotelian.classifier.review.downloads import check_download, from_suggest
from aristotelian.classifier.review.stamps import Stamp, model_state

FIRST, SECOND = (f"new/007/1-{number}.png" for number in range(2))


def examples():
    return ImageClassifier.load("my.model")._model.examples


def download(name, lines, minute=0, command="audit", state=None):
    """Write a file as a page does, for the model as it is unless a `state` is given."""
    stamp = Stamp(command, state or model_state(examples()), f"2026-01-01T10:{minute:02}:00.000Z")
    Path(name).write_text("path,label,stamp\n" + "".join(f"{line},{stamp}\n" for line in lines), encoding="utf-8")
    return Path(name)


def test_the_newer_download_is_named_however_the_browser_spells_it():
    old, known = download("changes.csv", [f"{WRONG},a"]), examples()
    for minute, name in enumerate(["changes (2).csv", "changes(1).csv", "changes-1.csv", "changes 2.csv"], 1):
        new = download(name, [f"{WRONG},b"], minute)
        old.touch()
        with pytest.raises(AristotelianError) as error:
            check_download(old, known, "relabel")
        assert name in str(error.value)
        check_download(new, known, "relabel")
        old = new


def test_only_a_download_for_this_model_replaces_another_and_a_renamed_one_stands():
    download("changes (1).csv", [f"{WRONG},b"], 1, state="0" * 12)
    check_download(download("changes.csv", [f"{WRONG},a"]), examples(), "relabel")
    download("changes (2).csv", [f"{WRONG},b"], 2)
    check_download(Path("changes.csv").rename("monday.csv"), examples(), "relabel")


def test_a_table_written_by_hand_passes_beside_a_download_but_an_earlier_releases_download_does_not():
    download("changes (1).csv", [f"{WRONG},b"])
    for text in (f"path,label\n{WRONG},a\n", f"path,label,stamp\n{WRONG},a,penny black\n", ""):
        check_download(Path(changes(text)[2]), examples(), "relabel")
    for other in ("new", FIRST, "missing.csv"):
        check_download(Path(other), examples(), "add")
        assert not from_suggest(Path(other))
    Path("changes.csv").write_bytes(f'path,label\r\n"{WRONG}","a"\r\n'.encode())
    assert "changes (1).csv" in refused("relabel", "my.model", "changes.csv")


def test_a_download_that_a_spreadsheet_saved_again_is_still_checked():
    table = download("changes.csv", [f"{WRONG},a"], state="0" * 12)
    table.write_text(table.read_text().replace("&amp;", "").replace(",", ";"), encoding="utf-8-sig")
    assert "for another model" in refused("relabel", "my.model", table)
    assert "Use `relabel`" in refused("add", "my.model", table)


def test_audits_table_can_be_edited_and_applied_again_until_something_else_corrects_the_model(no_backbone):
    run("audit", "my.model")
    table = Path("suspects.csv")
    for old, new in ((FLOWER, DIGIT), (DIGIT, "moss")):
        table.write_text(table.read_text().replace(f"{WRONG},{old}", f"{WRONG},{new}"))
        run("relabel", "my.model", table)
        assert labels()[WRONG] == new
    ImageClassifier.load("my.model").relabel({WRONG: TOWER}).save("my.model")
    assert "could undo a newer change" in refused("relabel", "my.model", table)
    assert labels()[WRONG] == TOWER


def test_a_page_of_suggestions_can_be_added_in_parts_and_corrected_but_does_not_bring_back_a_removed_image():
    page = {"command": "suggest", "state": model_state(examples())}
    run("add", "my.model", download("labels.csv", [f"{FIRST},{FLOWER}"], **page))
    run("add", "my.model", download("labels (1).csv", [f"{FIRST},{FLOWER}", f"{SECOND},{FLOWER}"], 1, **page))
    corrected = download("labels (2).csv", [f"{FIRST},{FLOWER}", f"{SECOND},{DIGIT}"], 2, **page)
    assert "give it to `relabel`" in refused("add", "my.model", corrected)
    run("relabel", "my.model", corrected)
    assert labels()[SECOND] == DIGIT
    run(*changes(f"path,label\n{FIRST},\n"))
    assert "earlier state of the model" in refused("add", "my.model", corrected)


def test_suggests_table_is_told_from_others():
    run("suggest", "my.model", FIRST)
    run("audit", "my.model")
    Path("mine.csv").write_text(f"path,label,suggested\n{FIRST},a,b\n")
    assert [from_suggest(Path(name)) for name in ("next.csv", "suspects.csv", "mine.csv")] == [True, False, False]

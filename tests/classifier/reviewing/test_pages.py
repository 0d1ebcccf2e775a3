"""The pages of `audit`, `suggest` and `evaluate`, in Chromium."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.browser import CHROMIUM, Browser
from support.commands import refused, run
from support.reviewing import DIGIT, FLOWER, TOWER, WRONG, changes, labels, rows

from aristotelian.classifier.evaluation.files import evaluation_files, write_evaluation
from aristotelian.classifier.evaluation.metrics import metrics
from aristotelian.classifier.evaluation.scoring import Evaluation
from aristotelian.classifier.inputs.pictures import NewImage
from aristotelian.classifier.review.downloads import from_suggest


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("This test needs Chromium: apt-get install chromium")
    with Browser(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    """Afterwards, the page must have raised no error, loaded nothing, and made no element out of a name."""
    chromium.resize(1280, 720)
    yield chromium
    chromium.value("localStorage.clear()")
    shutil.rmtree(chromium.downloads, ignore_errors=True)
    assert not chromium.errors
    assert chromium.value("performance.getEntriesByType('resource').length") == 0
    assert chromium.value("[...document.images].every(each => each.naturalWidth && each.src.startsWith('data:'))")
    assert chromium.value("document.documentElement.scrollWidth <= innerWidth")


def test_the_audit_page_takes_keys_and_clicks_survives_a_reload_and_feeds_relabel(browser):
    run("audit", "my.model")
    paths, before, typed = [row["path"] for row in rows("suspects.csv")], labels(), '@du, "x" <i>1'
    browser.open(Path("suspects.html"))
    assert WRONG in browser.texts("article .name")[0]
    browser.press("2", "1", "x", "x", "ArrowLeft", "u", "Enter", *typed, "Enter")
    browser.click("article:nth-child(6) .remove")
    browser.click("article:nth-child(7) .remove")
    browser.click("article:nth-child(7) .undo")
    states = browser.texts("output")
    assert states[:4] == [f"Now {TOWER}", f"Kept as {before[paths[1]]}", "To be removed", f"Now {typed} (new class)"]
    browser.reload()
    assert browser.texts("output") == states
    assert browser.texts("#count") == ["Decided: 5 of 18. In the file: 4. New classes: 1."]
    browser.press("d")
    file = browser.downloaded("changes.csv")
    assert [row["label"] for row in rows(file)] == [f"'{TOWER}", "", f"'{typed}", ""]
    run("relabel", "my.model", file)
    del before[paths[2]], before[paths[5]]
    assert labels() == before | {WRONG: TOWER, paths[3]: typed}


def test_the_suggest_page_feeds_add_from_the_downloads_folder(browser):
    run("suggest", "my.model", "new")
    table = rows("next.csv")
    browser.open(Path("next.html"))
    browser.click("article .choice")
    browser.press("ArrowRight", "x", *"11111", "ArrowLeft", "u")
    browser.reload()
    browser.click("#download")
    assert from_suggest(browser.downloaded("labels.csv"))
    run("add", "my.model", browser.downloaded("labels.csv"))
    added = {name: label for name, label in labels().items() if not name.startswith("photos")}
    paths = [Path(row["path"]).resolve() for row in table[:4] + table[5:]]
    assert added == {str(path): path.parent.name for path in paths}


def audit_page(browser):
    """Audit the model, open the page, and give the paths in the order of the cards."""
    run("audit", "my.model")
    browser.open(Path("suspects.html"))
    return [row["path"] for row in rows("suspects.csv")]


def decided(browser):
    return browser.texts(".decided output")


def test_two_whole_rounds(browser):
    expected = labels()
    for suffix, new_class in (("", "moss"), (" (1)", "fern")):
        paths = audit_page(browser)
        assert decided(browser) == []
        browser.press("Enter", *new_class, "Enter", "x", "d")
        download = browser.downloaded(f"changes{suffix}.csv")
        if suffix:
            assert f"The newer download is '{download}'" in refused(
                "relabel", "my.model", browser.downloads / "changes.csv"
            )
        run("relabel", "my.model", download)
        expected[paths[0]] = new_class
        del expected[paths[1]]
        assert labels() == expected

        run("suggest", "my.model", "new")
        browser.open(Path("next.html"))
        assert decided(browser) == []
        browser.press("Enter", *FLOWER, "Enter", "Enter", *DIGIT, "Enter", "d")
        download = browser.downloaded(f"labels{suffix}.csv")
        if suffix:
            assert f"The newer download is '{download}'" in refused("add", "my.model", browser.downloads / "labels.csv")
        run("add", "my.model", download)
        expected |= zip((str(Path(row["path"]).resolve()) for row in rows("next.csv")), (FLOWER, DIGIT), strict=False)
        assert labels() == expected


def test_choices_outlive_a_new_page_but_not_a_change_of_the_model_even_if_it_is_taken_back(browser):
    audit_page(browser)
    browser.press("2", "d")
    audit_page(browser)
    assert decided(browser) == [f"Now {TOWER}"]
    run("relabel", "my.model", download := browser.downloaded("changes.csv"))
    run(*changes(f"path,label\n{WRONG},{FLOWER}\n"))
    audit_page(browser)
    assert decided(browser) == []
    assert "earlier state of the model" in refused("relabel", "my.model", download)


def test_work_on_a_page_can_go_on_after_its_download_was_applied(browser):
    paths, expected = audit_page(browser), labels()
    browser.press("2", "x", "d")
    run("relabel", "my.model", browser.downloaded("changes.csv"))
    browser.press("x", "ArrowLeft", "ArrowLeft", "ArrowLeft", "u", "d")
    run("relabel", "my.model", browser.downloaded("changes (1).csv"))
    del expected[paths[1]], expected[paths[2]]
    assert labels() == expected


@pytest.mark.parametrize("size", [(1280, 720), (390, 700)])
def test_a_key_acts_only_on_a_card_in_view(browser, size):
    shown = """{
        const box = document.activeElement.closest("article").querySelector("img").getBoundingClientRect();
        document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2)?.tagName === "IMG";
    }"""
    browser.resize(*size)
    audit_page(browser)
    browser.click("article .choice")
    browser.press(*"1" * 12)
    browser.value("scrollTo(0, 0)")
    browser.reload()
    assert browser.value(shown)
    browser.press("x")
    assert decided(browser)[12:] == ["To be removed"]
    for key in ("x", "2", "u", "Enter"):
        browser.click("article:last-child .choice")
        before = decided(browser)
        browser.value("scrollTo(0, 0)")
        browser.press(key)
        assert (decided(browser), browser.value(shown)) == (before, True)
    browser.press("x", "Escape")
    browser.call("Input.dispatchKeyEvent", type="keyDown", key="x", autoRepeat=True)
    assert decided(browser) == before


def test_half_typed_text_is_no_class_and_a_double_click_chooses_once(browser):
    audit_page(browser)
    browser.click("article .choice:nth-child(2)", times=2)
    browser.press("Enter", *"mo", "Escape")
    assert (decided(browser), browser.value("document.querySelector('input').value")) == ([f"Now {TOWER}"], "")
    browser.press("Enter", *"mo")
    browser.click("article:nth-child(2) .remove", times=2)
    assert decided(browser) == [f"Now {TOWER}", "To be removed"]
    assert browser.texts("#count") == ["Decided: 2 of 18. In the file: 2. Typed but not entered: 1."]
    browser.press("Enter", *DIGIT.lower())
    browser.click("h1")
    assert decided(browser)[1].endswith(f" {DIGIT}")


def test_a_new_class_is_marked_and_offered_on_every_card_while_some_image_has_it(browser):
    audit_page(browser)
    browser.press("ArrowRight", "Enter", *"sea moss", "Enter", "4", "Enter", *"Sea_Moss", "Enter")
    browser.click("article .undo")
    browser.press("Enter", *"fern", "Enter")
    browser.reload()
    assert decided(browser) == ["Now fern (new class)", *["Now sea moss (new class)"] * 3]
    assert browser.texts(".new") == ["4sea mossnew", "5fernnew"] * 18
    assert browser.value("[...document.querySelectorAll('option')].map(each => each.value)")[3:] == ["sea moss", "fern"]
    browser.click("article .new")
    assert browser.texts(".new bdi") == ["sea moss"] * 18


def test_the_report_shows_100_classes_whole_and_as_text_and_each_cell_leads_to_its_images(browser):
    classes, truth = [TOWER, *(f"class {number}" for number in range(1, 100))], np.arange(300) % 100
    winners, flags = np.r_[truth[:-60], truth[-60:] - 40], np.zeros(300, bool)
    winners[0], photo = 40, Image.new("RGB", (900, 300))
    images = [NewImage(WRONG, classes[each], "", 0, None, lambda: photo, ()) for each in truth]
    scores = metrics(truth, np.eye(100)[winners], np.arange(300), classes) | {"scored": "unseen", "promises": []}
    scores |= {"answered": 50, "answered_error": 10, "calibration_error": None, "with_own_priors": None}
    outcomes = np.eye(100)[winners], winners, np.ones(300), flags, flags
    write_evaluation(
        Evaluation(images, classes, truth, *outcomes, flags, ~flags, scores, []), evaluation_files(Path(), []), TOWER
    )
    browser.open(Path("report.html"))
    assert browser.texts(".matrix thead bdi") == browser.texts(".matrix tbody bdi") == classes
    cells = np.array([int(text.strip() or 0) for text in browser.texts(".matrix td")]).reshape(100, 100)
    assert (cells.trace(), cells.sum(), cells[40, 0]) == (239, 300, 1)
    assert [text.strip() for text in browser.texts("#pairs tr:nth-child(2) td")] == [TOWER, "class 40", "2", "1", "1"]
    assert len(browser.texts(".matrix a")) == np.count_nonzero(cells)
    assert (len(browser.texts(".roc circle")), len(browser.texts("#answered circle"))) == (100, 1)
    browser.click(".matrix tbody tr:nth-child(42) td:nth-of-type(2) a")
    assert (browser.texts(":target bdi"), browser.texts(":target small")) == (["class 41", "class 1"], [WRONG])
    browser.click(":target button")
    assert browser.texts("dialog[open] p") == [WRONG]
    assert browser.value(
        "const large = document.querySelector('dialog img'); large.width > 600 && large.src.length > 99"
    )
    browser.click("dialog img")
    assert not browser.texts("dialog[open]")
    # The names stay in sight when the matrix is scrolled to its far corner.
    assert browser.value("""{
        const box = document.querySelector(".matrix"), place = name => box.querySelector(name).getBoundingClientRect();
        box.scrollTo(1e5, 1e5);
        const frame = box.getBoundingClientRect();
        place("thead th:last-child").top >= frame.top && place("tbody tr:last-child th").left >= frame.left;
    }""")

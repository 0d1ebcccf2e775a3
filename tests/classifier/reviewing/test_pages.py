"""The pages of `audit`, `suggest` and `evaluate`, in Chromium."""

from pathlib import Path

import numpy as np
import pytest
from support.browser import CHROMIUM, Browser
from support.commands import run
from support.reviewing import TOWER, WRONG, labels, rows

from aristotelian.classifier.evaluation.files import evaluation_files, write_evaluation
from aristotelian.classifier.evaluation.metrics import metrics
from aristotelian.classifier.evaluation.scoring import Evaluation
from aristotelian.classifier.model.examples import NewImage


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("This test needs Chromium: apt-get install chromium")
    with Browser(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    """Afterwards, the page must have raised no error, loaded nothing, and made no element out of a name."""
    yield chromium
    assert not chromium.errors
    assert chromium.value("performance.getEntriesByType('resource').length") == 0
    assert chromium.value("[...document.images].every(each => each.naturalWidth && each.src.startsWith('data:'))")
    assert chromium.value("document.documentElement.scrollWidth <= innerWidth")


def test_the_audit_page_takes_keys_and_clicks_survives_a_reload_and_feeds_relabel(browser):
    run("audit", "my.model")
    paths, before, typed = [row["path"] for row in rows("suspects.csv")], labels(), '@du, "x" <i>1'
    browser.open(Path("suspects.html"))
    assert WRONG in browser.texts("article small")[0]
    browser.press("2", "1", "x", "x", "ArrowLeft", "u", "Enter", *typed)
    browser.click("article:nth-child(6) .remove")
    browser.click("article:nth-child(7) .remove")
    browser.click("article:nth-child(7) .remove")
    states = browser.texts("output")
    assert states[:4] == [f"Now {TOWER}", f"Kept as {before[paths[1]]}", "To be removed", f"Now {typed}"]
    browser.reload()
    assert (browser.texts("output"), browser.texts("#count")) == (states, ["Decided: 5 of 18. In the file: 4."])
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
    run("add", "my.model", browser.downloaded("labels.csv"))
    added = {name: label for name, label in labels().items() if not name.startswith("photos")}
    paths = [Path(row["path"]).resolve() for row in table[:4] + table[5:]]
    assert added == {str(path): path.parent.name for path in paths}


def test_the_report_shows_100_classes_whole_and_as_text(browser):
    classes, truth = [TOWER, *(f"class {number}" for number in range(1, 100))], np.arange(300) % 100
    probabilities, flags = np.eye(100)[np.r_[truth[:-60], truth[-60:] - 40]], np.zeros(300, bool)
    images = [NewImage(WRONG, classes[each], "", 0, lambda: np.zeros((8, 8, 3), np.uint8)) for each in truth]
    scores = metrics(truth, probabilities, np.arange(300), classes)
    result = Evaluation(images, classes, truth, probabilities, flags, flags, scores, [])
    write_evaluation(result, evaluation_files(Path(), []), TOWER)
    browser.open(Path("report.html"))
    assert browser.texts(".matrix thead bdi") == browser.texts(".matrix tbody bdi") == classes
    cells = np.array([int(text.strip() or 0) for text in browser.texts(".matrix td")]).reshape(100, 100)
    assert (cells.trace(), cells.sum(), cells[40, 0]) == (240, 300, 1)
    assert browser.texts("figure small") == [WRONG] * 48
    assert "48 of the 60 mistakes" in browser.value("document.body.innerText")
    # The names stay in sight when the matrix is scrolled to its far corner.
    assert browser.value("""{
        const box = document.querySelector(".matrix"), place = name => box.querySelector(name).getBoundingClientRect();
        box.scrollTo(1e5, 1e5);
        const frame = box.getBoundingClientRect();
        place("thead th:last-child").top >= frame.top && place("tbody tr:last-child th").left >= frame.left;
    }""")

"""What the report's first screen says, and the committed page in Chromium at a laptop's size and a phone's."""

import numpy as np
import pandas as pd
import pytest
from support import made_up
from support.browser import CHROMIUM, Browser
from support.standins import ROOT

from aristotelian.protocols.scores import commonest_class_share
from aristotelian.report import captions, causes, caveats

RESULTS = ROOT / "results/reproduction"
RUN = {"dataset": "cifar_fs", "backbone": "vit-large", "stage": 1}
CELL = {"metric": "cosine", "shots": 1}


@pytest.mark.parametrize(
    ("published", "stage", "ending"),
    [(75, 1, "that the sweep scored alike."), (65, 1, "Unexplained: 1."), (75, 2, "no other layer tried for 1.")],
)
def test_only_layers_that_the_sweep_scored_alike_can_explain_a_cell(published, stage, ending):
    """On 200 images, the margin of 90% is 4.2 points."""
    sweep = pd.DataFrame(RUN | {"layer": list("abc"), "accuracy": [85, 86, 90], "n_evaluated": 200})
    layers = pd.DataFrame(RUN | CELL | {"layer": list("abc"), "accuracy": [60, 70, 80]})
    cells = pd.DataFrame([RUN | CELL | {"published": published, "stage": stage, "verdict": "differs", "difference": 9}])
    assert causes.explain(cells.join(causes.stage_1_ranges(cells, sweep, layers)), "cifar_fs").endswith(ending)


@pytest.mark.parametrize(
    ("rebuilt", "ending"),
    [
        ([], "which was not run. Unexplained: 2."),
        ([("fc100_mtl", "differs", -30)], "where they differ. Unexplained: 2."),
        ([("fc100_mtl", "differs", 8)], "on FC100-MTL, the mean gap falls from 15.0 to 8.0 points."),
    ],
)
def test_a_copy_is_called_a_cause_only_if_its_scores_come_nearer(rebuilt, ending):
    rows = [("fc100", "differs", 10), ("fc100", "differs", 20), *rebuilt]
    cells = pd.DataFrame(rows, columns=["dataset", "verdict", "difference"])
    cells = cells.assign(published=50, tied_low=55, tied_high=75)
    assert causes.explain(cells, "fc100").startswith("The gap is +10.0 to +20.0 points")
    assert causes.explain(cells, "fc100").endswith(ending)


@pytest.mark.parametrize(
    ("accuracies", "words"), [([70, 74], "at every stage"), ([70, 80], "at some stages"), ([76, 80], "is above")]
)
def test_accuracies_are_set_against_the_commonest_class(accuracies, words):
    (share,) = commonest_class_share(pd.DataFrame({"truth": [np.array([2, 0, 2, 2], "<u4").tobytes()]}))
    trials = pd.DataFrame(RUN | {"metric": ["cosine", "euclidean"], "accuracy": accuracies, "commonest_class": share})
    assert share == 75
    assert words in caveats.commonest_class(caveats.against_commonest_class(trials))


def test_what_is_said_of_pretraining_and_of_tiered_imagenet_follows_the_study():
    assert "saw the test classes of miniImageNet and tieredImageNet" in caveats.pretraining(made_up.study())
    assert caveats.pretraining(made_up.study("studies/domains.yaml")).startswith("A pretrained backbone may have seen")
    toy, sweep = {"base": "resnet18", "weights": "random"}, {"datasets": ["mini_imagenet"], "backbones": ["toy"]}
    untrained = made_up.study("studies/families.yaml", backbones={"toy": toy}, sweep=sweep)
    assert caveats.pretraining(untrained) == "The weights of toy are RANDOM, so those scores mean nothing."
    assert not captions.tiered_copy(made_up.study(datasets={"tiered_imagenet": {"way": "folders", "folder": "own"}}))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("Chromium is not installed.")
    with Browser(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


def show(browser, width, height):
    browser.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
    browser.open(RESULTS / "report.html")


def test_a_laptops_first_screen_has_the_whole_summary(browser):
    show(browser, 1280, 720)
    assert browser.value("document.querySelector('#summary').getBoundingClientRect().bottom") <= 720
    (text,) = browser.texts("#summary")
    for words in ("reproduce", "differ", "Unexplained", "Not run", "pretraining", "commonest class", "sharper"):
        assert words in text


def test_tables_3_and_4_have_each_cell_with_the_published_figure_and_the_verdict(browser):
    show(browser, 390, 844)
    rows = browser.value("""[...document.querySelectorAll(".blocks tbody tr")].map(
        row => [...row.querySelectorAll("td")].map(cell => cell.firstChild.textContent))""")
    cells = pd.read_csv(RESULTS / "against_paper.csv", dtype=str)
    assert sorted(rows) == sorted(cells[["accuracy", "published", "verdict"]].to_numpy().tolist())
    assert [heading[:7] for heading in browser.texts("h2")[:2]] == ["Table 3", "Table 4"]
    assert browser.value(
        "[...document.querySelectorAll('.blocks .wide')].every(box => box.scrollWidth <= box.clientWidth)"
    )


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 844)])
def test_nothing_is_out_of_sight_unawares_and_rows_keep_their_names(browser, width, height):
    show(browser, width, height)
    browser.value("document.querySelectorAll('details').forEach(each => each.open = true)")
    frames = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
    browser.call("Runtime.evaluate", expression=frames, awaitPromise=True)
    assert browser.value("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    boxes = browser.value("""[...document.querySelectorAll(".wide")].map(box => {
        box.scrollLeft = box.scrollWidth;
        const left = element => element.getBoundingClientRect().left, name = box.querySelector("tbody tr > *");
        return {
            scrolls: box.scrollLeft > 0,
            says_so: getComputedStyle(box.parentNode, "::before").content.includes("Scroll"),
            named: !name || left(name) >= left(box) - 1,
        };
    })""")
    assert all(box["named"] and box["scrolls"] == box["says_so"] for box in boxes)
    assert width > 390 or any(box["scrolls"] for box in boxes)
    assert len(list(filter(None, browser.texts("figcaption")))) == len(list(RESULTS.glob("*.png")))
    assert not browser.errors

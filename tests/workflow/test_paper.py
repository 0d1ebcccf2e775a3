"""The paper's own config, rules and readers, on stand-in archives and one tiny model for each family."""

import json
import re
import subprocess

import pandas as pd
import pytest
import yaml
from support import standins, studies
from support.browser import CHROMIUM, OPTIONS
from support.server import Server
from support.workflow import Run, checkout

pytestmark = pytest.mark.paper

BACKBONES = {
    "toy-vgg": {"base": "vgg11", "weights": "random"},
    "toy-resnet": {"base": "resnet18", "weights": "random"},
    "toy-vit": {"base": "vit-large-augreg", "weights": "random", "depth": 4, "width": 16},
    "toy-dinov2": {"base": "dinov2-large", "weights": "random", "depth": 4, "width": 16},
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The folder, the run that made Table 3 alone, and the run that made the rest."""
    folder = checkout(tmp_path_factory.mktemp("paper") / "scratch folder")
    config = yaml.safe_load((folder / "config.yaml").read_text())
    config |= {"backbones": BACKBONES, "image_size": 112, "precision": "fp32"}
    config["datasets"] = studies.TINY["datasets"]
    config["sweep"] |= {"backbones": list(BACKBONES), "unlabelled": 12, "labelled_per_class": 1, "evaluated": 12}
    config["all_way"] |= {"datasets": ["breastmnist", "retinamnist"], "backbones": ["toy-dinov2"]}
    config["episodic"] |= {"backbones": ["toy-vit"], "unlabelled": 20, "queries": 3, "episodes": 4}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    with Server() as server:
        server.files = standins.with_sums(studies.mirror_files() | standins.tiered_imagenet_contents(test_images=8))
        table = Run(folder, "--cores", "8", "results/table3.csv", ARISTOTELIAN_MIRROR=server.url)
        table.ran()
        rest = Run(folder, "--cores", "8", ARISTOTELIAN_MIRROR=server.url)
        rest.ran()
    return folder, table, rest


def test_table_3_alone_takes_one_backbone_and_two_datasets(runs):
    folder, table, _ = runs
    assert (table.jobs["weights"], table.jobs["image_store"], table.jobs["extract"]) == (1, 2, 4)
    ours = pd.read_csv(folder / "results/table3.csv").query("source == 'this study'")
    assert ours["dataset"].value_counts().to_dict() == {"mini_imagenet": 18, "tiered_imagenet": 18}
    assert set(ours["selection"]) == {"test"}


def test_a_plain_run_then_makes_every_table_and_figure(runs):
    folder, _, rest = runs
    assert (rest.jobs["table"], rest.jobs["figure"], rest.jobs["extract"]) == (3, 15, 7 * 4 + 7 - 4)
    tables = {f"table{number}.{suffix}" for number in range(1, 5) for suffix in ("csv", "md", "tex")}
    figures = {f"figure{number}.{suffix}" for number in range(1, 16) for suffix in ("png", "pdf")}
    others = {"sweep.csv", "all_way.csv", "episodic.csv", "claims.csv", "metrics.json", "provenance.json"}
    others.add("tied_layers.csv")
    assert {path.name for path in (folder / "results").iterdir()} == tables | figures | others | {"report.html"}
    assert not Run(folder, "--cores", "8").ran()


def test_no_verdict_passes_for_one_on_the_papers_backbones(runs):
    claims = pd.read_csv(runs[0] / "results/claims.csv", index_col="id")
    assert len(claims) >= 12
    assert set(claims.filter(like="headline", axis=0)["verdict"]) == {"not testable"}
    assert claims.loc[claims["verdict"] != "not testable", "scope"].str.contains("RANDOM weights").all()


def test_the_report_opens_alone_in_chromium_with_every_table_and_figure(runs, tmp_path):
    assert CHROMIUM, "This test needs Chromium: apt-get install chromium"
    probe = """<script>onload = () => document.title = JSON.stringify({
        sections: [...document.querySelectorAll("h2")].map(heading => heading.id),
        tables: document.querySelectorAll("table").length,
        figures: [...document.images].filter(image => image.naturalWidth).length,
        fetched: performance.getEntriesByType("resource").length,
        outside: document.querySelectorAll("[src]:not([src^='data:']), [href]:not([href^='#'])").length,
        overflow: document.documentElement.scrollWidth > innerWidth,
    })</script>"""
    page = tmp_path / "report.html"
    page.write_text((runs[0] / "results/report.html").read_text() + probe)
    options = [*OPTIONS, f"--user-data-dir={tmp_path}/user"]
    shown = subprocess.run(
        [CHROMIUM, *options, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=120
    )
    assert json.loads(re.search("<title>(.*?)</title>", shown.stdout)[1]) == {
        "sections": ["table3", "table4", "all-way", "verdicts", "tables", "figures", "provenance"],
        "tables": 5 * 2 + 2 + 1 + 1 + 2,  # Each dataset and shots, Tables 3 and 4, all-way, claims, and settings.
        "figures": 15,
        "fetched": 0,
        "outside": 0,
        "overflow": False,
    }

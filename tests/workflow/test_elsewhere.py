"""A study that runs inside another workflow, or through a storage plugin."""

import shutil

import pytest
import yaml
from support import studies
from support.workflow import RENDERING, SMALL, STUDY_FILE, Run, checkout, configure, tables

pytestmark = pytest.mark.habits

IMPORTER = """
configfile: "settings.yaml"

module manifolds:
    snakefile:
        "../the project/Snakefile"
    config:
        config["study"]

use rule * from manifolds as manifolds_*

rule extract:
    input:
        "results/tiny/table3.csv",
    output:
        "copied.csv",
    shell:
        "cp {input} {output}"
"""
HOOKS = """
onstart:
    manifolds.onstart()

onsuccess:
    manifolds.onsuccess()

onerror:
    manifolds.onerror()
"""


def test_another_workflow_imports_ours_with_a_config_of_its_own(fresh, mirror, undisturbed):
    (folder := fresh.with_name("importer")).mkdir()
    (folder / "Snakefile").write_text(IMPORTER)
    (folder / "settings.yaml").write_text(yaml.safe_dump({"study": studies.tiny(SMALL)}))
    words = ("copied.csv", "--cores", "2")
    assert Run(folder, *words, **mirror).ran()["manifolds_extract"] == 1
    assert (folder / "copied.csv").read_bytes() == tables(undisturbed)["table3.csv"]
    assert not Run(folder, *words).ran()
    assert Run(folder, *words, "--dry-run", "-R", "extract").ran() == {"extract": 1}

    (folder / "Snakefile").write_text(IMPORTER + HOOKS)
    forced = Run(folder, *words, "-R", "manifolds_extract")
    assert set(forced.ran()) == {
        "extract",
        *(f"manifolds_{rule}" for rule in ("extract", "encoders", "episodic", "table")),
    }
    assert "Forward passes: 0" not in forced.output
    assert "Forward passes: " in forced.output


def test_a_second_folder_that_has_only_the_storage_rebuilds_the_tables_with_no_backbone(
    fresh, mirror, undisturbed, tmp_path
):
    storage = tmp_path / "storage"
    words = ("--cores", "2", "--configfile", STUDY_FILE, "--default-storage-provider", "fs")
    words += ("--default-storage-prefix", str(storage))
    Run(fresh, *words, **mirror).ran()
    assert tables(storage) == tables(undisturbed)
    for pattern in ("shard*.parquet", "pixels.bin"):
        assert len(list(storage.rglob(pattern))) == len(list(undisturbed.rglob(pattern))) > 0

    for name in ("results", "data/studies/tiny/sweeps", "data/studies/tiny/episodic"):
        shutil.rmtree(storage / name)
    second = configure(checkout(tmp_path / "second"))
    assert set(Run(second, *words).ran()) - RENDERING == {"sweep", "selection", "encoders", "all_way", "episodic"}
    assert tables(storage) == tables(undisturbed)

    configure(second, {"episodic.n_neighbors": 1})
    assert Run(second, "results/tiny/table3.csv", *words).ran() == {"episodic": 1, "table": 1}
    assert tables(storage)["table3.csv"] != tables(undisturbed)["table3.csv"]

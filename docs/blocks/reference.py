"""The blocks that come from the code: config keys, datasets, backbones and forecast costs."""

import json
from contextlib import chdir
from tempfile import TemporaryDirectory

from blocks.tables import ROOT, table

from aristotelian.backbones.catalog import BACKBONES
from aristotelian.datasets.catalog import DATASETS
from aristotelian.datasets.download.sources import SOURCES
from aristotelian.study.config.load import read_study
from aristotelian.study.config.packaged import packaged_studies
from aristotelian.study.config.schema import SECTIONS, Section
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.status import Status
from aristotelian.study.dag.targets import files_behind, with_pieces_expanded
from aristotelian.study.forecast.work_left import forecast
from aristotelian.units import size_in_words


def key_rows(section: type[Section]) -> list[list[object]]:
    rows: list[list[object]] = []
    for name, field in section.model_fields.items():
        if field.description and not isinstance(field.default, Section):
            default = "required" if field.is_required() else f"`{json.dumps(field.default).replace(chr(34), '')}`"
            rows.append([f"`{name}`", default.replace("`null`", "unset"), field.description])
    return rows


def config_keys() -> str:
    """Tabulate each section's keys, giving once those that the two protocols share."""
    shared = [row for row in key_rows(SECTIONS["all_way"]) if row in key_rows(SECTIONS["episodic"])]
    tables = {}
    for place, section in SECTIONS.items():
        rows = key_rows(section)
        if place in ("all_way", "episodic"):
            tables["Both `all_way` and `episodic`"] = shared
            rows = [row for row in rows if row not in shared]
        tables[f"`{place}`" if place else "Top level"] = rows
    return "\n\n".join(f"## {title}\n\n{table(['key', 'default', 'meaning'], rows)}" for title, rows in tables.items())


def sources() -> str:
    rows: list[list[object]] = [
        [", ".join(f"`{name}`" for name in DATASETS if DATASETS[name].source == key), source.citation, source.licence]
        for key, source in SOURCES.items()
    ]
    return table(["datasets", "credit", "licence"], rows)


def backbones() -> str:
    rows: list[list[object]] = [
        [f"`{name}`", spec.checkpoint, f"`{spec.layers[0]}` to `{spec.layers[-1]}`", (spec.revision or "none")[:8]]
        for name, spec in BACKBONES.items()
    ]
    return table(["name", "checkpoint", "layers", "pinned commit"], rows)


def costs() -> str:
    asked = {
        "`reproduction fc100/episodic --committed-choices`": ("reproduction", ["fc100/episodic"], True),
        "`reproduction`": ("reproduction", [], False),
        "`paper results/table3.csv`": ("paper", ["results/table3.csv"], False),
        "`paper`": ("paper", [], False),
    }
    rows: list[list[object]] = []
    with TemporaryDirectory() as empty, chdir(empty):
        for label, (study, targets, committed) in asked.items():
            graph = Graph(read_study(packaged_studies()[study]), ROOT)
            files = files_behind(status := Status(graph), with_pieces_expanded(graph, targets, committed))
            left = forecast(status, status.pending(files))
            sizes = (left.dataset_bytes + left.weight_bytes, sum(left.disk_bytes.values()))
            rows.append([label, f"{round(left.passes, -2):,}", f"{left.flops / 1e15:,.1f}", *map(size_in_words, sizes)])
    return table(["study and target", "forward passes", "PFLOP", "downloads", "disk"], rows)

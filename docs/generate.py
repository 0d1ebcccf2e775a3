"""Rewrite the parts of the manual that come from the code or from `results/`: `make docs`.

A block lies between `<!-- generated: NAME -->` and `<!-- end -->`, and is what the function NAME returns.
"""

import json
import re
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from aristotelian.backbones.catalog import BACKBONES
from aristotelian.config.schema import SECTIONS, Section, Study
from aristotelian.datasets.catalog import DATASETS
from aristotelian.datasets.sources import SOURCES

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(header: list[str], rows: list[list[object]]) -> str:
    padded = tabulate(rows, header, tablefmt="github", disable_numparse=True)
    return re.sub(r"-{4,}", "---", re.sub(r" {2,}", " ", padded))


def config_keys() -> str:
    parts = []
    for place, section in SECTIONS.items():
        rows: list[list[object]] = []
        for name, field in section.model_fields.items():
            if field.description and not isinstance(field.default, Section):
                default = "required" if field.is_required() else f"`{json.dumps(field.default).replace(chr(34), '')}`"
                rows.append([f"`{name}`", default.replace("`null`", "unset"), field.description])
        parts += [f"## `{place}`" if place else "## Top level", table(["key", "default", "meaning"], rows)]
    return "\n\n".join(parts)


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


def mini_imagenet() -> str:
    cells = pd.read_csv(ROOT / "results/check_mini_imagenet/table3.csv").query("method == 'Aristotelian'")
    texts = cells.assign(text=[f"{cell.accuracy:.1f} ± {cell.ci95:.1f}" for cell in cells.itertuples()])
    wide = texts.pivot(index=["metric", "stage"], columns=["source", "shots"], values="text")
    rows = [[metric.capitalize(), int(stage), *row] for (metric, stage), row in wide.iterrows()]
    whose = {"this study": "ours, ViT-B/16", "published": "published, ViT-L/16"}
    return table(["metric", "stage", *(f"{shots}-shot, {whose[source]}" for source, shots in wide)], rows)


def breastmnist() -> str:
    scores = pd.read_csv(ROOT / "results/check_breastmnist/all_way.csv")
    wide = scores.pivot_table("accuracy", ["stage", "layer"], "metric")
    rows = [[stage, f"`{layer}`", *(f"{value:.1f}" for value in row)] for (stage, layer), row in wide.iterrows()]
    return table(["stage", "chosen layer", *wide.columns.str.capitalize()], rows)


def headlines() -> str:
    episodes = pd.read_csv(ROOT / "results/check_mini_imagenet/episodic.csv").query(
        "metric == 'mahalanobis' and stage == 1"
    )
    all_way = pd.read_csv(ROOT / "results/check_breastmnist/all_way.csv").query("metric == 'euclidean' and stage == 2")
    shots = ", ".join(f"{row.accuracy:.1f} at {row.shots}-shot" for row in episodes.itertuples())
    rows: list[list[object]] = [
        ["miniImageNet, 5-way", "`vit-base`, `block12`, Stage 1, Mahalanobis", shots],
        ["BreastMNIST, 28 px", "`dinov2-small`, Stage 2, Euclidean", f"{all_way['accuracy'].mean():.1f}"],
    ]
    return table(["task", "method", "accuracy (%)"], rows)


def scale() -> str:
    frame = pd.read_csv(ROOT / "results/benchmarks/scale.csv")
    return table(["case", "size", "seconds", "peak MB", "hardware"], frame.to_numpy().tolist())


def pages() -> dict[Path, str]:
    """Each generated file as it should be."""
    texts = {ROOT / "config.schema.json": json.dumps(Study.model_json_schema(), indent=1) + "\n"}
    for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        text = path.read_text(encoding="utf-8")
        texts[path] = BLOCK.sub(lambda block: f"{block[1]}{globals()[block[2]]()}\n{block[3]}", text)
    return texts


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content, encoding="utf-8")

"""Four published image sets through `fit`, `evaluate`, `audit` and `relabel`: `make bench-jobs FOLDERS=...`.

The models and pages stay in `data/benchmarks/jobs`. No person checks the labels, so `relabel` is given the first few
lines of `audit`'s table and takes its suggestions. That shows that the commands fit together, and no more.
"""

import json
import shlex
from pathlib import Path

import pandas as pd
from measuring import folders_parser, publish
from pools import KEPT

from aristotelian import ImageClassifier, cli

_LESIONS = "--path-column image_id --label-column dx --group-column lesion_id"
# For each job: its images, and the flags of `fit` and of `evaluate`.
JOBS = {
    "HAM10000": (
        "ham/HAM10000_metadata.csv",
        f"{_LESIONS} --exclude '*0.jpg' --per-class 36",
        f"{_LESIONS} --include '*0.jpg' --per-class 36 --skip-seen",
    ),
    "Blood cells": ("blood", "--exclude '*0.jpg' --per-class 30", "--include '*0.jpg' --per-class 25"),
    "EuroSAT": ("eurosat", "--exclude '*0.jpg' --per-class 25", "--include '*0.jpg' --per-class 20"),
    "Flowers-102": ("flowers", "--per-class 3", "--per-class 2"),
}
ACCEPTED = 3


def run(*words: object) -> None:
    print("$ aristotelian", shlex.join(arguments := list(map(str, words))), flush=True)
    cli.main(arguments)


def job(name: str, folders: Path) -> dict[str, object]:
    (source, fitting, scoring), folder = JOBS[name], KEPT / "jobs" / name.split()[0].lower()
    model, suspects, changes = folder / "my.model", folder / "suspects.csv", folder / "changes.csv"
    run("fit", folders / source, "-o", model, "--method", "blend", *shlex.split(fitting))
    fitted = ImageClassifier.load(model)
    run("evaluate", model, folders / source, "-o", folder, *shlex.split(scoring))
    scores = json.loads((folder / "metrics.json").read_text())
    assert not scores["seen"], f"The images that {name} is scored on are not held out."
    run("audit", model, "-o", suspects)
    changes.write_text("".join(suspects.read_text().splitlines(keepends=True)[: 1 + ACCEPTED]))
    run("relabel", model, changes, "--label-column", "suggested")
    row = {"job": name, "images": source, "fit_flags": fitting, "evaluate_flags": scoring}
    row |= {"fitted": len(pd.read_csv(suspects)), "scored": scores["images"]}
    for measure, estimate in (("accuracy", fitted.estimate_), ("balanced_accuracy", fitted.balanced_estimate_)):
        held_out = scores[measure], *scores["intervals"][measure]
        for kind, figures in (("expected", estimate[:3]), ("held_out", held_out)):
            row |= {f"{kind}_{measure}{end}": each for end, each in zip(("", "_low", "_high"), figures, strict=True)}
    return row


def main() -> None:
    parser = folders_parser(__doc__)
    folders = parser.parse_args().folders
    publish("jobs", pd.DataFrame([job(name, folders) for name in JOBS]).round(1))


if __name__ == "__main__":
    main()

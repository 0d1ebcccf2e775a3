"""`aristotelian suggest`."""

from pathlib import Path
from typing import Any

from aristotelian.classifier.review.cards import describe_files
from aristotelian.commands.classifier.terminal import TerminalClassifier
from aristotelian.images.labels.listing import counted


def main(model: Path, weights: list[str] | None, device: str, output: Path, count: int, **options: Any) -> None:
    table = TerminalClassifier.load(model, device=device, weights=weights).suggest(n=count, output=output, **options)
    print(f"Picked {len(table):,} of {counted(table.attrs['candidates'], 'image')}.")
    print(f"Wrote {describe_files(output)}. Set the labels on that page, and give its download to `add`.")

"""`aristotelian audit`."""

from pathlib import Path

from aristotelian.classifier.review.cards import describe_files
from aristotelian.commands.classifier.terminal import TerminalClassifier


def main(model: Path, output: Path) -> None:
    table = TerminalClassifier.load(model).audit(output=output)
    doubted = (table["suggested"] != table["label"]).sum()
    print(f"Examples: {len(table):,}. More like another class than their own: {doubted:,}.")
    if untested := table["doubt"].isna().sum():
        print(f"Untested and listed last, because their class has only one image or group: {untested:,}.")
    print(f"Wrote {describe_files(output)}. Check the labels on that page, and give its download to `relabel`.")

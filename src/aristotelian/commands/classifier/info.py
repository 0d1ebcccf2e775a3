"""`aristotelian info`."""

from pathlib import Path

from aristotelian.commands.classifier.terminal import TerminalClassifier


def main(model: Path) -> None:
    print(TerminalClassifier.load(model).info())

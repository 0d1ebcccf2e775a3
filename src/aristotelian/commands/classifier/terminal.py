"""`ImageClassifier` as the commands use it."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from aristotelian.classifier.estimator import ImageClassifier
from aristotelian.classifier.inputs.sources import PathInput
from aristotelian.classifier.model.file import examples_path
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.outputs import link_target
from aristotelian.classifier.report.page import report_path


class TerminalClassifier(ImageClassifier):
    """An `ImageClassifier` that prints its notes, names flags in its advice, and names its file as it was typed."""

    _typed: str

    @classmethod
    def load(cls, path: PathInput, **options: Any) -> Self:
        loaded = super().load(path, **options)
        loaded._typed = str(path)
        return loaded

    @property
    def model(self) -> Model:
        return self._model

    def print_summary(self, output: Path, *more: str) -> None:
        file = link_target(output)
        private = f"{examples_path(file)} and the report {report_path(file)}"
        wrote = f"Wrote {file}, which predicts by itself. Only {private} show your images."
        print(*self.summary_, *more, wrote, sep="\n")

    def _name(self) -> str:
        return self._typed

    def _advice(self, option: str) -> str:
        return f"add --{option.replace('_', '-')}"

    def _warn(self, notes: Iterable[str], stacklevel: int = 3) -> None:
        for note in notes:
            self._inform(note)

    def _inform(self, note: str) -> None:
        print(note, file=sys.stderr)

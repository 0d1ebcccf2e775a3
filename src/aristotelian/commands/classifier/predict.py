"""`aristotelian predict`."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from aristotelian.classifier.model.exported import ExportedModel, is_exported
from aristotelian.classifier.outputs import link_target
from aristotelian.classifier.predictions import Layout, write_predictions
from aristotelian.errors import AristotelianError


def main(
    model: Path,
    weights: list[str] | None,
    device: str,
    images: Sequence[Path],
    output: Path,
    top: int,
    probabilities: bool,
    skip_unreadable: bool,
) -> None:
    if is_exported(model):
        if weights or device not in ("auto", "cpu"):
            raise AristotelianError(f"{model} holds its own weights, and runs on the CPU. Drop --weights and --device.")
        layout, skip = Layout(top, probabilities), None if skip_unreadable else "add --skip-unreadable"
        tally = write_predictions(ExportedModel(model), images, output, [model], layout, skip, _warn)
    else:
        from aristotelian.commands.classifier.terminal import TerminalClassifier  # It imports torch.

        classifier = TerminalClassifier.load(model, device=device, weights=weights, examples=False)
        tally = classifier.write_predictions(
            images, output, top=top, probabilities=probabilities, skip_unreadable=skip_unreadable
        )
    counts = f"Images: {tally.classified:,}. Unlike every class: {tally.unfamiliar:,}."
    abstained = "" if tally.abstained is None else f" Abstained on: {tally.abstained:,}."
    print(f"Wrote {link_target(output)}. {counts}{abstained}")


def _warn(notes: Iterable[str]) -> None:
    sys.stderr.writelines(f"{note}\n" for note in notes)

"""`aristotelian fit`."""

from pathlib import Path
from typing import Any

from aristotelian.classifier.model.backbone_config import DEFAULT_BACKBONE
from aristotelian.classifier.model.methods import DEFAULT_METHOD
from aristotelian.commands.classifier.terminal import TerminalClassifier

_PRESET = "--preset accurate is usually more accurate. It downloads 1.5 GB, and takes four times as long an image."


def main(images: Path, output: Path, **options: Any) -> None:
    parameters = {name: options.pop(name) for name in TerminalClassifier().get_params()}
    is_plain = [parameters[name] for name in ("method", "backbone", "preset")] == [
        DEFAULT_METHOD,
        DEFAULT_BACKBONE,
        None,
    ]
    TerminalClassifier(**parameters).fit(images, output=output, **options).print_summary(output, *[_PRESET] * is_plain)

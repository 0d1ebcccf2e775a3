"""`aristotelian export`."""

from pathlib import Path

from aristotelian.classifier.inputs.resizing import resize_rule
from aristotelian.classifier.outputs import link_target
from aristotelian.commands.classifier.terminal import TerminalClassifier


def main(model: Path, weights: str | None, output: Path) -> None:
    classifier = TerminalClassifier.load(model, device="cpu", weights=weights, examples=False)
    classifier.export(output)
    name, size, resize = classifier.backbone, classifier.image_size, classifier.resize
    deepest, megabytes = classifier.model.head.method.columns[-1][0], output.stat().st_size / 1e6
    print(f"Wrote {link_target(output)}, {megabytes:.0f} MB: {name} up to {deepest}, and the classifier.")
    print(f"It takes `pixels`, uint8 (N, {size}, {size}, 3), and gives `probabilities` and `unfamiliar`.")
    print(f"The model was fitted with --resize {resize}. {resize_rule(size, resize)}")

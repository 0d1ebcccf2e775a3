"""`aristotelian export`."""

from pathlib import Path

from aristotelian.classifier.inputs.resizing import resize_rule
from aristotelian.classifier.model.export import outputs_of
from aristotelian.classifier.outputs import link_target
from aristotelian.commands.classifier.terminal import TerminalClassifier


def main(model: Path, weights: list[str] | None, output: Path) -> None:
    classifier = TerminalClassifier.load(model, device="cpu", weights=weights, examples=False)
    classifier.export(output)
    name, size, resize = classifier.model.config.name, classifier.image_size, classifier.resize
    more = "".join(f", {each.name}" for each in classifier.model.config.others)
    deepest, megabytes = classifier.model.head.method.columns[-1][0], output.stat().st_size / 1e6
    print(f"Wrote {link_target(output)}, {megabytes:.0f} MB: {name} up to {deepest}{more}, and the classifier.")
    *others, last = (f"`{each}`" for each in outputs_of(classifier.model))
    print(f"It takes `pixels`, uint8 (N, {size}, {size}, 3), and gives {', '.join(others)} and {last}.")
    print(f"The model was fitted with --resize {resize}. {resize_rule(size, resize)}")

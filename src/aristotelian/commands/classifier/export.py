"""`aristotelian export`."""

from pathlib import Path

from aristotelian.classifier.inputs.resizing import resize_rule
from aristotelian.classifier.model.export import export
from aristotelian.classifier.model.file import load_model
from aristotelian.classifier.outputs import weight_files, writable
from aristotelian.locks import sole_writer


def main(model: Path, weights: str | None, output: Path) -> None:
    fitted = load_model(model, "cpu", weights)
    output = writable(output, [model, *weight_files(fitted.config.weights)])
    with sole_writer(output):
        export(fitted, output)
    name, size, deepest = fitted.config.name, fitted.config.image_size, fitted.head.method.columns[-1][0]
    print(f"Wrote {output}, {output.stat().st_size / 1e6:.0f} MB: {name} up to {deepest}, and the classifier.")
    print(f"It takes `pixels`, uint8 (N, {size}, {size}, 3), and gives `probabilities` and `unfamiliar`.")
    print(f"The model was fitted with --resize {fitted.config.resize}. {resize_rule(size, fitted.config.resize)}")

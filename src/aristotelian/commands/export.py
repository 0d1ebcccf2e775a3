"""`aristotelian export`."""

from pathlib import Path

from aristotelian.classifier.export import export
from aristotelian.classifier.model import Model
from aristotelian.commands.files import writable


def main(model: Path, weights: str | None, output: Path) -> None:
    output, taught = writable(output, [model]), Model.load(model, "cpu", weights)
    export(taught, output)
    size, deepest = taught.eye.image_size, taught.judge.recipe.columns[-1][0]
    print(
        f"Wrote {output}, {output.stat().st_size / 1e6:.0f} MB: {taught.eye.name} up to {deepest}, and the classifier."
    )
    print(f"It takes `pixels`, uint8 (N, {size}, {size}, 3), and gives `probabilities` and `unfamiliar`.")

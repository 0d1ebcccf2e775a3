"""`aristotelian explain`."""

from pathlib import Path

from aristotelian.classifier.explain.explanation import explain
from aristotelian.classifier.explain.figure import draw
from aristotelian.classifier.explain.text import figures, headline, reason, strongest_depths
from aristotelian.classifier.inputs.pictures import read_pictures
from aristotelian.classifier.model.file import load_model
from aristotelian.classifier.outputs import weight_files, writable
from aristotelian.errors import AristotelianError
from aristotelian.locks import sole_writer
from aristotelian.storage import atomic


def main(model: Path, weights: str | None, device: str, image: Path, output: Path) -> None:
    if (suffix := output.suffix[1:].lower()) not in ("png", "jpg", "jpeg", "pdf", "svg"):
        raise AristotelianError(f"{output} should end in .png, .jpg, .pdf or .svg.")
    fitted = load_model(model, device, weights)
    output = writable(output, [model, image, *weight_files(fitted.config.weights)])
    (picture,) = read_pictures([(image, None)], fitted.config)
    why = explain(fitted, picture)
    with sole_writer(output), atomic(output) as scratch:
        scratch.write_bytes(draw(why, suffix))
    print(f"{why.label}, {headline(why)}.", reason(why), sep="\n")
    for each, figure in zip(why.neighbours, figures(why), strict=True):
        print(f"  {figure:<8} {each.label}  {each.name}")
    if why.contributions:
        print(strongest_depths(why.contributions))
    print(f"Wrote {output}.")

"""`aristotelian explain`."""

from pathlib import Path

from aristotelian.classifier.explain.text import headline, neighbour_values, reason, strongest_depths
from aristotelian.classifier.outputs import link_target
from aristotelian.commands.classifier.terminal import TerminalClassifier


def main(model: Path, weights: list[str] | None, device: str, image: Path, output: Path) -> None:
    why = TerminalClassifier.load(model, device=device, weights=weights).explain(image, output=output)
    print(f"{why.label}, {headline(why)}.", reason(why), sep="\n")
    for each, value in zip(why.neighbours, neighbour_values(why), strict=True):
        print(f"  {value:<8} {each.label}  {each.name}")
    if why.contributions:
        print(strongest_depths(why.contributions))
    print(f"Wrote {link_target(output)}.")

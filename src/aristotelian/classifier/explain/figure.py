"""An image beside the examples behind its label."""

import math
import textwrap
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from PIL import Image

from aristotelian.classifier.explain.explanation import Contributions, Explanation
from aristotelian.classifier.explain.text import depth_names, headline, neighbour_values, reason
from aristotelian.classifier.output_kinds import FIGURE_CREATOR
from aristotelian.locks import sole_writer
from aristotelian.plots import COLOURS
from aristotelian.storage import atomic

_INCHES = 1.6


def write_figure(explanation: Explanation, path: Path, suffix: str) -> None:
    """Draw the image beside its neighbours, in the format that `suffix` names."""
    neighbours = explanation.neighbours
    columns = max(2, min(5, math.ceil(len(neighbours) / 2)))
    rows = max(2, math.ceil(len(neighbours) / columns))
    fonts, absent = _fonts(str(explanation.label) + "".join(str(each.label) for each in neighbours))

    def shown(label: object, width: int) -> str:
        text = "".join(f"<{ord(character):X}>" if character in absent else character for character in str(label))
        return "\n".join(textwrap.wrap(text, width, max_lines=3, placeholder="…"))

    parts = explanation.contributions
    caption = f"{reason(explanation)} A solid frame marks an example of the predicted label."
    if parts:
        caption += " An example of another class counts for the label where the image is unlike it."
    elif explanation.voted:
        caption = f"The method is {explanation.method}. {caption}"
    if absent:
        caption += " Characters that no installed font has are shown by their code points."
    with rc_context({"font.family": fonts, "text.parse_math": False}), warnings.catch_warnings(action="ignore"):
        widths = [2.2, *[1] * columns, *([1.6] if parts else [])]
        figure = Figure((_INCHES * sum(widths), (_INCHES + 0.45) * rows + 0.7), layout="constrained")
        grid = figure.add_gridspec(rows, len(widths), width_ratios=widths)
        title = f"{shown(explanation.label, 30)}\n{headline(explanation)}"
        _panel(figure, grid[:, 0], explanation.image, title, 11, agrees=True)
        for number, (each, value) in enumerate(zip(neighbours, neighbour_values(explanation), strict=True)):
            place, title = grid[number // columns, 1 + number % columns], f"{shown(each.label, 18)}\n{value}"
            _panel(figure, place, each.thumbnail, title, 9, each.label == explanation.label)
        if parts:
            _depths(figure, grid[:, -1], parts)
        figure.supxlabel(textwrap.fill(caption, int(13 * figure.get_figwidth())), x=0.01, ha="left", fontsize=9)
        with sole_writer(path), atomic(path) as scratch:
            figure.savefig(scratch, format=suffix, dpi=130, **_creator(suffix))


def _creator(suffix: str) -> dict[str, Any]:
    """Give the arguments of `savefig` that mark the file as ours, which a later figure may replace."""
    if suffix in ("jpg", "jpeg"):
        return {"pil_kwargs": {"comment": FIGURE_CREATOR}}
    return {"metadata": {"Creator": FIGURE_CREATOR}}


def _panel(figure: Figure, place: SubplotSpec, image: Image.Image, title: str, size: int, agrees: bool) -> None:
    axes = figure.add_subplot(place, xticks=[], yticks=[])
    axes.imshow(image)
    axes.set_title(title, fontsize=size)
    axes.spines[:].set(color=COLOURS[0 if agrees else 1], linewidth=3, linestyle="solid" if agrees else "dotted")


def _depths(figure: Figure, place: SubplotSpec, parts: Contributions) -> None:
    axes = figure.add_subplot(place)
    axes.barh(depth_names(parts), list(parts.depths.values()), color=COLOURS[0])
    axes.axvline(0, color="0.3", linewidth=0.8)
    axes.set_title("The score by depth", fontsize=9)
    axes.tick_params(labelsize=8)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)


def _fonts(text: str) -> tuple[list[str], set[str]]:
    """Find installed font families that cover the characters of `text`, and the characters that none has."""
    families, absent = ["DejaVu Sans"], set(text) - set(" \n")
    upright = [
        font for font in font_manager.fontManager.ttflist if font.style == "normal" and "Last Resort" not in font.name
    ]
    for font in sorted(upright, key=lambda font: (font.name != families[0], font.weight != 400, font.name)):
        if not absent:
            break
        with suppress(OSError, RuntimeError):  # matplotlib's list outlives a font that was removed.
            face = font_manager.get_font(font.fname)
            if present := {character for character in absent if face.get_char_index(ord(character))}:
                families.append(font.name)
                absent -= present
    return list(dict.fromkeys(families)), absent

"""The base of every plot: colours, panels, a caption, and output files that are identical on every run."""

import io
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

# Okabe and Ito's palette, without its yellow. It stays distinct with any common colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">", "h")
HATCHES = ("", "//", "..", "xx", "\\\\", "++", "oo")

_DPI = 150
_MIN_WIDTH = 7.0
_CHARACTERS_PER_INCH = 14
_LEGEND_COLUMN_INCHES = 2.0
_LINE_INCHES = 0.17
# The layout's margin below a caption, and half of that above it.
_CAPTION_MARGIN_INCHES = 0.06


class Captioned(NamedTuple):
    """A picture without its caption, its width in pixels, and the caption's text."""

    png: bytes
    width: int
    caption: str


def panels(rows: int, columns: int, inches: tuple[float, float] = (5.6, 3.4)) -> tuple[Figure, np.ndarray]:
    """Make a figure and its (rows, columns) array of axes. `inches` is the width and height of one panel."""
    figure = Figure((max(_MIN_WIDTH, inches[0] * columns), inches[1] * rows), _DPI, layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="0.9")
        axes.set_axisbelow(True)
    return figure, grid


def label_layers(axes: Axes, depths: Sequence[int], layers: Sequence[str], most: int) -> None:
    """Label at most `most` depths on the x axis, counting back from the last so that it always has a label."""
    stride = -(1 + (len(layers) - 1) // most)
    axes.set_xticks(depths[::stride], [short_layer(layer) for layer in layers[::stride]], fontsize=8)
    axes.set_xlabel("Layer")


def short_layer(layer: str) -> str:
    return layer.removeprefix("block").removeprefix("conv")


def finish(figure: Figure, caption: str) -> dict[str, bytes]:
    """Add one legend above and the caption below. Returns the contents of the `png` and `pdf` files."""
    width, height = figure.get_size_inches()
    lines = textwrap.wrap(caption, int(width * _CHARACTERS_PER_INCH), break_on_hyphens=False)
    label = figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=8.5, color="0.25", parse_math=False)
    legend, columns = dict(_legend_entries(figure)), int(width / _LEGEND_COLUMN_INCHES)
    if legend:
        figure.legend(legend.values(), legend, loc="outside upper center", ncols=columns, frameon=False)
    figure.set_figheight(height + _LINE_INCHES * (len(lines) + 1.5 * np.ceil(len(legend) / columns)))
    caption_pixels = round(label.get_window_extent().height + _CAPTION_MARGIN_INCHES * _DPI)
    files, described = {}, {"Description": caption, "Caption height": str(caption_pixels)}
    for suffix, metadata in (("png", described), ("pdf", {"CreationDate": None})):
        buffer = io.BytesIO()
        figure.savefig(buffer, format=suffix, dpi=_DPI, metadata=metadata)
        files[suffix] = buffer.getvalue()
    return files


def split_caption(png: bytes) -> Captioned:
    """Cut the caption off a PNG from `finish`, so that a page can show it as text."""
    image, buffer = Image.open(io.BytesIO(png)), io.BytesIO()
    image.crop((0, 0, image.width, image.height - int(image.info["Caption height"]))).convert("RGB").save(buffer, "png")
    return Captioned(buffer.getvalue(), image.width, image.info["Description"])


def _legend_entries(figure: Figure) -> Iterator[tuple[str, Artist]]:
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        yield from zip(labels, handles, strict=True)

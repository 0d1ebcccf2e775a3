"""What all figures share: colours, a grid of panels, a caption, and files that are the same on every run."""

import io
import textwrap

import numpy as np
from matplotlib.figure import Figure

# From Okabe and Ito's palette, which stays distinct with any common colour blindness.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
MARKERS = ("o", "s", "^", "D", "v", "P")
HATCHES = ("", "//", "..", "xx", "\\\\", "++")

_PANEL_INCHES = (5.6, 3.4)
_LEAST_WIDTH = 7.0
_CAPTION_CHARACTERS_PER_INCH = 14


def panels(rows: int, columns: int) -> tuple[Figure, np.ndarray]:
    width, height = _PANEL_INCHES
    figure = Figure((max(_LEAST_WIDTH, width * columns), height * rows + 1.2), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="0.9")
        axes.set_axisbelow(True)
    return figure, grid


def finish(figure: Figure, caption: str) -> dict[str, bytes]:
    """Add the first panel's legend above and the caption below, and give the PNG and the PDF."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
    lines = textwrap.fill(caption, int(figure.get_figwidth() * _CAPTION_CHARACTERS_PER_INCH))
    figure.supxlabel(lines, x=0.01, ha="left", fontsize=8.5, color="0.25", parse_math=False)
    files = {}
    for suffix, metadata in (("png", None), ("pdf", {"CreationDate": None})):
        buffer = io.BytesIO()
        figure.savefig(buffer, format=suffix, dpi=150, metadata=metadata)
        files[suffix] = buffer.getvalue()
    return files

"""Tell by its content whether a file is an output of ours, and of which kind."""

import json
import mmap
import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from aristotelian.storage import HEADER

Kind = Literal["model", "examples", "predictions", "review table", "page", "figure", "onnx", "features", "metrics"]

# `explain` puts this in the metadata of its figure.
FIGURE_CREATOR = "Drawn by aristotelian-manifolds"
# The style sheet of every page, of this release and of earlier ones, starts so.
_PAGE_STYLE = b"<style>\nbody { font: 16px/1.5 system-ui, sans-serif; color: #1a1a1a; max-width: 75rem; margin: 2rem"


def is_kind(path: Path, kind: Kind) -> bool:
    """Say whether the file is of this kind as we write it. One that is too damaged to tell is not."""
    try:
        return _KINDS[kind][1](path)
    except (OSError, ValueError, LookupError, TypeError, RecursionError, pa.ArrowException):
        return False


def describe_kind(kind: Kind) -> str:
    """Name the kind, with its article."""
    return _KINDS[kind][0]


def _headings(table: Path) -> set[str]:
    """Give the words in a text table's first line, whichever separator a spreadsheet has saved it with."""
    with table.open("rb") as file:
        return set(re.findall(r"\w+", file.readline(1 << 16).replace(b"\0", b"").decode("ascii", "ignore")))


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1 << 14)


def _contains(path: Path, mark: bytes) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.rfind(mark) >= 0


def _stored_format(path: Path) -> str:
    """Read the format's name from the header alone, so that a model that was cut short can be fitted again."""
    if not _start(path).startswith(b'{"', 8):
        return ""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")  # As safetensors specifies.
        header = json.loads(file.read(min(length, path.stat().st_size)))
    return str(json.loads(header["__metadata__"][HEADER])["format"])


def _is_predictions(path: Path) -> bool:
    found = _headings(path)
    return {"path", "label", "confidence", "unfamiliar"} <= found and "suggested" not in found


def _is_review_table(path: Path) -> bool:
    found = _headings(path)
    return {"path", "label", "suggested"} <= found and bool(found & {"doubt", "unfamiliar"})


def _is_figure(path: Path) -> bool:
    if _contains(path, FIGURE_CREATOR.encode()):
        return True
    # Earlier figures name no creator. A PNG of theirs is known by its resolution and by the height of its rows.
    if b"Software\0Matplotlib" not in _start(path):
        return False
    with Image.open(path, formats=["PNG"]) as image:
        rows = (image.height / 130 - 0.7) / 2.05
        return round(image.info["dpi"][0]) == 130 and abs(rows - round(rows)) < 0.01


def _is_features(path: Path) -> bool:
    schema = pq.read_schema(path)
    embedded = schema.names[0] == "path" and b"backbone" in (schema.metadata or {})
    return embedded or schema.names[:4] == ["name", "label", "split", "view"]


_KINDS: dict[Kind, tuple[str, Callable[[Path], bool]]] = {
    "model": ("a model", lambda path: _stored_format(path) == "image-classifier"),
    "examples": ("a file of examples", lambda path: _stored_format(path).endswith("examples")),
    "predictions": ("a table of predictions", _is_predictions),
    "review table": ("a table of images to review", _is_review_table),
    "page": ("a page", lambda path: _PAGE_STYLE in _start(path)),
    "figure": ("a figure", _is_figure),
    # This is the key `resize_rule` of the graph's metadata, as protobuf encodes it.
    "onnx": ("an ONNX file", lambda path: _contains(path, b"\n\x0bresize_rule\x12")),
    "features": ("a table of features", _is_features),
    "metrics": ("a file of metrics", lambda path: b'"majority_accuracy":' in _start(path)),
}

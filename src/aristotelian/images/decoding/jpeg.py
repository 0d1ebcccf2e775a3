"""Read a JPEG at a smaller size, or one that lacks its end marker but none of its picture."""

import io
import math
import re

from PIL import Image

from aristotelian.images.decoding.bit_depth import Unreadable

_START_OF_SCAN, _END = b"\xff\xda", b"\xff\xd9"
_FILLERS = (b"\0" * 32, b"\xb5" * 32)
_COEFFICIENTS = 64


def shrink_jpeg(image: Image.Image, least_side: int) -> None:
    """Have an opened JPEG decode at a half, a quarter or an eighth of its size. Other images stay as they are."""
    # A factor that left a remainder would shift the picture.
    factor = math.gcd(8, *image.size)
    while factor > 1 and min(image.size) < factor * least_side:
        factor //= 2
    image.draft(None, (image.width // factor, image.height // factor))


def read_unfinished_jpeg(content: bytes) -> Image.Image:
    """Decode a JPEG that has no end marker, or raise if any of its picture is missing.

    It is decoded twice, with different bytes appended. The two agree only if no pixel depends on those.
    """
    content = content.removesuffix(_END[:1])
    stream = io.BytesIO(content)
    header = Image.open(stream, formats=["JPEG"])
    # The decoder gives no row of a progressive picture until it has met the end marker.
    end = _END if header.info.get("progressive") else b""
    if not end or _has_every_scan(content[content.rfind(_START_OF_SCAN, 0, stream.tell()) :], len(header.getbands())):
        first, second = (Image.open(io.BytesIO(content + filler + end), formats=["JPEG"]) for filler in _FILLERS)
        if first.tobytes() == second.tobytes():
            return first
    raise Unreadable("it is truncated, and part of its picture is missing")


def _has_every_scan(scans: bytes, channels: int) -> bool:
    """Say whether the scans of a progressive JPEG bring every coefficient of every channel to its last bit."""
    finished = set()
    for marker in re.finditer(_START_OF_SCAN, scans):
        length = int.from_bytes(scans[marker.end() : marker.end() + 2])
        if len(header := scans[marker.end() : marker.end() + length]) < max(length, 8):
            return False
        first, last, bits = header[-3:]
        if not bits & 0x0F:
            finished |= {(channel, number) for channel in header[3:-3:2] for number in range(first, last + 1)}
    return len(finished) == channels * _COEFFICIENTS

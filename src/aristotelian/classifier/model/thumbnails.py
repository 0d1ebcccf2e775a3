"""The small copy of each example that a model keeps, as the bytes of an image file."""

import base64
import io
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

from aristotelian.errors import AristotelianError

THUMBNAIL = 96
_ON_A_PAGE = 224


def make_thumbnail(pixels: np.ndarray) -> bytes:
    small = Image.fromarray(pixels).resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BICUBIC)
    small.save(buffer := io.BytesIO(), "JPEG", quality=90)
    return buffer.getvalue()


def lossless_thumbnail(pixels: np.ndarray) -> bytes:
    """Encode pixels that have a thumbnail's size already, without loss."""
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "PPM")
    return buffer.getvalue()


def open_thumbnail(content: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(content), formats=["JPEG", "PPM"])
        if image.size != (THUMBNAIL, THUMBNAIL):
            raise ValueError(f"its size is {image.size}")
        return image.convert("RGB")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise AristotelianError("A thumbnail in the model is damaged. Restore the model, or fit it again.") from error


def picture_url(pixels: np.ndarray, size: int = _ON_A_PAGE) -> str:
    """Give a data URL of a picture, for a page, with no side longer than `size`."""
    image = Image.fromarray(pixels)
    image.thumbnail((size, size))
    image.save(buffer := io.BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def as_png(content: bytes) -> bytes:
    open_thumbnail(content).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def pack_thumbnails(thumbnails: Sequence[bytes] | np.ndarray) -> dict[str, np.ndarray]:
    """Join the thumbnails' files into one array, and give the offset at which each ends."""
    ends = np.cumsum([len(each) for each in thumbnails], dtype=np.int64)
    return {"thumbnails": np.frombuffer(b"".join(thumbnails), np.uint8), "thumbnail_ends": ends}


def unpack_thumbnails(arrays: Mapping[str, np.ndarray]) -> np.ndarray:
    *files, rest = np.split(arrays["thumbnails"], arrays["thumbnail_ends"])
    if rest.size or not all(file.size for file in files):
        raise ValueError("its thumbnails are not as long as it says")
    return np.array([file.tobytes() for file in files], object)

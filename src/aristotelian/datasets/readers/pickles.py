"""Read a publisher's pickle of arrays without letting it run code."""

import codecs
import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np

_RECONSTRUCT = np.empty(0).__reduce__()[0]
_SCALAR = np.int64(0).__reduce__()[0]
_FROM_BUFFER = np.empty(0).__reduce_ex__(5)[0]


def _plain_dtype(*arguments: Any) -> np.dtype:
    dtype = np.dtype(*arguments)
    if dtype.kind not in "biufSU":
        raise pickle.UnpicklingError(f"it holds an array of type {dtype}, which is not plain data")
    return dtype


_ALLOWED = {
    ("numpy", "ndarray"): np.ndarray,
    ("numpy", "dtype"): _plain_dtype,
    ("numpy._core.multiarray", "_reconstruct"): _RECONSTRUCT,
    ("numpy._core.multiarray", "scalar"): _SCALAR,
    ("numpy._core.numeric", "_frombuffer"): _FROM_BUFFER,
    ("collections", "OrderedDict"): OrderedDict,
    # How protocol 2 spells a bytes object.
    ("_codecs", "encode"): lambda text, _: codecs.encode(text, "latin1"),
}


def admitted(module: str, name: str) -> Any:
    """Give what a pickle may call under this name, or refuse it."""
    try:
        return _ALLOWED[module.replace("numpy.core", "numpy._core"), name]
    except KeyError:
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not plain data") from None


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return admitted(module, name)


def load_arrays(path: Path) -> Any:
    with path.open("rb") as file:
        try:
            # latin1 is what turns Python 2's strings back into an array's bytes.
            return _ArrayUnpickler(file, encoding="latin1").load()
        except (pickle.UnpicklingError, EOFError) as error:
            raise ValueError(f"{path.name} was refused, because {error}") from error

"""Stream a pickled list of arrays that is too large to load, without letting it run code.

`pickle.Unpickler` returns nothing before the end, and keeps every object in its memo. So this follows the opcodes that
such a list is written with, as `pickletools` documents them, and refuses all others.
"""

import pickle
import pickletools
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from aristotelian.datasets.readers.pickles import admitted

_LITERALS = {
    *("BININT", "BININT1", "BININT2", "LONG1", "SHORT_BINSTRING", "BINSTRING", "SHORT_BINUNICODE", "BINUNICODE"),
    *("SHORT_BINBYTES", "BINBYTES", "BYTEARRAY8"),
}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_TUPLE_SIZES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
# Longer than any name of a module or a type, and shorter than any PNG.
_LONGEST_NAME = 64


def stream_list(path: Path) -> Iterator[Any]:
    """Yield the items of a list that Python 2 or 3 pickled with protocol 2 or later. Memory holds 1,000 at a time."""
    with path.open("rb") as file:
        # Given a `tell`, `genops` would make a system call for each opcode.
        untold: Any = SimpleNamespace(read=file.read, readline=file.readline)
        try:
            yield from _items((opcode.name, argument) for opcode, argument, _ in pickletools.genops(untold))
        except (pickle.UnpicklingError, ValueError) as error:
            raise ValueError(f"{path.name} was refused, because {error}") from error
        except (LookupError, TypeError, AttributeError, OverflowError, MemoryError) as error:
            raise ValueError(f"{path.name} was refused, because it is not a pickled list of arrays") from error


def _items(opcodes: Iterable[tuple[str, Any]]) -> Iterator[Any]:
    whole: list[Any] = []  # It stands for the list on the stack, and stays empty.
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[int, Any] = {}
    memoized = 0

    def pop_from(start: int) -> tuple[Any, ...]:
        popped = tuple(stack[start:])
        del stack[start:]
        return popped

    for name, argument in opcodes:
        if name in ("MEMOIZE", "BINPUT", "LONG_BINPUT"):
            number, memoized = memoized if argument is None else argument, memoized + 1
            memo.pop(number, None)
            if _may_be_shared(stack[-1]):
                memo[number] = stack[-1]
        elif name in _LITERALS:
            stack.append(argument)
        elif name in ("BINGET", "LONG_BINGET"):
            if argument not in memo:
                raise pickle.UnpicklingError("an item refers back to an earlier one")
            stack.append(memo[argument])
        elif name in _TUPLE_SIZES:
            stack.append(pop_from(-_TUPLE_SIZES[name]))
        elif name in _CONSTANTS:
            stack.append(_CONSTANTS[name])
        elif name == "MARK":
            marks.append(len(stack))
        elif name == "TUPLE":
            stack.append(pop_from(marks.pop()))
        elif name == "REDUCE":  # Only `admitted` puts anything on the stack that can be called.
            function, arguments = pop_from(-2)
            stack.append(function(*arguments))
        elif name == "BUILD":
            state = stack.pop()
            if not issubclass(type(stack[-1]), np.ndarray | np.dtype):
                raise TypeError(name)
            stack[-1].__setstate__(state)
        elif name in ("GLOBAL", "STACK_GLOBAL"):
            stack.append(admitted(*(argument.split(" ") if argument else pop_from(-2))))
        elif name == "EMPTY_LIST" and not stack:
            stack.append(whole)
        elif name in ("APPEND", "APPENDS") and stack[0] is whole:
            yield from pop_from(-1 if name == "APPEND" else marks.pop())
        elif name not in ("PROTO", "FRAME") and not (name == "STOP" and len(stack) == 1 and stack[0] is whole):
            raise TypeError(name)


def _may_be_shared(value: Any) -> bool:
    """Say whether later items may refer to this. Arrays share names, functions and types, but no content or shape."""
    if isinstance(value, str | bytes):
        return len(value) <= _LONGEST_NAME
    return callable(value) or isinstance(value, np.dtype)

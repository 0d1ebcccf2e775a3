"""The one error that means "your input is at fault", and the wording that its messages share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class AristotelianError(ValueError):
    """A fault that the user can mend. The message names the cause and the cure."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> AristotelianError:
    """Make the error for a name that is not among `choices`, suggesting the nearest one."""
    choices = list(choices)
    nearest = get_close_matches(str(name).lower(), choices, n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return AristotelianError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")


def first_line(error: BaseException) -> str:
    """Shorten a library's error so that it can be quoted inside one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(".:") if lines else type(error).__name__


def some(names: Sequence[str], most: int = 10) -> str:
    """Join the first `most` names, and count the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")

"""Merge labels that look the same, and warn of those that differ only slightly."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

# NUL, the soft hyphen, the zero-width space, the marks of direction, the word joiner and the byte-order mark.
_INVISIBLE = re.compile("[\0\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?")


def plain_label(label: str) -> str:
    """Compose the accents, drop invisible characters, and leave one ordinary space between words."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", label)).split())


def merged_labels(labels: Iterable[str], known: Iterable[str] = ()) -> dict[str, str]:
    """Map each label to its class. Labels that look the same share one, which may be among a model's `known` classes.

    A label with no look-alike stays as it was typed.
    """
    known, spellings = list(known), defaultdict(list)
    for label in dict.fromkeys(labels):
        spellings[plain_label(label)].append(label)
    existing = {plain_label(label): label for label in known}
    return {
        label: label if label in known else existing.get(plain, plain if len(alike) > 1 else label)
        for plain, alike in spellings.items()
        for label in alike
    }


def near_spellings(labels: Iterable[str], known: Iterable[str] = ()) -> list[str]:
    """Give a warning for each set of classes that differ only in case, in separators or in how a number is written."""
    known, alike = list(known), defaultdict[object, list[str]](list)
    for label in sorted({*labels, *known}):
        plain = unicodedata.normalize("NFKC", plain_label(label)).casefold()
        number = _NUMBER.fullmatch(plain)
        alike[Decimal(plain.replace(",", ".")) if number else re.sub(r"(?<=\w)[-_ ]+(?=\w)", " ", plain)].append(label)
    warnings = []
    for key, names in alike.items():
        if len(names) > 1 and not set(names) <= set(known):
            if isinstance(key, Decimal):
                how = "are the same number"
            elif len({plain_label(name).casefold() for name in names}) == 1:
                how = "differ only in case"
            else:
                how = "are spelled almost alike"
            warnings.append(f"The labels {' and '.join(map(repr, names))} {how}, and are kept as separate classes.")
    return warnings

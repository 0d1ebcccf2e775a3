"""Merge labels that look the same, and settle those that differ only in case, separators or number format."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from aristotelian.images.labels.options import ReadOptions

# NUL, the soft hyphen, the zero-width space, the marks of direction, the word joiner and the byte-order mark.
_INVISIBLE = re.compile("[\0\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]\d{1,3})?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?")
# The quotation marks and dashes that a word processor or a phone puts in place of the typed ones.
_TYPESET = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212", "''\"\"----")
_SEPARATORS = re.compile(r"(?<=[^\W_])[-_ ]+(?=[^\W_])")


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


def settled_labels(labels: Sequence[str], known: Sequence[str], options: ReadOptions) -> tuple[list[str], list[str]]:
    """Give each label's class under `similar_labels`, and the faults that stop the command.

    A merged label is spelled as the model's `known` class is, or else as most images have it.
    """
    labels = list(map(merged_labels(labels, known).__getitem__, labels))
    sets = [] if options.similar_labels == "keep" else _similar(labels, known)
    merge, keep = (options.spelled("similar_labels", way).replace("'", "") for way in ("merge", "keep"))
    if sets and options.similar_labels is None:
        lines = [f"{_describe(names, known)}." for names in sets[:10]]
        more = [f"There are {len(sets) - 10:,} more such sets."] if len(sets) > 10 else []
        cure = f"Spell them alike, or add {merge} to make them one class, or {keep} to keep them apart."
        return labels, ["\n  ".join([*lines, *more]) + f" {cure}"]
    commonest, classes, faults = commonest_spellings(labels), dict[str, str](), []
    for names in sets:
        own = [name for name in names if name in known]
        if len(own) > 1:
            faults.append(f"{_describe(names, known)}, so {merge} cannot choose. Spell each as the model does.")
        classes |= {name: own[0] if own else commonest[name] for name in names if name not in own}
    return [classes.get(label, label) for label in labels], faults


def commonest_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each name to the commonest of those that are similar to it, or on a tie to the one that sorts first."""
    counts, chosen = Counter(names), dict[object, str]()
    ranked = sorted(counts, key=lambda name: (-counts[name], name))
    return {name: chosen.setdefault(bare_label(name), name) for name in ranked}


def bare_label(label: str) -> str | Decimal:
    """Reduce a label to what remains without its case, its separators and the format of its numbers."""
    plain = unicodedata.normalize("NFKC", plain_label(label)).casefold().translate(_TYPESET)
    if _THOUSANDS.fullmatch(plain):
        return Decimal(re.sub("[, ]", "", plain))
    if _NUMBER.fullmatch(plain):
        return Decimal(plain.replace(",", "."))
    # A separator stays between digits, since 1-2 is not 12.
    words = re.sub(r"(?<!\d) | (?!\d)", "", _SEPARATORS.sub(" ", plain.rstrip(".,;")))
    return re.sub(r"(?<![\d.,])0+(?=\d)", "", words)


def _similar(labels: Iterable[str], known: Sequence[str]) -> list[list[str]]:
    """List the sets of similar labels and classes, except those that the model already keeps apart."""
    alike, classes = defaultdict(list), set(known)
    for label in sorted({*labels, *known}):
        alike[bare_label(label)].append(label)
    return [names for names in alike.values() if len(names) > 1 and not set(names) <= classes]


def _describe(names: list[str], known: Sequence[str]) -> str:
    if isinstance(bare_label(names[0]), Decimal):
        how = "are the same number"
    elif len({plain_label(name).casefold() for name in names}) == 1:
        how = "differ only in case"
    else:
        how = "are spelled almost alike"
    listed = " and ".join(repr(name) + " (the model's)" * (name in known) for name in names)
    return f"The labels {listed} {how}"

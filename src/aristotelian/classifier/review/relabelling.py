"""Change the labels of a model's examples, or remove examples, without embedding anything."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from aristotelian.classifier.csv_files import from_text, valid_text
from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.model.fitted import Model
from aristotelian.errors import AristotelianError, some
from aristotelian.images.labels.listing import counted
from aristotelian.images.labels.options import ReadOptions
from aristotelian.images.labels.spelling import merged_labels, plain_label, settled_labels


class Change(NamedTuple):
    """The `label` that the example at `path` is to have, or None to remove it. `place` starts a message about it.

    `origin` identifies the review table or download that the change is from, if any.
    """

    path: str
    label: Any
    place: str
    origin: str = ""


def example_paths(examples: Examples) -> list[str]:
    """Give each example a path that a UTF-8 table can hold. If several share one, each gets its digest after a `#`."""
    spellings = _spellings(examples)
    counts = Counter(name for name, _ in spellings)
    return [name if counts[name] == 1 else with_digest for name, with_digest in spellings]


def _spellings(examples: Examples) -> list[tuple[str, str]]:
    names = [valid_text(name).replace("\n", "\\n") for name in examples.names]
    return [(name, f"{name}#{digest:016x}") for name, digest in zip(names, examples.digests.tolist(), strict=True)]


class ExampleFinder:
    """Find the examples that a typed path may mean. Their files need not exist any more."""

    def __init__(self, examples: Examples) -> None:
        self.paths = example_paths(examples)
        # A path keeps its digest in a table from when another example shared it.
        self._exact = {with_digest: row for row, (_, with_digest) in enumerate(_spellings(examples))}
        self._exact |= {path: row for row, path in enumerate(self.paths)}
        self._whole, self._endings = defaultdict(list), defaultdict(list)
        for row, (path, name) in enumerate(zip(self.paths, examples.names, strict=True)):
            for spelling in {_normalised(path), _normalised(name)}:
                self._whole[os.path.abspath(spelling)].append(row)  # noqa: PTH100
                parts = spelling.split("/")
                for start in range(1, len(parts)):
                    self._endings["/".join(parts[start:])].append(row)

    def has(self, cell: str) -> bool:
        """Say whether a path that we wrote into a table is still an example's."""
        return cell in self._exact or from_text(cell) in self._exact

    def rows(self, typed: str) -> list[int]:
        """Try the path as the model has it, then another spelling of the whole path, then the end of one."""
        if typed in self._exact:
            return [self._exact[typed]]
        plain = _normalised(from_text(typed))
        return self._whole.get(os.path.abspath(plain)) or self._endings.get(plain, [])  # noqa: PTH100


def relabelled(model: Model, changes: list[Change], options: ReadOptions) -> Examples:
    """Give the changed examples, or the model's own if nothing changes. One error names every fault."""
    old, classes = model.examples, model.classes.tolist()
    wanted = _by_row(ExampleFinder(old), _as_classes(changes, classes))
    labels = [wanted.get(row, label) for row, label in enumerate(old.labels.tolist())]
    kept = [label for label in labels if label is not None]
    if isinstance(classes[0], str):
        kept, faults = settled_labels(kept, sorted(set(classes) & set(kept)), options)
        if faults:
            raise AristotelianError("\n".join([*faults, "Nothing was changed."]))
    if kept == old.labels.tolist():
        return old
    if not 2 <= len(set(kept)) <= model.fit_method.most_classes:
        raise AristotelianError(
            f"The changes would leave {counted(len(kept), 'image')}, and the number of classes at {len(set(kept)):,}. "
            f"A model needs 2 to {model.fit_method.most_classes:,} classes, so nothing was changed."
        )
    examples = replace(old.only(np.array([label is not None for label in labels])), labels=np.array(kept))
    return replace(examples, corrections=(*old.corrections, max(change.origin for change in changes)))


def describe_changes(old: Examples, new: Examples) -> list[str]:
    """Say how many labels changed and examples went, and which classes came or went."""
    before, after = old.labels[np.isin(old.digests, new.digests)], new.labels
    lines = [f"Labels changed: {np.count_nonzero(before != after):,}. Examples removed: {len(old) - len(new):,}."]
    for title, have, lack in (("New to it", new, old), ("Classes with no example left", old, new)):
        if labels := np.setdiff1d(have.labels, lack.labels).tolist():
            lines.append(f"{title}: {some(list(map(repr, labels)))}.")
    return lines


def _as_classes(changes: list[Change], classes: list[Any]) -> list[Change]:
    """Spell each label as the class that it looks like. An empty one becomes None."""
    texts = [None if change.label is None else str(change.label) for change in changes]
    given = [text for text in texts if text and plain_label(text)]
    spelled: Mapping[Any, Any] = (
        merged_labels(given, classes)
        if isinstance(classes[0], str)
        else {text: _number(text, classes) for text in given}
    )
    return [change._replace(label=spelled.get(text)) for change, text in zip(changes, texts, strict=True)]


def _number(text: str, classes: list[int]) -> int:
    own = {str(label): label for label in classes}  # They may be False and True.
    try:
        return own[text] if text in own else int(text)
    except ValueError as error:
        raise AristotelianError(
            f"The model's labels are whole numbers, and {text!r} is not one. Correct it."
        ) from error


def _by_row(finder: ExampleFinder, changes: list[Change]) -> dict[int, Any]:
    wanted, faults = dict[int, Any](), []
    for path, label, place, origin in changes:
        if origin and label is None and not finder.has(path):
            continue  # An earlier download of the same page has removed it.
        rows = finder.rows(path)
        if not rows:
            faults.append(f"{place} names {path!r}, which is not among the model's examples.")
        elif len(rows) > 1:
            faults.append(f"{place} names {path!r}, which could be {some([finder.paths[row] for row in rows], 3)}.")
        elif wanted.setdefault(rows[0], label) != label:
            faults.append(f"{place} names {path!r} again, with another label.")
    if faults:
        more = [f"There are {len(faults) - 10:,} more such faults."] if len(faults) > 10 else []
        cure = "Nothing was changed. Name each example once, by the path that `audit` gives it."
        raise AristotelianError("\n  ".join([*faults[:10], *more, cure]))
    return wanted


def _normalised(path: str) -> str:
    """Normalise a path's separators and accents, which Windows and macOS write differently."""
    return unicodedata.normalize("NFC", path.strip().replace("\\", "/")).removeprefix("./")

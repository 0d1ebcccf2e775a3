"""Check and guard the files of a model, so that saving one loses nobody's work."""

import os
import shutil
from collections.abc import Collection
from itertools import count
from pathlib import Path

import numpy as np

from aristotelian.classifier.decisions.rule import Rule
from aristotelian.classifier.model.examples import Examples
from aristotelian.classifier.model.examples_file import EXAMPLES, pack_examples
from aristotelian.classifier.model.file import examples_path, incoming_path, peek, settle
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.outputs import link_target, writable
from aristotelian.classifier.report.page import report_path
from aristotelian.storage import atomic


def writable_model(path: Path, inputs: Collection[Path], with_report: bool = True) -> Path:
    """Check that the model, its examples and its report can be written, and give the model's path."""
    path = writable(path, inputs, "model")
    for file in (examples_path(path), incoming_path(path)):
        writable(file, inputs, "examples")
    if with_report:
        writable(report_path(path), [path, *inputs], "page")
    return path


def keep_edited(path: Path, successor: Model) -> list[str]:
    """Copy the model at `path` to a free name if its `successor` would lose its edits, and say so.

    It is copied and not moved, so that `path` always has a model. The caller holds `sole_writer(path)`.
    """
    old, examples = peek(path), peek(examples_path(path))
    # Earlier versions of the format do not say whether a model was edited. Nor do examples whose model has been moved.
    if not (old or examples) or not old.get("edited", True):
        return []
    checksum = old.get("examples") if old else examples.get("checksum")
    same = isinstance(new := successor.at_hand, Examples) and pack_examples(new)[1]["checksum"] == checksum
    if same and (not old.get("rule") or Rule.restore(old["rule"]).goals == successor.goals):
        return []
    settle(path)
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
    kept = next(name for name in names if not any(map(os.path.lexists, (name, examples_path(name)))))
    for source, copy in ((examples_path(path), examples_path(kept)), (path, kept)):
        if source.exists():
            with atomic(copy) as scratch:
                shutil.copy2(source, scratch)
    if not old:
        return [f"{examples_path(path).name} is of a model that has gone, so it is kept as {examples_path(kept)}."]
    return [f"The earlier {path.name} may have additions, corrections or a rule, so it is kept as {kept}."]


def record_suggested(path: Path, digests: np.ndarray) -> None:
    """Note in the model's file of examples that `suggest` picked these images. The caller holds `sole_writer(path)`."""
    settle(path)
    if (file := link_target(examples_path(path))).exists():
        arrays, details = EXAMPLES.load_arrays(file)
        EXAMPLES.save_arrays(file, arrays | {"suggested": np.union1d(arrays["suggested"], digests)}, details)

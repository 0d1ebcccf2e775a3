"""Reuse rows from other feature sets of the same dataset and backbone, since a study's plans share many images."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from aristotelian.errors import AristotelianError
from aristotelian.features.parts import stored_shards
from aristotelian.features.shards import files_of_columns, read_shard, shards_of
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.storage import NewerFormat

CachedRows = tuple[np.ndarray, dict[str, np.ndarray]]

log = logging.getLogger(__name__)


def cached_rows(
    reusable: Mapping[str, str], plan: Plan, rows: range, names: list[str], origin: Mapping[str, Any]
) -> Iterator[CachedRows]:
    """Yield positions within `rows`, each at most once, and their columns. `reusable` maps a set's folder to its plan.

    A set need not be finished. Shards that are damaged or of another origin are not used, and are left as they are.
    """
    wanted = plan.pictures[rows]
    lacking = np.ones(len(rows), bool)
    for folder, plan_file in reusable.items():
        if not (stored := stored_shards(Path(folder))):
            continue
        try:
            other = Plan.load(Path(plan_file))
            held = other.pictures
            for name, theirs in shards_of(len(other), 1, 1).items():
                found = np.flatnonzero(lacking & np.isin(wanted, held[theirs]))
                files = files_of_columns(Path(name), names)
                if len(found) and all(file.name in stored for file in files):
                    read = [read_shard(stored[file.name], theirs.start, own, "") for file, own in files.items()]
                    if all(made == {**origin, "plan": other.checksum} for _, made in read):
                        columns = {column: array for arrays, _ in read for column, array in arrays.items()}
                        places = np.searchsorted(held[theirs], wanted[found])
                        lacking[found] = False
                        yield found, {column: array[places] for column, array in columns.items()}
        except NewerFormat:
            raise
        except AristotelianError as damage:
            log.warning("Reusing no more rows from %s: %s", folder, damage)

"""Rows that another feature set of the same dataset and backbone has already. A study's plans share many images."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from aristotelian.errors import AristotelianError
from aristotelian.features.shards import read_shard, shards_of
from aristotelian.protocols.plan import Plan

_VIEWS = 8

Loan = tuple[np.ndarray, dict[str, np.ndarray]]

log = logging.getLogger(__name__)


def loans(
    lenders: Mapping[str, str], plan: Plan, rows: range, names: list[str], origin: Mapping[str, Any]
) -> Iterator[Loan]:
    """Positions within `rows`, none twice, and their columns. `lenders` maps each set's folder to its plan.

    A set lends whatever shards it has so far. One that is damaged or of another origin is left to its own job.
    """
    wanted = _pictures(plan)[rows]
    lacking = np.ones(len(rows), bool)
    for folder, plan_file in lenders.items():
        if not Path(folder).exists():
            continue
        try:
            other = Plan.load(Path(plan_file))
            held = _pictures(other)
            for name, theirs in shards_of(len(other), 1, 1).items():
                found = np.flatnonzero(lacking & np.isin(wanted, held[theirs]))
                if len(found) and Path(folder, name).exists():
                    columns, made = read_shard(Path(folder, name), theirs.start, names, cure="")
                    if made == {**origin, "plan": other.checksum}:
                        places = np.searchsorted(held[theirs], wanted[found])
                        lacking[found] = False
                        yield found, {column: array[places] for column, array in columns.items()}
        except AristotelianError as damage:
            log.warning("Borrowing no more from %s: %s", folder, damage)


def _pictures(plan: Plan) -> np.ndarray:
    """One number for each row's image and view. A plan has them in rising order."""
    return plan.images * _VIEWS + plan.views

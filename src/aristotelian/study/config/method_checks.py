"""Check the entries of `comparison.methods`, as far as that can be done without running their code."""

from collections import Counter
from collections.abc import Sequence
from math import prod

from aristotelian.backbones.catalog import HubSpec
from aristotelian.errors import AristotelianError, unknown
from aristotelian.study.config import scope
from aristotelian.study.config.method_entries import PAPER, identifier, tag_of
from aristotelian.study.config.schema import MethodEntry, Study
from aristotelian.study.methods.sources import find_method

_MOST_CANDIDATES = 100
_MOST_SCORINGS = 5_000


def check_methods(study: Study) -> None:
    entries = study.comparison.methods
    for entry in entries:
        _check_entry(study, entry)
    settings = sum(1 + (_candidates(entry) if entry.choose else 0) for entry in entries)
    seeds, pairs = len(study.seeds) or 1, len(scope.pairs(study, "methods"))
    if settings * seeds * pairs > _MOST_SCORINGS:
        raise AristotelianError(
            f"The comparison has {settings:,} settings of methods, for {seeds} seeds and {pairs} pairs of dataset and "
            f"backbone. That is {settings * seeds * pairs:,} scorings, and the limit is {_MOST_SCORINGS:,}. Shorten "
            "seeds, comparison.methods or its lists under `choose`."
        )
    seen: set[object] = set()
    for entry in entries:
        if identifier(entry) in seen:
            raise AristotelianError(f"comparison.methods has {entry.method} twice with the same settings. Remove one.")
        if (named := (entry.method, tag_of(study, entry))) in seen:
            raise AristotelianError(
                f"comparison.methods has two entries of {entry.method} that tables would name alike. Give each a "
                "`label` of its own."
            )
        seen |= {identifier(entry), named}


def check_names(study: Study, dataset: str, backbone: str, names: Sequence[str]) -> None:
    """Raise unless the `names` that the entries yield for one dataset and backbone differ, and include the baseline."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise AristotelianError(
            f"Two entries of comparison.methods yield a method named {repeated[0]!r}. Rename one, or give it a `label`."
        )
    if (baseline := study.comparison.baseline) not in (PAPER, *names):
        raise unknown(f"comparison.baseline for {backbone} on {dataset},", baseline, [PAPER, *names])


def _check_entry(study: Study, entry: MethodEntry) -> None:
    # A file or a package is looked for only when it must run, so that `report` can do without it.
    if "." not in entry.method:
        find_method(entry.method, study._folder)
    for pair in scope.pairs(study, "methods") if "names" in entry.given else ():
        if not any(isinstance(scope.backbone_spec(study, name), HubSpec) for name in (pair.backbone, *entry.backbones)):
            raise AristotelianError(
                f"comparison.methods gives {entry.method} names, and {pair.backbone} has no text tower. Add a CLIP or "
                "SigLIP, such as google/siglip2-base-patch16-224, to its `backbones`."
            )
    if both := [name for name in entry.choose if name in entry.params]:
        raise AristotelianError(
            f"comparison.methods gives {entry.method} {both[0]} under both `params` and `choose`. Remove one."
        )
    if _candidates(entry) > _MOST_CANDIDATES:
        raise AristotelianError(
            f"comparison.methods gives {entry.method} {_candidates(entry):,} combinations under `choose`, and the "
            f"limit is {_MOST_CANDIDATES}. List fewer values."
        )


def _candidates(entry: MethodEntry) -> int:
    return prod(map(len, entry.choose.values()))

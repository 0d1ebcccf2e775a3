"""List a study's files of scores, and the settings that each depends on. Nothing here reads data or weights."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from aristotelian.backbones.catalog import as_folder
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study
from aristotelian.study.config.scope import Pair

_CLASSIFIER_KEYS = {"pooling", "covariance", "ridge"}
_LIST_KEYS = {"datasets", "backbones"}
_CHOICE_KEYS = {"layer", "n_components", "n_words"}


class Entry(NamedTuple):
    """Identifies one file of scores. The role `methods` has a file for each `method`, and other roles have one."""

    role: str
    pair: Pair
    method: str = ""

    @property
    def path(self) -> Path:
        """The file's path, relative to the study's folder of committed scores."""
        name = "method-" + re.sub(r"[^\w.-]", "--", self.method) if self.method else self.role
        return Path(self.pair.dataset, as_folder(self.pair.backbone), f"{name}.parquet")


def entries_of(study: Study, role: str, pair: Pair) -> list[Entry]:
    methods = study.comparison.methods if role == "methods" else [""]
    return [Entry(role, pair, method) for method in methods]


def all_entries(study: Study) -> list[Entry]:
    return [entry for role, pair in scope.all_pairs(study) for entry in entries_of(study, role, pair)]


def piece_of(study: Study, role: str, dataset: str) -> str:
    """Name the piece that a role's scores belong to, such as `fc100/sweep` or `fc100/episodic`."""
    return f"{dataset}/{'sweep' if role in ('sweep', 'alignment') else scope.role_of(study, dataset)}"


def settings_of(study: Study, entry: Entry) -> dict[str, Any]:
    """Give the config values that an entry's scores depend on, by their dotted keys.

    Keys at their defaults are left out, so that adding a key in a later release does not invalidate committed scores.
    `precision` is left out too, because the scores record the precision that was actually used.
    """
    role, (dataset, backbone) = entry.role, entry.pair
    study, protocol = scope.as_run(study, role), scope.role_of(study, dataset)
    # The keys that count, by section of the config. "" is the top level.
    keys: dict[str, set[str]] = {"": {"seed", "image_size"}}
    fields = set(type(getattr(study, protocol)).model_fields) - _LIST_KEYS - {"every_layer"}
    if role == "alignment":
        keys[""] |= {"pooling", "selection"}
        keys["sweep"] = scope.SIZES["sweep"]
    elif role == "methods":
        keys[protocol] = scope.SIZES[protocol] | {"split", "views"}
    elif role == "every_layer":
        keys[""] |= _CLASSIFIER_KEYS
        keys[protocol] = fields - _CHOICE_KEYS
    else:
        keys[""] |= _CLASSIFIER_KEYS | {"stage3_components"}
        if role != "sweep":
            keys[protocol] = fields - ({"metrics"} if role == "ablations" else set())
        if role == "sweep" or not getattr(study, protocol).layer:
            keys[""].add("selection")
            keys["sweep"] = set(type(study.sweep).model_fields) - _LIST_KEYS

    sections = {prefix: getattr(study, prefix) if prefix else study for prefix in keys}
    values = {
        prefix: section.model_dump(include=keys[prefix], exclude_defaults=True) for prefix, section in sections.items()
    }
    options = scope.dataset_options(study, dataset).model_dump(exclude={"folder"}, exclude_defaults=True)
    values[f"datasets.{dataset}"] = options | {"resolution": scope.reduced_resolution(study, dataset)}
    for name in scope.aligned_backbones(study, entry.pair) if role == "alignment" else [backbone]:
        spec = scope.backbone_spec(study, name)
        network = {key: asdict(spec)[key] for key in ("checkpoint", "depth", "width")}
        revision = study.backbones[name].revision if name in study.backbones else None
        values[f"backbones.{name}"] = network | {"weights": spec.weights, "revision": revision}
    return {
        f"{prefix}.{key}".lstrip("."): value
        for prefix, section in values.items()
        for key, value in section.items()
        if value is not None
    }

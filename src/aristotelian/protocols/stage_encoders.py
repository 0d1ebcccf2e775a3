"""Fit, store and apply the encoders of Stages 1 to 3, for one dataset and backbone."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from aristotelian.features.origin import check_same
from aristotelian.features.reader import FeatureSet
from aristotelian.method.paper.hierarchical_encoder import HierarchicalEncoder
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.selection import Choice, load_selection
from aristotelian.storage import Format

FORMAT = Format("encoders", 1)

_FITTED = ("mean_", "components_", "centroids_")


def write_encoders(
    output: Path, plan: Path, features: Sequence[Path], selection: Path, *, pooling: str, seed: int
) -> None:
    drawn = Plan.load(plan)
    embedded = FeatureSet(features, drawn)
    fitted = {}
    for choice in load_selection(selection):
        fitted[choice] = encoder_for(choice, seed).fit(embedded.read(choice.layer, pooling)[drawn.unlabelled])
    save_encoders(output, fitted, {"pooling": pooling, "origin": embedded.origin})


def encoder_for(choice: Choice, seed: int) -> HierarchicalEncoder:
    sizes = {name: size for name in ("n_components", "n_words") if (size := getattr(choice, name))}
    return HierarchicalEncoder(choice.stage, **sizes, concatenate=True, random_state=seed)


def save_encoders(path: Path, encoders: dict[Choice, HierarchicalEncoder], details: dict[str, Any]) -> None:
    arrays = {
        f"stage{choice.stage}.{name}": getattr(encoder, name)
        for choice, encoder in encoders.items()
        for name in _FITTED
        if getattr(encoder, name) is not None
    }
    stages = [
        {"choice": choice._asdict(), "parameters": encoder.get_params(), "n_features": encoder.n_features_in_}
        for choice, encoder in encoders.items()
    ]
    FORMAT.save_arrays(path, arrays, details | {"stages": stages})


def load_encoders(path: Path, origin: dict[str, Any] | None = None) -> dict[Choice, HierarchicalEncoder]:
    """Load each stage's encoder. If `origin` is given, refuse encoders fitted on features of another origin."""
    arrays, details = FORMAT.load_arrays(path)
    check_same(path, details["origin"], origin or {})
    encoders = {}
    for stage in details["stages"]:
        encoder = encoders[Choice(**stage["choice"])] = HierarchicalEncoder(**stage["parameters"])
        encoder.n_features_in_ = stage["n_features"]
        for name in _FITTED:
            setattr(encoder, name, arrays.get(f"stage{encoder.stage}.{name}"))
    return encoders


def encoded_stages(path: Path, features: FeatureSet, pooling: str) -> Iterator[tuple[dict[str, Any], np.ndarray]]:
    """Yield, for each stage, its descriptive columns for the scores, and the encoded features of the whole plan."""
    for choice, encoder in load_encoders(path, features.origin).items():
        columns = choice._asdict() | {
            "depth": features.layers.index(choice.layer) + 1,
            "n_components_used": encoder.n_components_,
            "n_words_used": encoder.n_words_,
        }
        yield columns, encoder.transform(features.read(choice.layer, pooling))

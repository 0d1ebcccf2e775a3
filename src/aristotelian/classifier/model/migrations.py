"""Convert the content of an earlier model file, so that it predicts exactly as it did."""

from typing import Any

import numpy as np

from aristotelian.classifier.model.prototypes import example_directions
from aristotelian.classifier.model.thumbnails import lossless_thumbnail, pack_thumbnails
from aristotelian.method.base import Arrays, pack
from aristotelian.method.fitted import with_prefix
from aristotelian.method.selection.search import describe

# Each of version 1's methods but the paper's vote: its name in words, and its estimator's class and parameters.
_RULES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "ridge": ("ridge regression", "BalancedRidge", {}),
    "nearest_mean": ("the nearest class mean", "NearestCentroid", {}),
    "fused": ("kernel ridge regression", "FusedRidge", {"balanced": True}),
}


def from_version_1(details: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Convert version 1, which named one of four methods in a `recipe` and stored its arrays without its settings.

    It always chose the method by `search`, and stored its thumbnails as plain pixels.
    """
    recipe, old = details.pop("recipe"), with_prefix(arrays, "method/")
    columns = [(layer, pooling) for layer, pooling in recipe["columns"]]
    shapes = [arrays[f"features/{layer}.{pooling}"].shape for layer, pooling in columns]
    common = {"n_features_in_": sum(shape[2] for shape in shapes), "classes_": np.arange(len(set(details["labels"])))}
    if recipe["method"] == "dictionary":
        rule, views = f"the paper's vote at Stage {recipe['stage']} with the {recipe['metric']} distance", shapes[0][1]
        parts = _dictionary(recipe, old, common, views)
    else:
        (rule, kind, parameters), views = _RULES[recipe["method"]], 1
        parts = {"classifier": pack(kind, parameters, common | {f"{name}_": array for name, array in old.items()})}
    arrays = {name: array for name, array in arrays.items() if not name.startswith("method/")}
    arrays |= {f"method/{part}/{name}": array for part, own in parts.items() for name, array in own.items()}
    arrays |= pack_thumbnails([lossless_thumbnail(pixels) for pixels in arrays["thumbnails"]])
    details |= {"fit_method": "search", "groups": [""] * len(details["names"]), "balanced_estimate": None}
    return details | {"method": {"name": describe(rule, columns), "columns": columns, "views": views}}, arrays


def from_version_2(details: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Convert version 2, whose models always saw the central square of a picture."""
    return details | {"backbone": details["backbone"] | {"resize": "crop"}}, arrays


def from_version_3(details: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Convert version 3, which held its examples, and flagged an image that was further than `reach` from them all.

    It did not record `add` and `relabel`, so it counts as edited.
    """
    about = {name: details.pop(name) for name in ("names", "labels", "groups", "columns")}
    features = {(layer, pooling): arrays[f"features/{layer}.{pooling}"] for layer, pooling in about["columns"]}
    centres = example_directions([(layer, pooling) for layer, pooling in details["method"]["columns"]], features)
    arrays |= dict.fromkeys(("picked", "vetted"), np.zeros(len(centres), bool)) | {"suggested": np.empty(0, np.uint64)}
    arrays = {name if name.startswith("method/") else f"examples/{name}": array for name, array in arrays.items()}
    arrays |= {"prototypes/centres": centres, "prototypes/radii": np.full(len(centres), details.pop("reach"), float)}
    details |= {"logit_scale": details.pop("sharpness"), "calibrated": True, "edited": True, "rule": None}
    details["backbone"] |= {"version": 1, "others": [], "precision": "fp32"}
    classes, sizes = np.unique(about["labels"], return_counts=True)
    details |= {"classes": classes.tolist(), "sizes": sizes.tolist(), "lone": classes[sizes == 1].tolist()}
    details["columns"] = [[*column, array.shape[2]] for column, array in features.items()]
    about |= {"group_column": None, "group_pattern": None, "corrections": [], "overruled": []}
    about |= {"descriptions": {}, "texts": []}
    return details | {"examples": about}, arrays


def _dictionary(recipe: dict[str, Any], old: Arrays, common: dict[str, Any], views: int) -> dict[str, Arrays]:
    encoder = {f"{name}_": old.get(name) for name in ("mean", "components", "centroids")}
    voter = {
        "n_features_in_": len(old["centre"]),
        "centre_": old["centre"],
        "axes_": old["axes"],
        "entries": old["entries"][0],
        "rows": old["origins"] @ [views, 1],
        "sizes": old["sizes"].tolist(),
        "class_order": old["class_order"].tolist(),
    }
    parameters = {"n_neighbors": old["neighbours"][0], "metric": recipe["metric"]}
    return {
        "encoder": pack(
            "HierarchicalEncoder", {"stage": recipe["stage"]}, encoder | {"n_features_in_": common["n_features_in_"]}
        ),
        "classifier": pack("ConceptDictionary", parameters, common | voter),
    }

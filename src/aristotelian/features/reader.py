"""Read one layer of a feature set."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import numpy as np

from aristotelian.backbones.catalog import Pooling
from aristotelian.errors import unknown
from aristotelian.features.origin import check_same
from aristotelian.features.shards import MANIFEST, column_name, read_shard
from aristotelian.protocols.plan import Plan


class FeatureSet:
    """The shards that `manifests` list, which must all have been made for `plan` and in one way."""

    def __init__(self, manifests: Sequence[Path], plan: Plan) -> None:
        contents = {path: MANIFEST.load_json(path) for path in manifests}
        self.layers: list[str] = contents[manifests[0]]["layers"]
        self._poolings = contents[manifests[0]].get("poolings", get_args(Pooling))
        self.origin = contents[manifests[0]]["origin"] | {"plan": plan.checksum}
        self.machines = [manifest["machine"] for manifest in contents.values()]
        self._length = len(plan)
        self._shards = []
        for path, manifest in contents.items():
            check_same(path, manifest["origin"], self.origin)
            self._shards += [(path.with_name(name), start, path) for name, start in manifest["shards"].items()]

    def read(self, layer: str, pooling: str) -> np.ndarray:
        """float32 (M, Z): a row for each row of the plan."""
        # The config cannot check these for a backbone that is known only once it has run.
        if layer not in self.layers:
            raise unknown("layer", layer, self.layers)
        if pooling not in self._poolings:
            raise unknown("pooling for this backbone,", pooling, self._poolings)
        name = column_name(layer, pooling)
        features = np.empty((0, 0), np.float32)
        for path, start, manifest in self._shards:
            cure = f"Delete {manifest} and run again: only the bad shards are extracted anew."
            columns, origin = read_shard(path, start, [name], cure)
            check_same(path, origin, self.origin)
            if not features.size:
                features = np.full((self._length, columns[name].shape[1]), np.nan, np.float32)
            features[start : start + len(columns[name])] = columns[name]
        return features

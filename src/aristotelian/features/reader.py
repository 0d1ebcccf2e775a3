"""Read some layers and rows of a feature set."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from aristotelian.backbones.catalog import PROJECTED
from aristotelian.errors import AristotelianError, unknown
from aristotelian.features.origin import check_same
from aristotelian.features.parts import manifest_of
from aristotelian.features.shards import MANIFEST, SD, column_name, files_of_columns, read_shard, sd_file
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.storage import read_details


class FeatureSet:
    """The shards of `parts`, which must all have been made for `plan` and in one way.

    The pooling `sd` can be read where the parts have it. It is never among `poolings`.
    """

    def __init__(self, parts: Sequence[Path], plan: Plan) -> None:
        manifests = [manifest_of(part) for part in parts]
        contents = {path: MANIFEST.load_json(path) for path in manifests}
        self.layers: list[str] = contents[manifests[0]]["layers"]
        self.poolings: list[str] = contents[manifests[0]].get("poolings", ["mean", "cls"])
        # It is None where no manifest says, as none of release 0.1.0 does.
        self.has_text_tower: bool | None = max(
            (each["text_tower"] for each in contents.values() if "text_tower" in each), default=None
        )
        self.origin = contents[manifests[0]]["origin"] | {"plan": plan.checksum}
        self.machines = [manifest["machine"] for manifest in contents.values()]
        self._length = len(plan)
        self._shards = []
        for path, manifest in contents.items():
            check_same(path, manifest["origin"], self.origin)
            self._shards += [(start, path.with_name(name)) for name, start in manifest["shards"].items()]
        self._shards.sort()

    @property
    def has_projected(self) -> bool:
        """Whether the last layer has the pooling `projected`, which is stored with `sd`."""
        path = sd_file(self._shards[0][1])
        return path.exists() and column_name(self.layers[-1], PROJECTED) in read_details(path)["checksums"]

    def read(self, layer: str, pooling: str) -> np.ndarray:
        """Read one column as float32 (M, Z), with a row for each row of the plan."""
        return self.gather([(layer, pooling)], np.arange(self._length))

    def gather(self, columns: Sequence[tuple[str, str]], rows: np.ndarray) -> np.ndarray:
        """Read some rows of the columns side by side, as float32 (N, Z1 + Z2 + ...)."""
        features = np.empty((0, 0), np.float32)
        for positions, parts in self._by_shard(columns, rows):
            if not features.size:
                features = np.empty((len(rows), sum(part.shape[1] for part in parts)), np.float32)
            features[positions] = np.concatenate(parts, axis=1)
        return features

    def columns(self, columns: Sequence[tuple[str, str]], rows: np.ndarray) -> dict[str, np.ndarray]:
        """Read rows that all lie in one shard, with a float32 (N, Z) array under each column's name."""
        ((_, parts),) = self._by_shard(columns, rows)
        return {column_name(*column): part for column, part in zip(columns, parts, strict=True)}

    def _by_shard(
        self, columns: Sequence[tuple[str, str]], rows: np.ndarray
    ) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
        """For each shard that holds any of `rows`, yield a mask of those rows and their values in each column."""
        # The config cannot check these for a backbone that is known only once it has run.
        for layer, pooling in columns:
            if layer not in self.layers:
                raise unknown("layer", layer, self.layers)
            if pooling in (SD, PROJECTED) and not sd_file(self._shards[0][1]).exists():
                raise AristotelianError(
                    "The pooling sd was not extracted, because `contenders(task)` did not ask for it before the "
                    "backbone ran. Choose its layers from `task.layers`, and run again."
                )
            if pooling not in (*self.poolings, SD, PROJECTED):
                raise unknown("pooling for this backbone,", pooling, [*self.poolings, SD])
        names = [column_name(*column) for column in columns]
        homes = np.searchsorted([start for start, _ in self._shards], rows, "right") - 1
        for home in np.unique(homes):
            start, path = self._shards[home]
            arrays: dict[str, np.ndarray] = {}
            for file, held in files_of_columns(path, names).items():
                cure = f"Delete {file} and run again: only that shard is extracted anew."
                found, origin = read_shard(file, start, held, cure)
                check_same(file, origin, self.origin)
                arrays |= found
            yield homes == home, [arrays[name][rows[homes == home] - start] for name in names]

"""Gather what one entry of a comparison reads: several backbones' features, and what its `fit` is given besides."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from aristotelian.backbones.catalog import PROJECTED
from aristotelian.errors import AristotelianError
from aristotelian.features.given import GIVEN
from aristotelian.features.reader import FeatureSet
from aristotelian.features.shards import column_name
from aristotelian.method.spec import Column, Task
from aristotelian.protocols.sampling.plan import Plan

# From the plan's rows that a classifier is fitted on, and their classes in the order of its labels, to its keywords.
Keywords = Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]


class MethodInputs:
    """The feature `sets` by backbone, the pair's own first. `given` is the entry's, and `files` have what it names.

    Only a backbone that is named `from_hub` can have a text tower.
    """

    def __init__(
        self,
        plan: Plan,
        sets: Mapping[str, FeatureSet],
        given: Collection[str] = (),
        files: Sequence[Path] = (),
        from_hub: Collection[str] = (),
    ) -> None:
        self.plan, self._sets, self._given, self._from_hub = plan, sets, given, from_hub
        self._name, self.first = next(iter(sets.items()))
        self._stored = {(about["kind"], about["backbone"]): arrays for arrays, about in map(GIVEN.load_arrays, files)}

    def task(self) -> Task:
        first, row = self.first, np.zeros(1, int)
        found = first.columns([(layer, "mean") for layer in first.layers], row)
        widths = {layer: array.shape[1] for layer, array in zip(first.layers, found.values(), strict=True)}
        views = self.plan.labelled.shape[-1] if self.plan.episodic else 1
        task = Task(list(first.layers), list(first.poolings), widths, views, self.plan.episodic)
        named = [name for (kind, name), arrays in self._stored.items() if kind == "names" and arrays]
        if "names" in self._given and not named:
            raise AristotelianError(
                f"A method is given names, and we find no text tower in {' or '.join(self._sets)}. Add a CLIP or "
                "SigLIP that transformers saved to its `backbones`."
            )
        embeddings = [
            self._embedding(name, name in named) for name in self._sets if name in named or name != self._name
        ]
        widths |= {name: self.gather([(name, pooling)], row).shape[1] for name, pooling in embeddings}
        return replace(task, embeddings=embeddings)

    def gather(self, columns: Sequence[Column], rows: np.ndarray) -> np.ndarray:
        """Read some rows of the columns side by side. One of `Task.embeddings` comes from its own backbone."""
        if not any(layer in self._sets for layer, _ in columns):
            return self.first.gather(columns, rows)
        sources = (self._source(column) for column in columns)
        return np.hstack([self._sets[name].gather([column], rows) for name, column in sources])

    def keywords(self, columns: Sequence[Column], transform: Callable[[np.ndarray], np.ndarray]) -> Keywords:
        """Prepare what `fit` is given. Features pass through `transform`, as the examples do."""
        plan, copies = self.plan, self._copies(columns, transform) if "copies" in self._given else None
        unlabelled = transform(self.gather(columns, plan.unlabelled)) if "unlabelled" in self._given else None
        towers = [name for name, pooling in columns if pooling == PROJECTED and "names" in self._given]
        if "names" in self._given and not towers:
            raise AristotelianError("A method that is given names should read a projected column of `task.embeddings`.")
        names = np.hstack([self._stored["names", name]["names"] for name in towers]) if towers else None

        def of_fit(rows: np.ndarray, classes: np.ndarray) -> dict[str, np.ndarray]:
            arrays = {
                # As many images have copies as would in the image classifier.
                "copies": None if copies is None else copies[: len(rows)].reshape(-1, *copies.shape[2:]),
                "names": None if names is None else names[classes],
                "unlabelled": None if unlabelled is None else unlabelled[~np.isin(plan.unlabelled, rows)],
            }
            return {name: array for name, array in arrays.items() if array is not None}

        return of_fit

    def _embedding(self, name: str, has_names: bool) -> Column:
        features = self._sets[name]
        if features.has_projected:
            return name, PROJECTED
        if has_names or features.has_text_tower or (features.has_text_tower is None and name in self._from_hub):
            raise AristotelianError(
                f"The features of {name} were stored without any embedding that a text tower shares, which a method "
                "now reads. Run with `-R extract` to make them again."
            )
        return name, features.poolings[-1]

    def _copies(self, columns: Sequence[Column], transform: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Give (N, copies, 2, D) pairs. Only the first backbone embeds copies, so other columns are constant."""
        stored, pieces = self._stored["copies", self._name], []
        count, versions, _ = next(iter(stored.values())).shape
        for column in columns:
            name, own = self._source(column)
            constant = None if name == self._name else self.gather([column], np.zeros(1, int))
            pieces.append(stored[column_name(*own)] if constant is None else np.tile(constant, (count, versions, 1)))
        rows = transform(np.concatenate(pieces, axis=2).reshape(count * versions, -1)).reshape(count, versions, -1)
        return np.stack(np.broadcast_arrays(rows[:, :1], rows[:, 1:]), axis=2)

    def _source(self, column: Column) -> tuple[str, Column]:
        name, pooling = column
        return (name, (self._sets[name].layers[-1], pooling)) if name in self._sets else (self._name, column)

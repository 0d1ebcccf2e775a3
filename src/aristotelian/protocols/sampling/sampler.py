"""Draw each experiment's images, trials and episodes. Every backbone and method then uses the same ones."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aristotelian.datasets.store import ImageStore
from aristotelian.errors import AristotelianError
from aristotelian.protocols.sampling.plan import Plan

log = logging.getLogger(__name__)


class Draw(NamedTuple):
    """The unlabelled, labelled and evaluated images, as rows of the image store. The shapes are those of `Plan`."""

    unlabelled: np.ndarray
    labelled: np.ndarray
    evaluated: np.ndarray


class Sampler:
    """Draws images from the training split and from `split`, the evaluated one. It never reads the third split."""

    def __init__(self, store: ImageStore, dataset: str, split: str, few_shot: bool, seed: int) -> None:
        self.labels, self.dataset, self.split, self.few_shot = store.labels, dataset, split, few_shot
        self.seed = seed
        self.held_out = np.flatnonzero(store.splits == split)
        train = np.flatnonzero(store.splits == "train")
        # Public datasets contain duplicates. Training on a copy of an evaluated image would leak it.
        self.train = train[~np.isin(store.digests[train], store.digests[self.held_out])]
        log.info("Left out %d training images that recur in the %s split", len(train) - len(self.train), split)
        if few_shot:
            _, firsts = np.unique(store.digests[self.held_out], return_index=True)
            self.held_out = self.held_out[np.sort(firsts)]
        if not (len(self.train) and len(self.held_out)):
            raise AristotelianError(
                f"{dataset} needs images in both its train and its {split} split, and not the same ones. "
                "Check the copy under data/raw."
            )

    def sweep(self, unlabelled: int, labelled_per_class: int, evaluated: int) -> Draw:
        # One shuffle serves the unlabelled and the labelled pool, so that they share forward passes.
        train = self._random("sweep", "train").permutation(self.train)
        held_out = self._random("sweep", self.split).permutation(self.held_out)
        candidates = train
        if self.few_shot:
            # Labelled and scored images both come from the held-out classes. At most half of a class is scored.
            halves = np.concatenate([rows[: len(rows) // 2] for rows in self._by_class(held_out)])
            scored = held_out[np.isin(held_out, halves)][:evaluated]
            candidates, held_out = held_out[~np.isin(held_out, scored)], scored
        return Draw(train[:unlabelled], self._cap(candidates, labelled_per_class)[None], held_out[:evaluated])

    def all_way(self, unlabelled_per_class: int, labelled_per_class: int, trials: int, evaluated: int | None) -> Draw:
        train = self._random("all_way", "train").permutation(self.train)
        # Trials draw from within the unlabelled pool, so that they cost no further forward passes.
        pool = self._cap(train, max(unlabelled_per_class, labelled_per_class))
        labelled = [
            self._cap(self._random("trial", trial).permutation(pool), labelled_per_class) for trial in range(trials)
        ]
        held_out = self._random("all_way", self.split).permutation(self.held_out)
        return Draw(self._cap(train, unlabelled_per_class), np.stack(labelled), np.sort(held_out[:evaluated]))

    def episodic(
        self,
        unlabelled: int,
        ways: int,
        shots: int,
        queries: int,
        episodes: int,
        images_per_class: int | None,
        classes: int | None = None,
    ) -> Draw:
        held_out = self._random("episodic", self.split).permutation(self.held_out)
        pools = [rows[:images_per_class] for rows in self._by_class(held_out)]
        if classes:
            pools = [
                pools[each] for each in np.sort(self._random("classes", self.split).permutation(len(pools))[:classes])
            ]
        self._check_episodes(pools, ways, shots, queries)
        random = self._random("episodes", self.split)
        drawn = np.empty((episodes, ways, queries + shots), np.int64)
        for episode in drawn:
            for way, chosen in enumerate(random.permutation(len(pools))[:ways]):
                episode[way] = random.permutation(pools[chosen])[: queries + shots]
        # Stratified: every base class gives its first image, then its second, until there are enough.
        random = self._random("episodic", "train")
        base = self._by_class(random.permutation(self.train))
        base = [base[position] for position in random.permutation(len(base))]
        turns = np.concatenate([np.arange(len(rows)) for rows in base])
        background = np.concatenate(base)[np.argsort(turns, kind="stable")][:unlabelled]
        return Draw(background, drawn[..., queries:], drawn[..., :queries])

    def _check_episodes(self, pools: list[np.ndarray], ways: int, shots: int, queries: int) -> None:
        if len(pools) < ways:
            raise AristotelianError(
                f"{self.dataset} has {len(pools)} {self.split} classes, too few for {ways}-way episodes. "
                "Lower episodic.ways."
            )
        smallest = min(pools, key=len)
        if len(smallest) < shots + queries:
            raise AristotelianError(
                f"Class {self.labels[smallest[0]]} of {self.dataset} has {len(smallest)} distinct images, too "
                f"few for {shots} shots and {queries} queries. Lower episodic.shots or episodic.queries. A group's "
                "images, and copies of one picture, count as one."
            )

    def _random(self, *purpose: object) -> np.random.RandomState:
        """Seed a generator for one purpose. Unlike `Generator`, `RandomState` is stable across NumPy versions."""
        name = "/".join(map(str, (self.seed, self.dataset, *purpose)))
        return np.random.RandomState(np.frombuffer(hashlib.sha256(name.encode()).digest(), "<u4"))

    def _by_class(self, rows: np.ndarray) -> list[np.ndarray]:
        _, classes, counts = np.unique(self.labels[rows].astype(str), return_inverse=True, return_counts=True)
        return np.split(rows[np.argsort(classes, kind="stable")], np.cumsum(counts)[:-1])

    def _cap(self, rows: np.ndarray, per_class: int) -> np.ndarray:
        return np.sort(np.concatenate([members[:per_class] for members in self._by_class(rows)]))


def write_plan(
    output: Path,
    store: Path,
    *,
    dataset: str,
    few_shot: bool,
    experiment: str,
    split: str,
    seed: int,
    sizes: dict[str, Any],
    views: int = 1,
) -> None:
    """Draw an experiment's images and store them as a `Plan`. `sizes` go to the `Sampler` method of its name."""
    images = ImageStore(store)
    draw: Draw = getattr(Sampler(images, dataset, split, few_shot, seed), experiment)(**sizes)

    # Number each pair as `image * views + view`, so that `np.unique` lists everything that must be embedded.
    labelled = draw.labelled * views
    if experiment == "episodic":
        labelled = labelled[..., None] + np.arange(views)
    uses = (draw.unlabelled * views, labelled, draw.evaluated * views)
    embedded = np.unique(np.concatenate([use.ravel() for use in uses]))
    rows, view_numbers = np.divmod(embedded, views)

    classes = sorted({*images.labels[draw.labelled.ravel()], *images.labels[draw.evaluated.ravel()]})
    numbers = {label: number for number, label in enumerate(classes)}
    labels = np.array([numbers.get(label, -1) for label in images.labels[rows]])
    positions = (np.searchsorted(embedded, use) for use in uses)
    plan = Plan(rows, view_numbers, images.digests[rows], labels, *positions)
    if images.groups is not None and not few_shot:  # The held-out classes have one image of each group.
        distinct, groups = np.unique(images.groups[draw.evaluated], return_inverse=True)
        plan = replace(plan, groups=groups if len(distinct) < len(groups) else None)
    plan.save(output, classes, images.checksums)
    log.info("%d forward passes over %d classes", len(rows), len(classes))

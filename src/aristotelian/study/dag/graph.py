"""Compute the key of each of a study's files.

A file's path holds its key: a hash of its upstream keys, its settings and its code. So a change of settings or code
leads to new paths, and going back finds the old files. The content of downloads is checked in `raw_data.py`.
"""

import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from aristotelian.backbones.catalog import as_folder
from aristotelian.backbones.versions import INT8_VERSION
from aristotelian.datasets.catalog import DATASETS
from aristotelian.features.parts import part_name
from aristotelian.storage import content_digest
from aristotelian.study.config import scope
from aristotelian.study.config.quick import sampled_classes, with_small_pools
from aristotelian.study.config.schema import Study
from aristotelian.study.dag.code import SCORING, Code, fingerprint
from aristotelian.study.dag.node import KEY_LENGTH, ConfigReader, Inputs, Node, paths_of
from aristotelian.study.dag.records import find_images, find_weights
from aristotelian.study.dag.sources import Source, ways_of_split
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.methods.sources import MethodSource


class Graph:
    """Each method gives the node of one rule, and records it in `nodes` together with all that it needs.

    An `outline` reads no images, weights or code. Its nodes have the right `config`, but not the right keys.
    """

    def __init__(self, study: Study, basedir: Path, outline: bool = False) -> None:
        self.study, self.basedir, self.outline = study, basedir, outline
        self.int8_version = INT8_VERSION
        self.workdir = f"data/studies/{study.name}"
        self._scored_split = study.episodic.split  # A variant keeps it.
        self.nodes: dict[str, Node] = {}
        self.sources: dict[str, Source] = {}  # By the path of an image store, or of a receipt of weights.
        # These three read files, and are asked for again and again.
        self.fingerprint, self.weights, self.store = cache(fingerprint), cache(self._weights), cache(self._store)
        self.datasets = dict(DATASETS)  # The user's own join them as their stores are added.
        self.scores = cache(self._scores)  # A dozen results read each.
        # For each dataset and backbone, its feature sets' folders and their plans. It fills as they are added.
        self.feature_sets: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        # By dataset, backbone, selection and seed: the stages' layers and sizes that stand in for a sweep.
        self.choices: Mapping[tuple[str, str, str, int], list[dict[str, Any]]] = {}
        # By pair and seed, the files that those come from, for a job that needs more of a sweep than its best.
        self.committed_sweeps: Mapping[tuple[scope.Pair, int], Path] = {}

    def variant(self, study: Study) -> "Graph":
        """Give the graph of a study that differs only in its splits, sizes and draws. Its nodes join these.

        Its image stores and weights remain this graph's.
        """
        other = copy.copy(self)
        other.study, other.scores = study, cache(other._scores)
        return other

    def with_seed(self, seed: int | None) -> "Graph":
        """Give the variant that draws with one of the study's `seeds`."""
        return self if seed is None else self.variant(scope.with_seed(self.study, seed))

    def upstream(self, node: Node) -> list[Node]:
        """List the nodes that `node` is made from."""
        return [self.nodes[path] for path in paths_of(node.inputs) if path in self.nodes]

    def _weights(self, backbone: str) -> Node:
        spec, read = scope.backbone_spec(self.study, backbone), ConfigReader(self.study)
        revision = self.study.backbones[backbone].revision if backbone in self.study.backbones else None
        network = {name: getattr(spec, name) for name in ("checkpoint", "depth", "width", "weights")}
        read.note(f"backbones.{backbone}", network | {"revision": revision})
        source = Source({"name": backbone}, {"backbone": spec}) if self.outline else find_weights(self.study, backbone)
        node = self.add("weights", {"backbone": backbone}, [], read, source.settings, source.identity)
        self.sources[node.path] = source
        return node

    def _store(self, dataset: str) -> Node:
        study, read = self.study, ConfigReader(self.study)
        options = scope.dataset_options(study, dataset).model_dump(
            exclude={"folder", "class_names"}, exclude_defaults=True
        )
        read.note(f"datasets.{dataset}", options | {"resolution": scope.reduced_resolution(study, dataset)})
        if not scope.is_built_in(study, dataset):
            read.note("episodic", {"ways": ways_of_split(study, dataset) or "unused"})
            read.note("", {"the seed of the split": study.seed if study.seeds else None})
        source = Source({"dataset": dataset}, {}) if self.outline else find_images(study, dataset, self.basedir)
        if source.sizes:
            self.datasets[dataset] = source.sizes
        files: dict[str, str | list[str]] = {"raw": [self._raw_file(name).path for name in source.downloads]}
        if source.class_splits:
            files["class_splits"] = str(source.class_splits)
        node = self.add("image_store", {"dataset": dataset}, [], read, source.settings, source.identity, files)
        self.sources[node.path] = source
        return node

    def _raw_file(self, name: str) -> Node:
        source, file = name.split("/")
        return self.add("raw_file", {"source": source, "file": file}, [], ConfigReader(self.study), {"name": name})

    def plan(self, dataset: str, experiment: str) -> Node:
        read = ConfigReader(self.study)
        split = read("", "selection")["selection"] if experiment == "sweep" else read(experiment, "split")["split"]
        wildcards, sizes = (
            {"dataset": dataset, "experiment": experiment, "split": split},
            read(experiment, *scope.SIZES[experiment]),
        )
        if experiment == "episodic":
            sizes["shots"] = max(sizes["shots"])
            if sampled := sampled_classes(self.study, dataset):
                sizes["classes"] = sampled[0]
                read("", "quick")
            # Episodes that only make a choice may have fewer ways, since a user's split can have just two such classes.
            if split != self._scored_split and (own := self.sources[self.store(dataset).path].sizes):
                sizes["ways"] = max(2, min(sizes["ways"], own.classes.validation))
        settings = wildcards | read("", "seed") | read(experiment, "views") | {"sizes": sizes}
        settings["few_shot"] = scope.protocol_of(self.study, dataset) == "episodic"
        # Stored plans are keyed with the experiment under this name.
        identity = {"role" if name == "experiment" else name: value for name, value in settings.items()}
        return self.add("sampling_plan", wildcards, [self.store(dataset)], read, settings, identity)

    def features(self, dataset: str, backbone: str, experiment: str, with_sd: bool = False) -> list[Node]:
        """Give a node for each part of a feature set. The parts share a key, with or without the pooling `sd`."""
        study, read = self.study, ConfigReader(self.study)
        store, plan, weights = upstream = [self.store(dataset), self.plan(dataset, experiment), self.weights(backbone)]
        # Scores record the precision that `auto` came to, so it is not noted with the config.
        computed = read("", "image_size") | {"precision": study.precision}
        # The keys of int8's first version do not name it.
        rounding = {"int8": self.int8_version} if study.precision == "int8" and self.int8_version > 1 else {}
        identity = computed | rounding
        settings = computed | {
            "backbone": weights.settings["backbone"],
            "device": study.device,
            "folder": store.settings.get("own", {}).get("folder"),
            "parts": study.parts,
            "with_sd": with_sd,
            "title": f"{backbone} on {dataset}, {experiment}",
        }
        parts = []
        for part in range(1, study.parts + 1):
            wildcards = {**plan.wildcards, "backbone": backbone, "part": part_name(part, study.parts, with_sd)}
            parts.append(self.add("extract", wildcards, upstream, read, settings | {"part": part}, identity))
        self.feature_sets[dataset, backbone][Path(parts[0].path).parent.as_posix()] = plan.path
        return parts

    def reusable(self, part: Node) -> dict[str, str]:
        """Give the folders and plans of the feature sets that `part` may copy rows from.

        They are the study's own, and those of any earlier run of it that was quick, or had no `seeds`.
        """
        dataset, backbone = pair = part.wildcards["dataset"], part.wildcards["backbone"]
        study, protocol, earlier = self.study, scope.protocol_of(self.study, dataset), list[tuple[Study, str]]()
        if study.seeds:
            runs = [scope.as_run(study, name) for name in ("val_selected", "test_selected", "val_scored")]
            earlier += product(runs, ("sweep", protocol))
        if dataset in study.episodic.datasets:
            earlier += [(with_small_pools(scope.with_seed(study, seed)), protocol) for seed in (None, *study.seeds)]
        # Their nodes are kept apart, or the target `features` would ask for them.
        apart = self.variant(study)
        apart.nodes, apart.feature_sets = {}, defaultdict(dict)
        for run, experiment in earlier:
            apart.variant(run).features(dataset, backbone, experiment)
        return self.feature_sets[pair] | apart.feature_sets[pair]

    def embedded(self, dataset: str, backbone: str, experiment: str) -> list[Node]:
        """Give an experiment's sampling plan and the parts of its feature set."""
        if self.study.comparison.methods:  # Which of the two is extracted depends on what the methods read.
            self.features(dataset, backbone, experiment, with_sd=True)
        return [self.plan(dataset, experiment), *self.features(dataset, backbone, experiment)]

    def _scores(self, dataset: str, backbone: str, experiment: str, every_layer: bool = False) -> Node:
        """Give the scores of `sweep`, `all_way` or `episodic`. Episodes at every layer need no encoders."""
        upstream, read = self.embedded(dataset, backbone, experiment), ConfigReader(self.study)
        settings = read("", "pooling", "covariance", "ridge")
        settings |= read(experiment, "n_neighbors", "lda", "metric", "metrics", "shots")
        if experiment == "sweep":
            settings |= read("sweep", "n_components", "n_words") | read("", "stage3_components", "seed")
        elif not every_layer:
            upstream.append(self.encoders(dataset, backbone))
        return self.add(experiment, {"dataset": dataset, "backbone": backbone}, upstream, read, settings)

    def selection(self, dataset: str, backbone: str) -> Node:
        read, experiment = ConfigReader(self.study), scope.protocol_of(self.study, dataset)
        wildcards = {"dataset": dataset, "backbone": backbone}
        if choices := self.choices.get((dataset, backbone, self.study.selection, self.study.seed)):
            return self.add("selection", wildcards, [], read, {"committed": choices})
        if read(experiment, "layer")["layer"] is None:
            return self.add("selection", wildcards, [self.scores(dataset, backbone, "sweep")], read, {})
        fixed = read(experiment, "layer", "n_components", "n_words") | read("", "stage3_components")
        return self.add("selection", wildcards, [], read, {"fixed": fixed})

    def encoders(self, dataset: str, backbone: str) -> Node:
        read, experiment = ConfigReader(self.study), scope.protocol_of(self.study, dataset)
        upstream = [*self.embedded(dataset, backbone, experiment), self.selection(dataset, backbone)]
        settings = read("", "pooling", "seed")
        return self.add("encoders", {"dataset": dataset, "backbone": backbone}, upstream, read, settings)

    def add(
        self,
        rule: str,
        wildcards: Mapping[str, str],
        upstream: Sequence[Node],
        read: ConfigReader,
        settings: Mapping[str, Any],
        identity: Mapping[str, Any] | None = None,
        files: Inputs | None = None,
        method: MethodSource | None = None,
    ) -> Node:
        """Record a node, whose key is a hash of the `upstream` keys, `identity`, and the rule's and `method`'s code.

        `identity` defaults to the job's `settings`. Its inputs are the upstream paths, and `files`.
        """
        step, inputs, keys = STEPS[rule], dict(files or {}), dict[str, str]()
        for name in dict.fromkeys(STEPS[node.rule].makes for node in upstream):
            nodes = [node for node in upstream if STEPS[node.rule].makes == name]
            inputs[name] = [node.path for node in nodes] if name in ("features", "given") else nodes[0].path
            keys[name] = " ".join(dict.fromkeys(node.key for node in nodes))
        parts: list[Code] = [rule] if step.version else [SCORING] if step.stage else []
        code = {part: self.fingerprint(part) for part in (*parts, *filter(None, [method])) if not self.outline}
        ingredients = {"step": step.makes, "upstream": keys, "identity": settings if identity is None else identity}
        key = content_digest(ingredients | {"code": step.version or list(code.values()) or None})[:KEY_LENGTH]
        folders = {name: as_folder(value) for name, value in wildcards.items()}
        path = (f"{self.workdir}/" if step.stage else "") + step.pattern.format(key=key, **folders)
        self.nodes[path] = Node(rule, wildcards, path, key, inputs, settings, read.config, code)
        return self.nodes[path]

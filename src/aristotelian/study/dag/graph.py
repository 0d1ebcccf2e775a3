"""A study's files, and what each is made from.

Each file's path holds a key: a hash of its upstream keys, its settings and its code. So a change of settings or code
leads to new paths, and modification times play no part. The content of downloads is checked in `raw_data.py`.
"""

import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from aristotelian.backbones.catalog import HUB, BackboneSpec, as_folder
from aristotelian.backbones.weights import folder_files
from aristotelian.datasets.catalog import DATASETS, read_class_splits
from aristotelian.datasets.newly_read import is_newly_read
from aristotelian.datasets.own import list_own
from aristotelian.datasets.readers.fc100_archives import archive_files
from aristotelian.datasets.readers.ham10000 import list_lesions
from aristotelian.datasets.readers.imagenet_folders import list_images
from aristotelian.digests import remembered_digests
from aristotelian.features.shards import sd_file
from aristotelian.storage import content_digest
from aristotelian.study.config import scope
from aristotelian.study.config.schema import BackboneOptions, Study
from aristotelian.study.dag.code import KEY_LENGTH, Code, fingerprint
from aristotelian.study.dag.steps import STEPS
from aristotelian.study.methods.sources import MethodSource

# Features of these were stored before they had a pinned revision, so their keys leave it out. A feature set's origin
# still records the revision that made it.
_KEYED_WITHOUT_PIN = {"timm/vgg16.tv_in1k"}
# Raise it when `backbones/fused/quantized.py` rounds in another way. Features in other precisions keep their keys.
_INT8_VERSION = 2


@dataclass(frozen=True)
class Node:
    """One job's output. `code` holds the fingerprints of its code from when the graph was built."""

    step: str
    wildcards: Mapping[str, str]
    path: str
    key: str
    inputs: Mapping[str, str | list[str]] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    code: Mapping[Code, str] = field(default_factory=dict)


class Graph:
    """Each method gives the node of one step, and records it in `nodes` together with all that it needs.

    An `outline` does not read HAM10000's folder. It has the right steps, but not the right keys for that dataset.
    """

    def __init__(self, study: Study, basedir: Path, outline: bool = False) -> None:
        self.study, self.basedir, self.outline = study, basedir, outline
        self.workdir = f"data/studies/{study.name}"
        self.nodes: dict[str, Node] = {}
        # These three read files, and are asked for again and again.
        self.fingerprint, self.weights, self.store = cache(fingerprint), cache(self._weights), cache(self._store)
        self.datasets = dict(DATASETS)  # The user's own join them as their stores are added.
        self.scores = cache(self._scores)  # A dozen results read each.
        self.reads_sd = cache(MethodSource.reads_sd)
        self.stores_sd = cache(self._stores_sd)
        # For each dataset and backbone, its feature sets' folders and their plans. It fills as they are added.
        self.reusable: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        # By dataset, backbone and selection: the stages' layers and sizes that stand in for a sweep.
        self.choices: Mapping[tuple[str, str, str], list[dict[str, Any]]] = {}
        self.patterns = {
            name: f"{self.workdir}/{step.pattern}".replace("{parts}", str(study.parts)) if step.stage else step.pattern
            for name, step in STEPS.items()
        }

    def variant(self, study: Study) -> "Graph":
        """The graph of a study that differs only in its splits and sizes. Its nodes join these."""
        other = copy.copy(self)
        other.study, other.scores = study, cache(other._scores)
        return other

    def _weights(self, backbone: str) -> Node:
        spec = scope.backbone_spec(self.study, backbone)
        if spec.weights_kind == "folder":
            files = folder_files(spec)
            checksums = remembered_digests(files[0].parent, [path.name for path in files])
            spec = replace(spec, revision=content_digest(checksums))
        settings = {"backbone": spec, "image_size": self.study.image_size}
        identity, options = _identity(spec), self.study.backbones.get(backbone, BackboneOptions())
        if spec.weights == HUB and spec.checkpoint in _KEYED_WITHOUT_PIN and not options.revision:
            identity["revision"] = None
        return self.add("weights", {"backbone": backbone}, {}, identity, settings)

    def _store(self, dataset: str) -> Node:
        if not scope.is_built_in(self.study, dataset):
            return self._own_store(dataset)
        entry = DATASETS[dataset]
        if not entry.files:
            return self._lesion_store(dataset)
        options, resolution = scope.dataset_options(self.study, dataset), scope.resolution(self.study, dataset)
        files = entry.files[resolution] if resolution else entry.own_ways[options.way]
        inputs: dict[str, Any] = {"raw": [f"data/raw/{file}" for file in files]}
        identity: dict[str, Any] = {"dataset": dataset, "files": files}
        settings: dict[str, Any] = {"dataset": dataset, "reader": entry.reader}
        if entry.class_splits:
            path = self.basedir / "data" / "splits" / entry.class_splits
            inputs["class_splits"] = str(path)
            identity["classes"] = path.read_text(encoding="utf-8-sig").split()
        if options.folder:
            folder = Path(options.folder).expanduser()
            if options.way == "archives":
                names = archive_files(folder)
            else:
                names = [image.name for image in list_images(dataset, options.way, folder, read_class_splits(path))]
            content = content_digest(remembered_digests(folder, names))
            identity |= {"way": options.way, "content": content}
            settings["own"] = {"way": options.way, "folder": str(folder), "content": content}
        return self.add("store", {"dataset": dataset}, {}, identity, settings, inputs)

    def _lesion_store(self, dataset: str) -> Node:
        folder = Path(self.study.datasets[dataset].folder or "").expanduser()
        identity = {"dataset": dataset, "content": "" if self.outline else list_lesions(folder).content}
        settings = {"dataset": dataset, "own": identity | {"folder": str(folder)}}
        return self.add("store", {"dataset": dataset}, {}, identity, settings, {"raw": []})

    def _own_store(self, dataset: str) -> Node:
        study, options = self.study, self.study.datasets[dataset]
        ways = study.episodic.ways if dataset in study.episodic.datasets else None
        listing: dict[str, Any] = {"source": options.images, "seed": study.seed, "ways": ways}
        listing |= options.model_dump(exclude={"images", "skip_unreadable", "shared_scale"}, exclude_defaults=True)
        images = list_own(**listing)
        self.datasets[dataset] = images.as_dataset(dataset)
        identity = {"dataset": dataset, "content": images.content, "skip_unreadable": options.skip_unreadable}
        identity |= options.model_dump(include={"skip_conflicts", "shared_scale"}, exclude_defaults=True)
        # The first release's store of the same files skipped these, so it must not be taken for this one.
        if options.skip_unreadable and any(is_newly_read(images.folder / file.name) for file in images.files):
            identity["has_newly_read"] = True
        own = identity | {"folder": str(images.folder), "listing": listing}
        settings = {"dataset": dataset, "own": own}
        return self.add("store", {"dataset": dataset}, {}, identity, settings, {"raw": []})

    def plan(self, dataset: str, role: str) -> Node:
        study = self.study
        wildcards = {"dataset": dataset, "role": role, "split": self._split(role)}
        sizes = getattr(study, role).model_dump(include=scope.SIZES[role])
        settings = wildcards | {
            "few_shot": scope.role_of(study, dataset) == "episodic",
            "seed": study.seed,
            "sizes": sizes,
        }
        if role == "episodic":
            sizes["shots"] = max(sizes["shots"])
            settings["views"] = study.episodic.views
        return self.add("plan", wildcards, {"store": self.store(dataset)}, settings)

    def features(self, dataset: str, backbone: str, role: str) -> list[Node]:
        """A manifest for each part. The parts share a key and a folder, so `parts` changes no shard."""
        study = self.study
        weights = self.weights(backbone)
        upstream = {"store": self.store(dataset), "plan": self.plan(dataset, role), "weights": weights}
        identity = {"image_size": study.image_size, "precision": study.precision}
        settings = identity | {"backbone": weights.settings["backbone"], "device": study.device}
        if study.precision == "int8":
            identity["int8"] = _INT8_VERSION
        settings["folder"] = self.store(dataset).settings.get("own", {}).get("folder")
        settings |= {"parts": study.parts, "title": f"{backbone} on {dataset}, {role}"}
        wildcards = {"dataset": dataset, "backbone": backbone, "role": role, "split": self._split(role)}
        settings["reusable"] = reusable = self.reusable[dataset, backbone]
        if self.stores_sd(dataset, backbone):
            settings["with_sd"] = True
        parts = [
            self.add(
                "features",
                wildcards | {"part": str(part)},
                upstream,
                identity,
                settings | {"part": part},
            )
            for part in range(1, study.parts + 1)
        ]
        reusable[Path(parts[0].path).parent.as_posix()] = upstream["plan"].path
        return parts

    def _stores_sd(self, dataset: str, backbone: str) -> bool:
        """Every role stores `sd` if a method reads it, so that the rows which one set reuses from another have it."""
        compared = (dataset, backbone) in scope.pairs(self.study, "methods")
        return compared and any(map(self.reads_sd, scope.methods(self.study)))

    def sd(self, dataset: str, backbone: str, role: str) -> list[Node]:
        """A manifest of the pooling `sd` for each part of a feature set. Its job extracts what the part lacks."""
        nodes = [
            replace(
                part,
                step="sd",
                path=sd_file(Path(part.path)).as_posix(),
                inputs={**part.inputs, "features": part.path},
                settings={**part.settings, "title": f"{part.settings['title']}, sd"},
            )
            for part in self.features(dataset, backbone, role)
        ]
        self.nodes.update({node.path: node for node in nodes})
        return nodes

    def _scores(self, dataset: str, backbone: str, role: str, every_layer: bool = False) -> Node:
        """The scores of `sweep`, `all_way` or `episodic`. Episodes at every layer need no encoders."""
        study = self.study
        upstream = self.embedded(dataset, backbone, role)
        settings = study.model_dump(include={"pooling", "covariance", "ridge"})
        own = {"n_neighbors", "lda", "metric", "metrics", "shots"}
        if role == "sweep":
            own |= {"n_components", "n_words"}
            settings |= study.model_dump(include={"stage3_components", "seed"})
        elif not every_layer:
            upstream["encoders"] = self.encoders(dataset, backbone)
        settings |= getattr(study, role).model_dump(include=own)
        return self.add(role, {"dataset": dataset, "backbone": backbone}, upstream, settings)

    def selection(self, dataset: str, backbone: str) -> Node:
        study = self.study
        protocol = scope.protocols(study)[scope.role_of(study, dataset)]
        wildcards = {"dataset": dataset, "backbone": backbone}
        if choices := self.choices.get((dataset, backbone, study.selection)):
            return self.add("selection", wildcards, {}, {"committed": choices})
        if protocol.layer is None:
            return self.add("selection", wildcards, {"sweep": self.scores(dataset, backbone, "sweep")}, {})
        fixed = protocol.model_dump(include={"layer", "n_components", "n_words"})
        return self.add("selection", wildcards, {}, {"fixed": fixed | {"stage3_components": study.stage3_components}})

    def encoders(self, dataset: str, backbone: str) -> Node:
        upstream = self.embedded(dataset, backbone, scope.role_of(self.study, dataset))
        upstream["selection"] = self.selection(dataset, backbone)
        settings = self.study.model_dump(include={"pooling", "seed"})
        return self.add("encoders", {"dataset": dataset, "backbone": backbone}, upstream, settings)

    def embedded(self, dataset: str, backbone: str, role: str) -> dict[str, Node | list[Node]]:
        return {"plan": self.plan(dataset, role), "features": self.features(dataset, backbone, role)}

    def _split(self, role: str) -> str:
        return self.study.selection if role == "sweep" else scope.protocols(self.study)[role].split

    def add(
        self,
        step: str,
        wildcards: Mapping[str, str],
        upstream: Mapping[str, Node | Sequence[Node]],
        identity: Mapping[str, Any],
        settings: Mapping[str, Any] | None = None,
        files: Mapping[str, str | list[str]] | None = None,
        method: MethodSource | None = None,
    ) -> Node:
        """Record a node, whose key is a hash of the `upstream` keys, `identity`, and the step's and `method`'s code.

        The job gets `settings`, which default to `identity`, and as inputs the upstream paths and `files`.
        """
        inputs, keys = dict(files or {}), {}
        for name, nodes in upstream.items():
            inputs[name] = nodes.path if isinstance(nodes, Node) else [node.path for node in nodes]
            keys[name] = nodes.key if isinstance(nodes, Node) else nodes[0].key
        version = STEPS[step].version
        parts: list[Code] = [step] if version else [STEPS[step].module] if STEPS[step].stage else []
        code = {part: self.fingerprint(part) for part in (*parts, *([method] if method else []))}
        keyed = version or list(code.values()) or None
        ingredients = {"step": step, "upstream": keys, "identity": identity, "code": keyed}
        key = content_digest(ingredients)[:KEY_LENGTH]
        path = self.patterns[step].format(key=key, **{name: as_folder(value) for name, value in wildcards.items()})
        self.nodes[path] = Node(step, wildcards, path, key, inputs, identity if settings is None else settings, code)
        return self.nodes[path]


def _identity(spec: BackboneSpec) -> dict[str, Any]:
    """A folder of weights counts by its content, which is its revision, and not by where it lies."""
    return asdict(spec) | {"weights": spec.weights_kind}

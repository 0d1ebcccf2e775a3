"""Describe where a study's images and weights come from, by their content."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from aristotelian.backbones.catalog import HUB
from aristotelian.backbones.versions import VERSION, keeps_version_1
from aristotelian.backbones.weights import folder_files
from aristotelian.datasets.catalog import DATASETS, Dataset, read_class_splits
from aristotelian.datasets.newly_read import is_newly_read
from aristotelian.datasets.own import list_own
from aristotelian.datasets.readers.fc100_archives import archive_files
from aristotelian.datasets.readers.ham10000 import list_lesions
from aristotelian.datasets.readers.imagenet_folders import list_images
from aristotelian.digests import remembered_digests
from aristotelian.images.changed_pixels import any_changed
from aristotelian.storage import content_digest
from aristotelian.study.config import scope
from aristotelian.study.config.schema import BackboneOptions, Study

# Features of these were stored before they had a pinned revision, so their keys leave it out. A feature set's origin
# still records the revision that made it.
_KEYED_WITHOUT_PIN = {"timm/vgg16.tv_in1k"}


class Source(NamedTuple):
    """`identity` enters the key, and `settings` go to the job. Only a user's own dataset has its `sizes` here.

    `absent` names the user's images or weights, if they are not here and are known only from their record.
    """

    identity: dict[str, Any]
    settings: dict[str, Any]
    downloads: tuple[str, ...] = ()
    class_splits: Path | None = None
    sizes: Dataset | None = None
    absent: str = ""


def weights_source(study: Study, backbone: str) -> Source:
    """Describe a backbone's weights. A folder counts by its content, and not by where it lies."""
    spec = scope.backbone_spec(study, backbone)
    if spec.weights_kind == "folder":
        files = folder_files(spec)
        checksums = remembered_digests(files[0].parent, [path.name for path in files])
        spec = replace(spec, revision=content_digest(checksums))
    identity, options = asdict(spec) | {"weights": spec.weights_kind}, study.backbones.get(backbone, BackboneOptions())
    del identity["as_version_1"]
    if spec.weights == HUB and spec.checkpoint in _KEYED_WITHOUT_PIN and not options.revision:
        identity["revision"] = None
    if not keeps_version_1(spec):
        identity["network"] = VERSION
    return Source(identity, {"backbone": spec, "image_size": study.image_size})


def images_source(study: Study, dataset: str, basedir: Path) -> Source:
    """Describe a dataset's images. `basedir` is the workflow's folder, which has the class splits."""
    if not scope.is_built_in(study, dataset):
        return _own_images(study, dataset)
    entry, options = DATASETS[dataset], scope.dataset_options(study, dataset)
    folder = Path(options.folder or "").expanduser()
    if not entry.files:
        lesions = {"dataset": dataset, "content": list_lesions(folder).content}
        return Source(lesions, {"dataset": dataset, "own": lesions | {"folder": str(folder)}})
    resolution = scope.resolution(study, dataset)
    files = entry.files[resolution] if resolution else entry.own_ways[options.way]
    identity: dict[str, Any] = {"dataset": dataset, "files": files}
    settings: dict[str, Any] = {"dataset": dataset, "reader": entry.reader}
    if not entry.class_splits:
        return Source(identity, settings, files)
    splits = basedir / "data" / "splits" / entry.class_splits
    identity["classes"] = splits.read_text(encoding="utf-8-sig").split()
    if options.folder:
        if options.way == "archives":
            names = archive_files(folder)
        else:
            names = [image.name for image in list_images(dataset, options.way, folder, read_class_splits(splits))]
        content = content_digest(remembered_digests(folder, names))
        identity |= {"way": options.way, "content": content}
        settings["own"] = {"way": options.way, "folder": str(folder), "content": content}
    return Source(identity, settings, files, splits)


def ways_of_split(study: Study, dataset: str) -> int | None:
    """Give the ways that a user's own dataset is split by class for, or None if it is split by image."""
    return study.episodic.ways if dataset in study.episodic.datasets else None


def _own_images(study: Study, dataset: str) -> Source:
    options = study.datasets[dataset]
    listing: dict[str, Any] = {"source": options.images, "seed": study.seed, "ways": ways_of_split(study, dataset)}
    listing |= options.model_dump(
        exclude={"images", "skip_unreadable", "shared_scale", "class_names"}, exclude_defaults=True
    )
    images = list_own(**listing)
    identity = {"dataset": dataset, "content": images.content, "skip_unreadable": options.skip_unreadable}
    identity |= options.model_dump(include={"skip_conflicts", "shared_scale"}, exclude_defaults=True)
    # The first release's store of the same files skipped these, so it must not be taken for this one.
    if options.skip_unreadable and any(is_newly_read(images.folder / file.name) for file in images.files):
        identity["has_newly_read"] = True
    if any_changed(images.folder, images.digests):
        identity["has_changed_pixels"] = True
    own = identity | {"folder": str(images.folder), "listing": listing}
    return Source(identity, {"dataset": dataset, "own": own}, sizes=images.as_dataset(dataset))

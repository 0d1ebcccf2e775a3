"""Record what a study's keys and labels came from, beside its plans, so that its features stand alone.

A key holds the content of the user's own images and weights. DVC keeps the plans' folder, so a clone that has neither
finds their part of each key there. Files that are present always count instead of their record.
"""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from aristotelian.datasets.catalog import Dataset, Splits
from aristotelian.datasets.store import ImageStore
from aristotelian.errors import AristotelianError
from aristotelian.storage import Format, content_digest, file_digest
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study
from aristotelian.study.dag.node import KEY_LENGTH
from aristotelian.study.dag.sources import Source, images_source, ways_of_split, weights_source

FORMAT = Format("source", 1)


def index_copy(study: Study, dataset: str, key: str) -> Path:
    """Name the study's copy of an image store's index, which has the images' names, labels and splits."""
    return Path("data/studies", study.name, "plans", dataset, "image-index", f"{key}.parquet")


def find_images(study: Study, dataset: str, basedir: Path) -> Source:
    """Describe a dataset's images, or if none of them is here, those that it was last run on."""
    try:
        return images_source(study, dataset, basedir)
    except AristotelianError:
        place, record = _images_place(study, dataset), _load(_images_record(study, dataset))
        if not (place and record and (_is_empty(place) or _is_table_alone(study, dataset, place, record))):
            raise
    sizes = record["sizes"]
    if sizes:
        sizes = Dataset(**sizes | {name: Splits(*sizes[name]) for name in ("images", "classes")})
    return Source(record["identity"], record["settings"], sizes=sizes, absent=f"the images of {dataset} ({place})")


def find_weights(study: Study, backbone: str) -> Source:
    """Describe a backbone's weights, or if their folder is not here, those that it was last run with."""
    spec = scope.backbone_spec(study, backbone)
    is_absent = spec.weights_kind == "folder" and _is_empty(Path(spec.weights).expanduser())
    if not (is_absent and (record := _load(_weights_record(study, backbone)))):
        return weights_source(study, backbone)
    settings = {"backbone": replace(spec, revision=record["identity"]["revision"]), "image_size": study.image_size}
    return Source(record["identity"], settings, absent=f"the weights of {backbone} ({spec.weights})")


def record_images(study: Study, dataset: str, source: Source, key: str) -> None:
    """Record a dataset's `source`, whose store has `key`, if its images are the user's own."""
    if place := _images_place(study, dataset):
        table = file_digest(place) if place.is_file() else None
        described = {"identity": source.identity, "settings": source.settings, "table": table, "store": key}
        FORMAT.save_json(_images_record(study, dataset), described | {"sizes": source.sizes and asdict(source.sizes)})


def record_weights(study: Study, backbone: str, source: Source) -> None:
    """Record a backbone's `source`, if its weights are the user's own."""
    if scope.backbone_spec(study, backbone).weights_kind == "folder":
        FORMAT.save_json(_weights_record(study, backbone), {"identity": source.identity})


def _images_place(study: Study, dataset: str) -> Path | None:
    options = scope.dataset_options(study, dataset)
    return Path(place).expanduser() if (place := options.images or options.folder) else None


def _images_record(study: Study, dataset: str) -> Path:
    options = scope.dataset_options(study, dataset).model_dump(exclude_defaults=True)
    split = {"seed": study.seed, "ways": ways_of_split(study, dataset)} if "images" in options else {}
    return _record(study, {"dataset": dataset} | options | split)


def _weights_record(study: Study, backbone: str) -> Path:
    return _record(study, {"backbone": backbone} | study.backbones[backbone].model_dump(exclude_defaults=True))


def _record(study: Study, settings: dict[str, Any]) -> Path:
    """Name a record by the settings that it holds for, so that no other settings find it."""
    return Path("data/studies", study.name, "plans", "_sources", f"{content_digest(settings)[:KEY_LENGTH]}.json")


def _load(path: Path) -> dict[str, Any] | None:
    return FORMAT.load_json(path) if path.exists() else None


def _is_empty(place: Path) -> bool:
    """Say whether a path is missing, or is a folder with only hidden files such as `.gitignore`."""
    return not place.is_file() and not any(path.is_file() for path in place.rglob("[!.]*"))


def _is_table_alone(study: Study, dataset: str, place: Path, record: dict[str, Any]) -> bool:
    """Say whether `place` is the recorded table of labels, and none of the images that it listed is here."""
    if not (place.is_file() and file_digest(place) == record["table"]):
        return False
    names = ImageStore(index_copy(study, dataset, record["store"])).names()
    return not any(Path(record["settings"]["own"]["folder"], name).exists() for name in names)

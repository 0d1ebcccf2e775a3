"""`aristotelian embed`."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path

import pyarrow.parquet as pq

from aristotelian.classifier.embedding import columns_of, feature_batches
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.outputs import weight_files, writable
from aristotelian.commands.classifier.reading import unlabelled_images
from aristotelian.images.files import photos_at
from aristotelian.locks import sole_writer
from aristotelian.storage import atomic


def main(
    images: Sequence[Path],
    output: Path,
    layers: Sequence[str] | None,
    backbone: str,
    weights: str,
    image_size: int,
    resize: str,
    device: str,
    skip_unreadable: bool,
) -> None:
    config = BackboneConfig.of(backbone, weights, image_size, resize)
    output = writable(output, chain(weight_files(config.weights), photos_at(images)))
    network = config.load(device)
    columns = columns_of(network, layers)
    config, pictures, _ = unlabelled_images(images, config, skip_unreadable)
    tables = feature_batches(network, pictures, columns)
    first = next(tables)
    schema = first.schema.with_metadata({"backbone": json.dumps(asdict(replace(config, revision=network.revision)))})
    with (
        sole_writer(output),
        atomic(output) as scratch,
        pq.ParquetWriter(scratch, schema, use_dictionary=False) as file,
    ):
        for table in chain([first], tables):
            file.write_table(table)
    print(f"Wrote {output}: {len(pictures):,} rows, with path, and {schema.names[1]} to {schema.names[-1]}.")

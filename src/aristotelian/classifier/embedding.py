"""The features of any images as a table, with a row for each image."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import chain, islice, product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from aristotelian.backbones.backbone import Backbone, embed_pixels
from aristotelian.classifier.csv_files import valid_text
from aristotelian.classifier.inputs.pictures import NewImage
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.examples import pictures_from
from aristotelian.features.shards import as_table
from aristotelian.locks import sole_writer
from aristotelian.method.spec import Column
from aristotelian.storage import atomic

_BATCH = 256


def feature_columns(backbone: Backbone, layers: Sequence[str] | None) -> list[Column]:
    """Give every pooling of these layers, or of all layers, in depth order."""
    wanted = [layers] if isinstance(layers, str) else layers or backbone.layers
    for layer in wanted:
        backbone._spec.check_layer(layer)
    return list(product((layer for layer in backbone.layers if layer in wanted), (*backbone._spec.poolings, "sd")))


def feature_batches(backbone: Backbone, images: Sequence[NewImage], columns: Sequence[Column]) -> Iterator[pa.Table]:
    """Yield the table a batch at a time. It has `path`, and a float32 vector in each `<layer>.<pooling>`."""
    pictures = pictures_from(images, "Embedding")
    while batch := list(islice(pictures, _BATCH)):
        features = embed_pixels(backbone, np.stack([each.pixels for each in batch]), columns)
        table = as_table({".".join(column): array for column, array in features.items()})
        yield table.add_column(0, "path", pa.array([valid_text(each.name) for each in batch]))


def write_features(config: BackboneConfig, batches: Iterator[pa.Table], path: Path) -> tuple[int, list[str]]:
    """Write the batches to one Parquet file that records `config`. Give its number of rows, and its columns."""
    first, rows = next(batches), 0
    schema = first.schema.with_metadata({"backbone": json.dumps(asdict(config))})
    with sole_writer(path), atomic(path) as scratch, pq.ParquetWriter(scratch, schema, use_dictionary=False) as file:
        for table in chain([first], batches):
            file.write_table(table)
            rows += len(table)
    return rows, schema.names

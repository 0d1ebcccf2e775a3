"""Stored scores: a tidy table for one dataset, backbone and role, and the facts that hold for all its rows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from aristotelian.features.reader import FeatureSet
from aristotelian.protocols.plan import Plan
from aristotelian.storage import Format

FORMAT = Format("scores", 1)

# Empty where a stage has no such step.
SIZE_COLUMNS = ["n_components", "n_words", "n_components_used", "n_words_used"]


def save_scores(path: Path, rows: Sequence[Mapping[str, Any]], plan: Plan, features: FeatureSet) -> None:
    """The counts are of the distinct images that were used, which can be fewer than the config's caps."""
    frame = _with_whole_sizes(pd.DataFrame(rows))
    labelled = plan.labelled[0] if plan.labelled.ndim == 2 else plan.labelled
    uses = {"n_unlabelled": plan.unlabelled, "n_labelled": labelled, "n_evaluated": plan.evaluated}
    counts = {name: len(np.unique(plan.images[used])) for name, used in uses.items()}
    FORMAT.save_table(
        path, pa.table(frame), {"counts": counts, "origin": features.origin | {"machines": features.machines}}
    )


def load_scores(path: Path) -> pd.DataFrame:
    table, details = FORMAT.load_table(path)
    return _with_whole_sizes(table.to_pandas()).assign(**details["counts"], precision=details["origin"]["precision"])


def load_origin(path: Path) -> dict[str, Any]:
    """How the features behind the scores were made, and on what."""
    return FORMAT.load_table(path, [])[1]["origin"]


def pack_hits(correct: np.ndarray) -> bytes:
    """The column `hits`: a bit for each scored image, for paired tests."""
    return np.packbits(correct).tobytes()


def unpack_hits(scores: pd.DataFrame) -> np.ndarray:
    """(rows, images) percentages, each 0 or 100, for rows that scored the same images."""
    packed = np.stack([np.frombuffer(hits, np.uint8) for hits in scores["hits"]])
    return 100.0 * np.unpackbits(packed, axis=1, count=scores["n_evaluated"].iloc[0])


def _with_whole_sizes(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype({column: "Int64" for column in SIZE_COLUMNS if column in frame})

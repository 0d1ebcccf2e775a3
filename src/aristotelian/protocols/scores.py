"""Read and write scores: a tidy table for one dataset, backbone and experiment, with a header of shared metadata."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from aristotelian.features.reader import FeatureSet
from aristotelian.protocols.sampling.plan import Episodes, Plan
from aristotelian.storage import SCORES

# These are empty for a stage that has no PCA or no k-means.
SIZE_COLUMNS = ["n_components", "n_words", "n_components_used", "n_words_used"]
# The columns that vary from episode to episode. All others describe the whole run of episodes.
EPISODE_COLUMNS = ["episode", "accuracy", "balanced_accuracy", "auc", "hits", *Episodes._fields]

_NUMBER = "<u4"


def save_scores(
    path: Path,
    rows: Sequence[Mapping[str, Any]],
    plan: Plan,
    features: FeatureSet,
    further: Mapping[str, FeatureSet] | None = None,
) -> None:
    """Store `rows`. The header counts the distinct images used, which can be fewer than the config asks for.

    `further` are the other backbones' features that were read.
    """
    frame = _with_integer_sizes(pd.DataFrame(rows))
    if plan.groups is not None:
        frame["image_groups"] = [_pack(plan.groups)] * len(frame)
    labelled = plan.labelled if plan.episodic else plan.labelled[0]
    uses = {"n_unlabelled": plan.unlabelled, "n_labelled": labelled, "n_evaluated": plan.evaluated}
    counts = {name: len(np.unique(plan.images[used])) for name, used in uses.items()}
    origin = features.origin | {"machines": features.machines}
    origin |= {"further": {name: each.origin for name, each in further.items()}} if further else {}
    SCORES.save_table(path, pa.table(frame), {"counts": counts, "origin": origin})


def load_scores(path: Path) -> pd.DataFrame:
    table, details = SCORES.load_table(path)
    return _with_integer_sizes(table.to_pandas()).assign(**details["counts"], precision=details["origin"]["precision"])


def load_origin(path: Path) -> dict[str, Any]:
    """Read from the header which data, weights, precision and machines the features came from."""
    return SCORES.load_table(path, [])[1]["origin"]


def pack_hits(correct: np.ndarray) -> bytes:
    """Pack the column `hits`, which has one bit for each scored image. Paired tests need it."""
    return np.packbits(correct).tobytes()


def unpack_hits(scores: pd.DataFrame) -> np.ndarray:
    """Unpack `hits` as a (rows, images) array of 0 or 100. All rows must have scored the same images."""
    return 100.0 * np.unpackbits(_unpack(scores["hits"], "u1"), axis=1, count=scores["n_evaluated"].iloc[0])


def unpack_groups(scores: pd.DataFrame) -> np.ndarray | None:
    """Unpack the number of each scored image's group, or give None if no two share one. All rows have the same."""
    packed = scores["image_groups"].iloc[0] if "image_groups" in scores else None
    return np.frombuffer(packed, _NUMBER).astype(int) if isinstance(packed, bytes) else None


def commonest_class_share(trials: pd.DataFrame) -> list[float]:
    """Give, for each all-way trial, the accuracy in percent of always answering its scored images' commonest class."""
    truths = (np.frombuffer(packed, _NUMBER) for packed in trials["truth"])
    return [100 * np.bincount(truth).max() / len(truth) for truth in truths]


def prediction_columns(plan: Plan, predicted: np.ndarray) -> dict[str, bytes]:
    """Pack a trial's predictions: each scored image's hit, row in the store, true class and predicted class."""
    truth = plan.labels[plan.evaluated]
    numbers = {"images": plan.images[plan.evaluated], "truth": truth, "predicted": predicted}
    return {"hits": pack_hits(predicted == truth)} | {name: _pack(values) for name, values in numbers.items()}


def episode_rows(episodes: Episodes, shots: int, predicted: np.ndarray) -> Iterator[dict[str, Any]]:
    """Yield a row of scores for each episode. `predicted`, (episodes, ways, queries), holds indices of ways.

    Every row holds the whole support, of which the episode used the first `shots` of each class.
    """
    correct = predicted == np.arange(predicted.shape[1])[:, None]
    for number, (hits, *parts) in enumerate(zip(correct, *episodes, strict=True), start=1):
        scores = {"shots": shots, "episode": number, "accuracy": 100 * hits.mean(), "hits": pack_hits(hits)}
        yield scores | dict(zip(Episodes._fields, map(_pack, parts), strict=True))


def unpack_episodes(scores: pd.DataFrame) -> tuple[np.ndarray, Episodes]:
    """Unpack each query's hit, (episodes, ways, queries) in percent, and the episodes' images.

    `scores` are one or more whole runs of the same episodes and shots. The hits are the mean over those runs.
    """
    ordered = scores.sort_values("episode", kind="stable")
    firsts = ordered.drop_duplicates("episode")
    classes, support, queries = (_unpack(firsts[name], _NUMBER) for name in Episodes._fields)
    hits = np.unpackbits(_unpack(ordered["hits"], "u1"), axis=1, count=queries.shape[1])
    support, queries = (images.reshape(*classes.shape, -1) for images in (support, queries))
    outcomes = 100 * hits.reshape(len(firsts), -1, *queries.shape[1:]).mean(axis=1)
    return outcomes, Episodes(classes, support[..., : int(firsts["shots"].iloc[0])], queries)


def _pack(numbers: np.ndarray) -> bytes:
    return numbers.astype(_NUMBER).tobytes()


def _unpack(column: pd.Series, dtype: str) -> np.ndarray:
    return np.frombuffer(b"".join(column), dtype).reshape(len(column), -1)


def _with_integer_sizes(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype({column: "Int64" for column in SIZE_COLUMNS if column in frame})

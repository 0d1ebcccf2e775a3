"""The layer-wise characterisation sweep (the paper's Table 1)."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from aristotelian.features.reader import FeatureSet
from aristotelian.method.paper.dictionary import ConceptDictionary
from aristotelian.method.paper.equations import full_encoding, project
from aristotelian.method.paper.unsupervised import distinct_rows, principal_axes, vocabulary
from aristotelian.method.tensors import as_tensor
from aristotelian.method.threads import map_on_threads
from aristotelian.progress import progress
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import pack_hits, save_scores


def write_sweep(
    output: Path,
    plan: Path,
    features: Sequence[Path],
    *,
    pooling: str,
    n_components: Sequence[int],
    n_words: Sequence[int],
    stage3_components: int,
    seed: int,
    threads: int = 1,
    **classifier: Any,
) -> None:
    """Score every layer at every stage and size. `classifier` holds the arguments of `ConceptDictionary`."""
    drawn = Plan.load(plan)
    embedded = FeatureSet(features, drawn)
    labelled, evaluated = drawn.labelled[0], drawn.evaluated

    def score(layer: str) -> list[dict[str, Any]]:
        raw, depth, rows = embedded.read(layer, pooling), embedded.layers.index(layer) + 1, []
        for setting, encoded in encodings(raw, drawn.unlabelled, n_components, n_words, stage3_components, seed):
            dictionary = ConceptDictionary(**classifier).fit(encoded[labelled], drawn.labels[labelled])
            correct = dictionary.predict(encoded[evaluated]) == drawn.labels[evaluated]
            scores = {"accuracy": 100 * correct.mean(), "hits": pack_hits(correct)}
            rows.append({"layer": layer, "depth": depth, **setting, **scores})
        return rows

    scored = map_on_threads(score, embedded.layers, threads)
    layers = progress(scored, "sweep", total=len(embedded.layers), unit=" layers")
    save_scores(output, [row for rows in layers for row in rows], drawn, embedded)


def encodings(
    raw: np.ndarray,
    unlabelled: np.ndarray,
    n_components: Sequence[int],
    n_words: Sequence[int],
    stage3_components: int,
    seed: int,
) -> Iterator[tuple[dict[str, int], np.ndarray]]:
    """Yield each setting with `raw` encoded as a `HierarchicalEncoder` would encode it. One PCA serves them all."""
    yield {"stage": 1}, raw
    mean, axes = principal_axes(raw[unlabelled])
    components = project(as_tensor(raw), as_tensor(mean), as_tensor(axes[: max(*n_components, stage3_components)]))
    for size in n_components:
        leading = components[:, :size]
        yield {"stage": 2, "n_components": size, "n_components_used": leading.shape[1]}, leading.numpy()
    leading = components[:, :stage3_components]
    setting = {"stage": 3, "n_components": stage3_components, "n_components_used": leading.shape[1]}
    distinct = distinct_rows(raw[unlabelled])
    for size in n_words:
        centroids = vocabulary(leading.numpy()[unlabelled], distinct, size, seed)
        words = full_encoding(leading, as_tensor(centroids), concatenate=False)
        yield setting | {"n_words": size, "n_words_used": len(centroids)}, words.numpy()

"""Compute a few committed episodes again from their images, and compare each query's hit at Stage 1."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import default_rng

from aristotelian.backbones.backbone import Backbone
from aristotelian.errors import AristotelianError, some, unknown
from aristotelian.method.paper.dictionary import ConceptDictionary
from aristotelian.protocols.evaluate import evaluate
from aristotelian.protocols.sampling.plan import Episodes, Plan
from aristotelian.protocols.scores import load_scores, unpack_episodes
from aristotelian.storage import reading
from aristotelian.study.committed.entries import Entry, entries_of
from aristotelian.study.committed.folder import CommittedScores
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study
from aristotelian.study.dag.graph import Graph
from aristotelian.study.verify.near_ties import DRAWS, allowed_error, near_ties
from aristotelian.study.verify.spot_inputs import embed_rows, images_and_plan
from aristotelian.study.verify.spot_sample import MOST_PASSES, Sample, check_episode_size, draw_sample

_RESTORE = "Restore it with git."


def spot_check(graph: Graph, committed: CommittedScores, dataset: str) -> None:
    """Print what was checked and what was not, and raise if the committed scores of `dataset` are not borne out."""
    study, random, entries = graph.study, default_rng(), _entries(graph.study, committed, dataset)
    entry = entries[random.integers(len(entries))]
    path, details = committed.path(entry), committed.details(entry)
    scores, origin, layer = load_scores(path), details["origin"], details["choices"][0]["layer"]
    print(f"Spot check of {path}", flush=True)
    _check_accuracies(path, scores, study.episodic.ways * study.episodic.queries)

    images, plan = images_and_plan(graph.with_seed(entry.seed), dataset)
    if plan.checksum != origin["plan"]:
        files = [name for name, checksum in images.checksums.items() if origin["data"].get(name) != checksum]
        raise AristotelianError(
            f"This is another copy of the images of {dataset}: the rows of {images.index} are not those that the "
            f"committed episodes were drawn from, so no hit can be compared. The files that differ are: "
            f"{some(files) or 'none'}. Use the committed run's copy, or else run {dataset}/episodic with "
            "--committed-choices, and verify without --spot-check."
        )
    sample = draw_sample(plan, study.episodic.shots, random)
    queries = _committed_hits(path, scores[(scores["stage"] == 1) & (scores["layer"] == layer)], study, plan, sample)
    _print_sample(queries, len(plan.labelled), len(sample.rows))

    spec = graph.weights(entry.pair.backbone).settings["backbone"]
    backbone = Backbone(spec, study.image_size, study.device, study.precision)
    if backbone.revision != origin["revision"]:
        print(f"Another revision of the weights: {backbone.revision} here, and {origin['revision']} then.")
    error = allowed_error(backbone.precision, origin["precision"])
    print(
        f"Stage 1 at {layer}, in {backbone.precision} here and {origin['precision']} then. A hit may differ only at a "
        f"near tie: where it changes in any of {DRAWS} draws of noise of {error:.1%} of the features' spread.",
        flush=True,
    )
    features = embed_rows(backbone, (layer, study.pooling), images, plan, sample.rows)
    hits_of = partial(_hits, _dictionaries(study), plan, sample)
    queries = queries.assign(hit=hits_of(features), near_tie=near_ties(hits_of, features, error))
    wrong = _print_comparison(queries[queries["embedded"]])
    left_out = [f"{count}-shot episodes" for count in study.episodic.shots if count not in sample.episodes]
    left_out += dict.fromkeys(other.pair.backbone for other in entries if other.pair != entry.pair)
    left_out += ["the other seeds"] if len(study.seeds) > 1 else []
    print(
        f"Not checked: {', '.join([*left_out, 'the other episodes and queries'])}, the hits of Stages 2 and 3, the "
        "sweep's choice of layer, other files of scores, and the tables, which `aristotelian report` redraws."
    )
    if wrong:
        raise AristotelianError(f"{wrong} of the committed hits in {path} are not what the images give here.")
    print("The spot check passed.")


def _entries(study: Study, committed: CommittedScores, dataset: str) -> list[Entry]:
    """List a dataset's committed files of episodes, by backbone and seed, or raise if it cannot be spot-checked."""
    if dataset not in scope.datasets(study):
        raise unknown(f"dataset of {study.name},", dataset, study.episodic.datasets or scope.datasets(study))
    pairs = [pair for pair in scope.pairs(study, "episodic") if pair.dataset == dataset]
    if not (entries := [entry for pair in pairs for entry in entries_of(study, "episodic", pair)]):
        how = "is scored all-way" if dataset in study.all_way.datasets else "is only swept"
        raise AristotelianError(
            f"{dataset} {how}, and a spot check needs episodes. The datasets of {study.name} that have them are: "
            f"{some(study.episodic.datasets) or 'none'}."
        )
    check_episode_size(study.episodic)
    for entry in entries:
        if problem := committed.problem(entry, any_precision=True):
            raise AristotelianError(f"{problem} A spot check needs the committed scores of {dataset}/episodic.")
    return entries


def _check_accuracies(path: Path, scores: pd.DataFrame, queries: int) -> None:
    """Raise unless each row's accuracy is the share of its hits, at every stage."""
    with reading(path, _RESTORE):
        wrong = scores[~np.isclose(scores["accuracy"], 100 * _unpacked(scores["hits"], queries).mean(axis=1))]
    if len(wrong):
        first = wrong.iloc[0]
        raise AristotelianError(
            f"{len(wrong):,} of the {len(scores):,} accuracies in {path} are not those of their hits. The first is "
            f"that of episode {first['episode']}: Stage {first['stage']}, {first['metric']}, {first['shots']}-shot."
        )
    print(f"All {len(scores):,} accuracies, of every stage and episode, are those of their hits.", flush=True)


def _committed_hits(path: Path, scores: pd.DataFrame, study: Study, plan: Plan, sample: Sample) -> pd.DataFrame:
    """List the queries of the sample's episodes with their committed hits, by shots, metric, episode and query."""
    parts = []
    for shots, episodes in sample.episodes.items():
        planned = plan.episodes._replace(support=plan.episodes.support[..., :shots])
        numbers, places = np.meshgrid(episodes + 1, np.arange(plan.evaluated[0].size) + 1, indexing="ij")
        about = {"episode": numbers, "query": places, "embedded": np.isin(plan.evaluated[episodes], sample.rows)}
        for metric in study.episodic.metrics:
            with reading(path, _RESTORE):
                hits, listed = unpack_episodes(scores[(scores["shots"] == shots) & (scores["metric"] == metric)])
            for name, ours, theirs in zip(Episodes._fields, planned, listed, strict=True):
                if not np.array_equal(ours, theirs):
                    raise AristotelianError(f"The episodes in {path} list other {name} than its plan has. {_RESTORE}")
            columns = {name: values.ravel() for name, values in (about | {"committed": hits[episodes] > 0}).items()}
            parts.append(pd.DataFrame({"shots": shots, "metric": metric, **columns}))
    return pd.concat(parts, ignore_index=True)


def _dictionaries(study: Study) -> list[ConceptDictionary]:
    episodic = study.episodic
    return [
        ConceptDictionary(episodic.n_neighbors, metric, episodic.lda, study.covariance, study.ridge)
        for metric in episodic.metrics
    ]


def _hits(dictionaries: Sequence[ConceptDictionary], plan: Plan, sample: Sample, features: np.ndarray) -> np.ndarray:
    """Classify the queries of the sample's episodes, and give their hits in the order of `_committed_hits`."""
    packed = []
    for shots, episodes in sample.episodes.items():
        # Episodes are scored whole, so any embedded row stands in for a query that is not compared.
        asked = np.where(np.isin(plan.evaluated[episodes], sample.rows), plan.evaluated[episodes], sample.rows[0])
        few = replace(plan, labelled=plan.labelled[episodes, :, :shots], evaluated=asked)
        scored = evaluate(dictionaries, lambda rows: features[sample.rows.searchsorted(rows)], few, [shots])
        packed += [row["hits"] for _, row in scored]
    return _unpacked(packed, plan.evaluated[0].size).ravel()


def _unpacked(hits: Sequence[bytes] | pd.Series, queries: int) -> np.ndarray:
    return np.unpackbits([np.frombuffer(each, "u1") for each in hits], axis=1, count=queries).astype(bool)


def _print_sample(queries: pd.DataFrame, episodes: int, passes: int) -> None:
    print(f"Drawn from its {episodes:,} episodes, for {passes} forward passes of at most {MOST_PASSES}:")
    for shots, rows in queries.drop_duplicates(["shots", "episode", "query"]).groupby("shots"):
        counts = rows.groupby("episode")["embedded"].agg(["sum", "size"])
        drawn = [f"{number} ({embedded} of {size} queries)" for number, embedded, size in counts.itertuples()]
        print(f"  {shots}-shot: episode {', '.join(drawn)}", flush=True)


def _print_comparison(queries: pd.DataFrame) -> int:
    """Print a line for each number of shots and metric, and count the hits that differ and are no near ties."""
    differs = queries["hit"] != queries["committed"]
    queries = queries.assign(excused=differs & queries["near_tie"], wrong=differs & ~queries["near_tie"])
    for (shots, metric), rows in queries.groupby(["shots", "metric"], sort=False):
        totals = rows.sum(numeric_only=True)
        print(
            f"  {shots}-shot, {metric}: {len(rows)} queries, {totals['hit']} hits here and {totals['committed']} "
            f"committed; {totals['excused']} of {totals['near_tie']} near ties differ, and {totals['wrong']} others"
        )
        if places := [f"episode {row.episode} query {row.query}" for row in rows[rows["wrong"]].itertuples()]:
            print(f"    {some(places)}")
    return int(queries["wrong"].sum())

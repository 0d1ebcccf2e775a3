"""Made-up scores in the shape of a real study's, for testing what is made of them."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import yaml

from aristotelian.protocols.sampling.plan import Episodes
from aristotelian.protocols.scores import episode_rows, pack_hits
from aristotelian.report.catalog import RESULTS
from aristotelian.report.inputs import ReportInputs
from aristotelian.study.config import scope
from aristotelian.study.config.load import load_study
from support.standins import ROOT

PUBLISHED = pd.read_csv(ROOT / "data/published/few_shot.csv", dtype={"stage": "Int64"})


def episodes(count, seed=0):
    """Five-way episodes with 5 shots and 15 queries, from 20 classes of 30 images."""
    random = np.random.default_rng(seed)
    classes = random.random((count, 20)).argsort()[:, :5]
    images = 30 * classes[..., None] + random.random((count, 5, 30)).argsort()[..., :20]
    return Episodes(classes, images[..., :5], images[..., 5:])


EPISODES = pd.DataFrame(episode_rows(episodes(100), 5, np.zeros((100, 5, 15)))).set_index("episode")
EPISODES = EPISODES[list(Episodes._fields)]


def study(file="config.yaml", **changes):
    return load_study(yaml.safe_load((ROOT / file).read_text()) | changes)


@cache
def hits(right, count):
    return pack_hits(np.arange(count) < right)


def scores(study, experiment, accuracy):
    """`accuracy` is a function of the frame, which also has `height`: a layer's relative depth."""
    frames = []
    for dataset, backbone in scope.pairs(study, experiment):
        layers = scope.backbone_spec(study, backbone).layers
        if experiment == "sweep":
            sizes = [(1, None, None), (2, 64, None), (2, 128, None), (3, 512, 64), (3, 512, 128)]
            rows = [(layer, depth, *size) for (depth, layer), size in product(enumerate(layers, 1), sizes)]
            frame = pd.DataFrame(rows, columns=["layer", "depth", "stage", "n_components", "n_words"])
            frame = frame.assign(height=frame["depth"] / len(layers), n_evaluated=200)
        else:
            repeats = {"trial": range(5)} if experiment == "all_way" else {"shots": [1, 5], "episode": range(1, 101)}
            grid = {"stage": [1, 2, 3], "metric": getattr(study, experiment).metrics} | repeats
            frame = pd.DataFrame(product(*grid.values()), columns=list(grid))
            frame = frame.assign(layer=layers[-1], n_evaluated=5000, identical_trials=False)
        frames.append(frame.assign(dataset=dataset, backbone=backbone, group=scope.protocol_of(study, dataset)))
    frame = pd.concat(frames, ignore_index=True)
    frame["accuracy"] = accuracy(frame) + np.zeros(len(frame))
    counts = frame["n_evaluated"]
    if experiment == "episodic":
        frame, counts = frame.join(EPISODES, "episode"), [75] * len(frame)
    if experiment == "all_way":
        frame["truth"] = [(np.arange(5000) % 4).astype("<u4").tobytes()] * len(frame)
    frame["hits"] = list(map(hits, (frame["accuracy"] * counts / 100).round(), counts))
    return frame.assign(study=study.name, selection=study.selection, precision="fp32", n_unlabelled=1000, copy="")


def inputs(study, name, accuracy):
    experiment = RESULTS[name].experiments[0]
    frame = scores(study, experiment, accuracy)
    wanted = {pair for _, pair in RESULTS[name].pairs(study)}
    kept = frame[[pair in wanted for pair in zip(frame["dataset"], frame["backbone"], strict=True)]]
    return ReportInputs(name, study, {experiment: kept.reset_index(drop=True)}, PUBLISHED)


def plausible(frame):
    """Spread like real scores, so that a figure's layout meets what it will meet in use."""
    random = np.random.default_rng(0)
    level = frame["dataset"].map({name: random.uniform(55, 97) for name in frame["dataset"].unique()})
    return (level * (0.5 + 0.5 * frame.get("height", 1) ** 0.5) + random.normal(0, 1.5, len(frame))).clip(0, 100)

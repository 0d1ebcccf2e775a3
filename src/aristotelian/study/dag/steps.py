"""The one table of the workflow's steps, from which the graph, DVC, the forecast and the resources all read."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, NamedTuple


class Step(NamedTuple):
    """One kind of job.

    rule
        Its Snakemake rule.
    function
        What the job calls with its output, inputs and settings, as `module:function` within `aristotelian`.
    pattern
        The output's path. A step with a `stage` writes into the study's own folder, and DVC keeps it in that stage.
    version
        For a step whose source is not part of its key. Hashing the source of these would let an edit to a comment
        cost days of extraction. Raise the number when the output changes: `tests/study/test_versions.py` fails
        until you do.
    comparison
        Whether only a study with a comparison has it.
    threaded
        Whether its function takes the number of `threads`. Every other step has one.
    seconds
        Roughly what a job takes on one core, forward passes aside. For a job that scores a plan, it is the time for
        1,000 of its rows at a width of 1,024, and for one layer if it visits them all.
    fits, runs
        For a cluster's requests: the fits of a job relative to those of the paper's method, and its runs of episodes.
    """

    rule: str
    function: str
    pattern: str
    stage: str | None = None
    version: int | None = None
    comparison: bool = False
    threaded: bool = False
    seconds: float = 0
    fits: int = 1
    runs: int | None = None

    @property
    def folder(self) -> str:
        return self.pattern.partition("/")[0]

    @property
    def module(self) -> str:
        return f"aristotelian.{self.function.partition(':')[0]}"

    def load(self) -> Callable[..., None]:
        return resolve_name(f"aristotelian.{self.function}")


_PAIR = "{dataset}/{backbone}"
_FEATURES = f"features/{_PAIR}/{{role}}-{{split}}/{{key}}/part{{part}}of{{parts}}.json"
_SD = _FEATURES.replace("/part", "/sd-part")


def _scoring(rule: str, function: str, folder: str, suffix: str = "parquet", **fields: Any) -> Step:
    return Step(rule, f"protocols.{function}", f"{folder}/{_PAIR}/{{key}}.{suffix}", "scores", **fields)


STEPS = {
    "download": Step("raw_file", "datasets.download.fetch:download", "data/raw/{source}/{file}"),
    "weights": Step("weights", "backbones.receipt:write_receipt", "data/weights/{backbone}/{key}.json"),
    "store": Step(
        "image_store", "datasets.build:build_store", "data/images/{dataset}/{key}/index.parquet", version=1, seconds=2
    ),
    "plan": Step(
        "sampling_plan",
        "protocols.sampling.sampler:write_plan",
        "plans/{dataset}/{role}-{split}/{key}.safetensors",
        "features",
        version=1,
        seconds=0.1,
    ),
    "features": Step("extract", "features.extract:extract", _FEATURES, "features", version=1, threaded=True, seconds=1),
    # It completes a feature set, and shares that set's key and folder.
    "sd": Step("extract_sd", "features.extract:extract", _SD, "features", comparison=True, threaded=True, seconds=1),
    "sweep": _scoring("sweep", "sweep:write_sweep", "sweeps", threaded=True, seconds=0.7),
    "selection": _scoring("selection", "selection:write_selection", "selections", "json", seconds=0.1),
    "encoders": _scoring("encoders", "stage_encoders:write_encoders", "encoders", "safetensors", seconds=0.2),
    "all_way": _scoring("all_way", "paper_method:write_paper_scores", "all_way", seconds=1.3),
    "episodic": _scoring("episodic", "paper_method:write_paper_scores", "episodic", seconds=3),
    "method": _scoring("method", "comparison:write_method", "methods", comparison=True, seconds=3, fits=10, runs=4),
    "ablations": _scoring(
        "ablations", "ablations:write_ablations", "ablations", comparison=True, seconds=18, fits=4, runs=30
    ),
    "alignment": _scoring("alignment", "alignment:write_alignment", "alignments", comparison=True, seconds=1),
}


def step_of(rule: str) -> Step:
    return next(step for step in STEPS.values() if step.rule == rule)

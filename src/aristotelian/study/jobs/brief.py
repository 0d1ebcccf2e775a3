"""The brief output of `aristotelian run`: progress by step and the time left, in place of Snakemake's own lines."""

import json
import logging
import sys
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from aristotelian.report.paper import HEADLINES
from aristotelian.study.forecast.summary import duration_in_words

# `brief` or `full`. Plain Snakemake gives its full output unless this says otherwise.
VARIABLE = "ARISTOTELIAN_OUTPUT"
_LONGEST_SILENCE = 30


class BriefOutput(logging.Filter):
    """A filter for the handler that writes Snakemake's log to the terminal. Its log file still gets every line."""

    def __init__(self) -> None:
        super().__init__()
        self._waiting: dict[int, tuple[str, float]] = {}
        self._counts: Counter[str] = Counter()
        self._failed = False

    def start(self, jobs: Mapping[int, tuple[str, float]]) -> None:
        """`jobs` gives the rule and the forecast seconds of each job, by its id."""
        self._waiting, self._counts = dict(jobs), Counter(rule for rule, _ in jobs.values())
        self._forecast = sum(seconds for _, seconds in jobs.values())
        self._started = self._reported = time.monotonic()

    def filter(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if event == "job_finished" and (job := self._waiting.pop(getattr(record, "job_id", -1), None)):
            self._report(job[0])
        self._failed |= record.levelno >= logging.ERROR
        # Before the first job and after a failure, the plain messages say what Snakemake is doing about it.
        return record.levelno >= logging.WARNING or (not event and (self._failed or not self._counts))

    def _report(self, rule: str) -> None:
        now, left = time.monotonic(), sum(each == rule for each, _ in self._waiting.values())
        if not self._waiting or (left and now - self._reported < _LONGEST_SILENCE):
            return
        # The forecast's speed gives way to the measured one as the run goes on.
        remaining, prior = sum(seconds for _, seconds in self._waiting.values()), self._forecast / 10
        seconds = remaining * (now - self._started + prior) / (self._forecast - remaining + prior)
        total, self._reported = self._counts.total(), now
        print(
            f"{rule}: {self._counts[rule] - left} of {self._counts[rule]} done. In all, {total - len(self._waiting)} "
            f"of {total} jobs, and {duration_in_words(seconds)} left.",
            file=sys.stderr,
            flush=True,
        )


def headline(metrics: Path) -> list[str]:
    """Give the study's mean accuracies at the stage and metric of the paper's headlines, from `metrics.json`."""
    means, lines = json.loads(metrics.read_bytes()), []
    for protocol, (stage, metric) in HEADLINES.items():
        backbones = dict(means.get(protocol, {}))
        selection = backbones.pop("selection", None)
        for backbone, own in backbones.items():
            for task, stages in ({"all-way": own} if protocol == "all_way" else own).items():
                if (accuracy := stages.get(f"stage{stage}", {}).get(metric)) is not None:
                    lines.append(
                        f"{task.replace('shot', '-shot')}, {backbone}: {accuracy:.1f}% "
                        f"(Stage {stage}, {metric}, selection: {selection})"
                    )
    return lines

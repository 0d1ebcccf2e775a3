"""Snakemake's logger plugin `aristotelian`, which shows the progress by rule and the time left."""

import logging
import sys
import time
from collections import Counter

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

# The forecast seconds of all the jobs of each rule. The workflow fills it before the first job.
SECONDS_BY_RULE: dict[str, float] = {}

_LONGEST_SILENCE = 30


class LogHandler(LogHandlerBase):
    """Writes to the terminal. Snakemake's log file still gets every line."""

    writes_to_stream, writes_to_file, needs_rulegraph = True, False, False
    has_filter = has_formatter = False

    def __post_init__(self) -> None:
        self._rules: dict[int, str] = {}
        self._jobs: Counter[str] = Counter()
        self._done: Counter[str] = Counter()
        self._failed = False

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        event = fields.get("event")
        if event == LogEvent.RUN_INFO:
            self._jobs = Counter({rule: count for rule, count in fields["stats"].items() if rule != "total"})
            self._started = self._reported = time.monotonic()
        elif event == LogEvent.JOB_INFO:
            self._rules[fields["jobid"]] = fields["rule_name"]
        elif event == LogEvent.JOB_FINISHED:
            self._report(self._rules[fields["job_id"]])
        self._failed |= record.levelno >= logging.ERROR
        # Before the first job and after a failure, the plain messages say what Snakemake is doing about it.
        if record.levelno >= logging.WARNING or (not event and (self._failed or not self._jobs)):
            print(self.format(record), file=sys.stderr, flush=True)

    def _report(self, rule: str) -> None:
        from aristotelian.units import duration_in_words  # Every Snakemake in this environment imports this module.

        self._done[rule] += 1
        now, waiting = time.monotonic(), self._jobs - self._done
        if not waiting or (waiting[rule] and now - self._reported < _LONGEST_SILENCE):
            return
        whole = sum(SECONDS_BY_RULE.get(name, 1) for name in self._jobs)
        left = sum(SECONDS_BY_RULE.get(name, 1) * count / self._jobs[name] for name, count in waiting.items())
        # The forecast's speed gives way to the measured one as the run goes on.
        seconds, self._reported = left * (now - self._started + whole / 10) / (whole - left + whole / 10), now
        print(
            f"{rule}: {self._done[rule]} of {self._jobs[rule]} done. In all, {self._done.total()} of "
            f"{self._jobs.total()} jobs, and {duration_in_words(seconds)} left.",
            file=sys.stderr,
            flush=True,
        )

"""Find a study's committed scores, and check that they match its settings."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from aristotelian.errors import AristotelianError
from aristotelian.storage import SCORES, read_details
from aristotelian.study.committed.entries import Entry, settings_of
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Episodic, Study
from aristotelian.study.dag.graph import Graph

FOLDER = Path("scores")

_WAYS = "episodic.ways"


class CommittedScores:
    """The scores in `scores/<name>/`, under the current folder, or failing that under the workflow's `basedir`.

    Each file's header holds the `settings` that it was computed with. Where it chose or used layers and sizes, the
    header holds those too, as `choices`.
    """

    def __init__(self, study: Study, basedir: Path) -> None:
        self.study, self.own, self._outline = study, FOLDER / study.name, Graph(study, basedir, outline=True)
        self.folder = self.own if self.own.exists() or not (basedir / self.own).exists() else basedir / self.own

    def path(self, entry: Entry) -> Path:
        return self.folder / entry.path

    def details(self, entry: Entry) -> dict[str, Any]:
        return SCORES.load_table(self.path(entry), [], "Restore it with git, or save that piece again.")[1]

    def problem(self, entry: Entry, any_precision: bool = False) -> str | None:
        """Say why an entry's committed file cannot be used for the study, or return None if it can."""
        path = self.path(entry)
        if not path.exists():
            return f"{path} is missing."
        try:
            details = self.details(entry)
        except AristotelianError as damage:
            return str(damage)
        if "settings" not in details:
            return f"{path} was not written by `aristotelian save`."
        wanted, stored = settings_of(self._outline, entry), details["settings"]
        if not scope.is_built_in(self.study, entry.pair.dataset) and _WAYS not in stored:
            stored[_WAYS] = self._unrecorded_ways(entry, wanted[_WAYS])
        if not any_precision and self.study.precision != "auto":
            wanted["precision"], stored["precision"] = self.study.precision, details["origin"]["precision"]
        if differences := list(_differences(wanted, stored)):
            return f"{path} does not match the study: {'; '.join(differences)}."
        sweep = entry.sweep
        chosen = (
            entry.experiment in scope.protocols(self.study) and not scope.protocols(self.study)[entry.experiment].layer
        )
        if chosen and not self.problem(sweep, any_precision) and details["choices"] != self.details(sweep)["choices"]:
            return f"{path} was run at other layers or sizes than {self.path(sweep)} chose."
        if entry.experiment == "tied_layers" and not self.problem(sweep, any_precision) and self._other_ties(entry):
            return f"{path} was run at other layers or sizes than those that tie in {self.path(sweep)}."
        return None

    def _other_ties(self, entry: Entry) -> bool:
        # Only now, because these load pandas and torch, and every run of Snakemake imports this module.
        from aristotelian.protocols.scores import load_scores
        from aristotelian.protocols.selection import Choice
        from aristotelian.protocols.tied_layers import tied_choices

        scored = load_scores(self.path(entry))[list(Choice._fields)].drop_duplicates().to_dict("records")
        return [Choice(**row) for row in scored] != tied_choices(load_scores(self.path(entry.sweep)))

    def _unrecorded_ways(self, entry: Entry, wanted: int | str) -> int | str:
        """Work out the ways that a user's dataset was split for, where release 0.1.0 left them out of a header."""
        default, episodes = Episodic().ways, sorted((self.folder / entry.pair.dataset).glob("*/episodic.parquet"))
        if entry.experiment not in ("sweep", "alignment"):
            return default if entry.pair.dataset in self.study.episodic.datasets else wanted
        return read_details(episodes[0])["settings"].get(_WAYS, default) if episodes else wanted


def _differences(wanted: dict[str, Any], stored: dict[str, Any]) -> Iterator[str]:
    def shown(settings: dict[str, Any], key: str) -> str:
        return json.dumps(settings[key], ensure_ascii=False) if key in settings else "the default"

    for key in wanted | stored:
        if wanted.get(key) != stored.get(key):
            yield f"{key} is {shown(wanted, key)} here, and was {shown(stored, key)}"

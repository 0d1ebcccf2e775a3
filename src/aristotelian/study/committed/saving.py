"""Copy a computed file of scores into `scores/`, with the settings and commit that it came from."""

from contextlib import suppress
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.protocols.scores import load_scores
from aristotelian.protocols.selection import best_choices
from aristotelian.storage import SCORES, file_digest
from aristotelian.study.committed.entries import Entry, settings_of
from aristotelian.study.dag.graph import Graph


def save_entry(source: Path, target: Path, graph: Graph, entry: Entry, commit: str | None) -> bool:
    """Save `source` as `target`, and say whether `target` changed. Equal scores from a later commit do not."""
    table, details = SCORES.load_table(source)
    details |= {"settings": settings_of(graph, entry), "source": file_digest(source)}
    if entry.experiment in ("sweep", "all_way", "episodic"):
        # A protocol's scores have one layer and size for each stage, so `best_choices` returns exactly those.
        details["choices"] = [choice._asdict() for choice in best_choices(load_scores(source))]
    with suppress(AristotelianError):
        before = SCORES.load_table(target)[1]
        before["origin"].pop("commit", None)
        if before == details:
            return False
    details["origin"]["commit"] = commit
    # Many rows list the same images, which Parquet's dictionary encoding stores once. It does not help for `hits`.
    repeated = [name for name in table.column_names if name != "hits"]
    options = {"use_dictionary": repeated, "dictionary_pagesize_limit": 1 << 26, "write_statistics": False}
    SCORES.save_table(target, table, details, compression="zstd", compression_level=15, **options)
    return True

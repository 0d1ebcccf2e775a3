"""Lay out a feature set on disk: a folder of shards for each part, and another for that part's unfinished work.

A part's folder is its job's output, which Snakemake deletes before it runs the job. So the job works in the other
folder, and renames that when it has finished. Release 0.1.0 kept all shards and manifests in the set's own folder.
Such a set is read where it lies, and each of its manifests stands for a part.
"""

import fnmatch
import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.features.shards import MANIFEST, SD, sd_file
from aristotelian.storage import NewerFormat


def part_name(part: int, parts: int, with_sd: bool) -> str:
    return f"part{part}of{parts}" + (f"-{SD}" if with_sd else "")


def manifest_of(part: Path) -> Path:
    return part if part.suffix == ".json" else part / "manifest.json"


def unfinished(part: Path) -> Path:
    """Name the folder that a part's job works in. DVC ignores it."""
    return part.with_name(f".{part.name}.tmp")


def stored_shards(folder: Path) -> dict[str, Path]:
    """Find a feature set's shards by name, finished or not. The newest of several copies is taken."""
    dates = {}
    for root, _, names in os.walk(folder):
        for path in (Path(root, name) for name in fnmatch.filter(names, "[!.]*.parquet")):
            with suppress(FileNotFoundError):  # Another job has just renamed its folder.
                dates[path] = path.stat().st_mtime
    return {path.name: path for path in sorted(dates, key=dates.__getitem__)}


def is_finished(part: Path, with_sd: bool = False) -> bool:
    """Say whether a part has its manifest and every shard. Their content is verified as it is read."""
    manifest = manifest_of(part)
    try:
        shards = [manifest.with_name(name) for name in MANIFEST.load_json(manifest)["shards"]]
    except AristotelianError as error:
        return isinstance(error, NewerFormat)
    with_sd |= part.name.endswith(f"-{SD}")
    return all(shard.exists() and (not with_sd or sd_file(shard).exists()) for shard in shards)


def finished_parts(folder: Path, with_sd: bool) -> list[Path]:
    """List the parts of the newest finished copy of a feature set, whatever their number. It is empty if none is."""
    copies = defaultdict(list)
    for part in sorted(folder.glob("part*of*")):
        if is_finished(part, with_sd):
            copies[part.name.partition("of")[2]].append(part)
    whole = [parts for name, parts in copies.items() if len(parts) == int(name.split(".")[0].split("-")[0])]
    return max(whole, key=lambda parts: manifest_of(parts[0]).stat().st_mtime, default=[])


def keep_shards(part: Path, number: int, parts: int) -> None:
    """Link every stored shard of a part into its unfinished folder, so that its job embeds none of them again."""
    for name, path in stored_shards(part.parent).items():
        kept = unfinished(part) / name
        if int(path.stem.rpartition("shard")[2]) % parts == number - 1 and not kept.exists():
            kept.parent.mkdir(exist_ok=True)
            try:
                kept.hardlink_to(path)
            except OSError:  # Some file systems have no links. A finished part is not worth a copy on every run.
                if not is_finished(part):
                    shutil.copyfile(path, kept)


def discard_unfinished(folder: Path) -> None:
    """Delete what a new extraction of a feature set would otherwise resume."""
    for path in (*folder.glob(".part*.tmp"), *folder.glob("origin.json")):
        _delete(path)


def discard_other_copies(parts: Sequence[Path]) -> None:
    """Delete all that `parts`, which have just been finished, replace in their feature set's folder."""
    for pattern in ("*part*of*", "*shard*.parquet"):
        for path in set(parts[0].parent.glob(pattern)) - set(parts):
            _delete(path)


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()

"""Lay out a feature set on disk: a folder of shards for each part, and another for that part's unfinished work.

A part's folder is its job's output, which Snakemake deletes before it runs the job. So the job works in the other
folder, and renames that when it has finished. Release 0.1.0 kept all shards and manifests in the set's own folder.
Such a set is read where it lies, and each of its manifests stands for a part.
"""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from aristotelian.errors import AristotelianError
from aristotelian.features.shards import MANIFEST, SD, sd_file
from aristotelian.storage import NewerFormat

# Anything else in a feature set's folder, such as a copy that a file manager made, is neither read nor deleted.
_PART = re.compile(rf"part\d+of(?P<parts>\d+)(?P<form>-{SD}|\.json|)")
_SHARD = re.compile(rf"({SD}-)?shard(?P<number>\d+)\.parquet")
_UNFINISHED = re.compile(rf"\.{_PART.pattern}\.tmp|origin\.json")
_STORED = (_PART, _SHARD, re.compile(rf"{SD}-{_PART.pattern}"))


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
    for root, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if _PART.fullmatch(name) or _UNFINISHED.fullmatch(name)]
        for path in (Path(root, name) for name in names if _SHARD.fullmatch(name)):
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
    for part in sorted(folder.glob("part*")):
        if (name := _PART.fullmatch(part.name)) and is_finished(part, with_sd):
            copies[int(name["parts"]), name["form"]].append(part)
    whole = [parts for (count, _), parts in copies.items() if len(parts) == count]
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


def discard(folder: Path, finished: bool) -> None:
    """Delete what a new extraction of a feature set would resume, and with `finished` its finished parts too."""
    _delete(folder, [_UNFINISHED, *(_STORED if finished else ())])


def discard_other_copies(parts: Sequence[Path]) -> None:
    """Delete all that `parts`, which have just been finished, replace in their feature set's folder."""
    _delete(parts[0].parent, [_UNFINISHED, *_STORED], [*parts, parts[0].with_name("origin.json")])


def set_of(path: Path) -> Path:
    """Give the folder of the feature set that a shard or manifest belongs to."""
    in_part = _PART.fullmatch(path.parent.name) or _UNFINISHED.fullmatch(path.parent.name)
    return path.parents[1] if in_part else path.parent


def _delete(folder: Path, names: Sequence[re.Pattern[str]], kept: Sequence[Path] = ()) -> None:
    for path in set(folder.glob("*")) - set(kept):
        if any(name.fullmatch(path.name) for name in names):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

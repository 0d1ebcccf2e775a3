import os
from pathlib import Path
from types import SimpleNamespace

from aristotelian.digests import remembered_digests
from aristotelian.storage import file_digest


def test_files_with_equal_names_sizes_and_times_are_told_apart_when_their_folders_swap_names(tmp_path, monkeypatch):
    def on_a_coarse_clock(path, **options):
        """Many file systems give two quick writes the same times, which no test can count on."""
        status = os.stat(path, **options)  # noqa: PTH116
        fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
        return SimpleNamespace(**fields | {"st_mtime_ns": 0, "st_ctime_ns": 0})

    monkeypatch.chdir(tmp_path)
    folder, names = Path("photos"), ["a/0.png", "b/0.png"]
    for name in names:
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(name)
    monkeypatch.setattr(Path, "stat", on_a_coarse_clock)
    before = remembered_digests(folder, names)
    for old, new in ("ac", "ba", "cb"):
        (folder / old).rename(folder / new)
    assert remembered_digests(folder, names) == {name: file_digest(folder / name) for name in names} != before

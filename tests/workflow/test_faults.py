"""Whatever befalls a run is repaired, or refused by name, and the rerun gives an undisturbed run's tables."""

import os
import random
import re
import shutil
import signal
import sys
import time

import psutil
import pytest
from support.workflow import STUDY_FILE, Command, configure, tables

pytestmark = pytest.mark.faults

RUN = ("aristotelian", "run", STUDY_FILE)
SHARDS = "data/studies/tiny/features/**/shard*.parquet"
# Imported by each Python of a run.
FILL_THE_DISK = """
import logging, os

def fill(record):
    if "FILLER" in os.environ and "shards to extract" in record.msg:
        os.system('cat /dev/zero > "$FILLER" 2> /dev/null')
        os.system("truncate --size %4096 .snakemake/log/*")  # Snakemake's next line then needs a new block.
    return True

logging.getLogger("aristotelian.features.extract").addFilter(fill)
"""


@pytest.fixture
def finished(undisturbed, tmp_path):
    return shutil.copytree(undisturbed, tmp_path / "a copy")


def identities(folder):
    """A shard is the same file in its job's working folder and in the finished part."""
    shards = [path for path in folder.glob(SHARDS) if path.exists()]
    return {(path.parents[1], path.name): (path.stat().st_ino, path.stat().st_mtime_ns) for path in shards}


def progress(folder):
    """Files that are finished. Jobs may remove a folder while it is being walked."""
    places = ("data/raw", "data/images", "data/studies", "results")
    names = [name for place in places for _, _, files in os.walk(folder / place) for name in files]
    return sum(not name.startswith(".") and not name.endswith((".log", ".tsv")) for name in names)


def kill(run):
    """The whole process group at once, as a power cut or a cluster's scheduler would."""
    family = psutil.Process(run.process.pid).children(recursive=True)
    os.killpg(run.process.pid, signal.SIGKILL)
    assert run.process.wait() == -signal.SIGKILL
    assert not [job for job in psutil.wait_procs(family, timeout=1)[1] if job.status() != psutil.STATUS_ZOMBIE]


def test_twenty_kills_lose_no_finished_shard_and_change_no_table(fresh, mirror, undisturbed):
    chance, shards, interrupted = random.Random(0), {}, set()
    for goal in sorted(chance.sample(range(1, progress(undisturbed) - 4), 20)):
        # Forked jobs are so quick that the run could end before the kill. The next test kills those.
        run = Command(fresh, *RUN, wait=False, ARISTOTELIAN_FORK="0", **mirror)
        run.until(lambda run=run, goal=goal: run.jobs and progress(fresh) >= goal)
        time.sleep(chance.uniform(0, 0.5))
        kill(run)
        interrupted.add(re.findall(r"rule (\w+):", run.output)[-1])
        assert identities(fresh).items() >= shards.items()
        shards = identities(fresh)
        assert f"aristotelian run {STUDY_FILE} -- --unlock" in Command(fresh, *RUN).output
        Command(fresh, *RUN, "--", "--unlock").ran()
    Command(fresh, *RUN, **mirror).ran()
    assert len(interrupted) >= 6
    assert identities(fresh).items() >= shards.items()
    assert tables(fresh) == tables(undisturbed)


def test_a_kill_between_two_shards_keeps_the_first(fresh, mirror):
    configure(fresh, {"all_way": None, "image_size": 224, "episodic.backbones": ["toy-resnet"]})
    run = Command(fresh, *RUN, "features", wait=False, **mirror)
    kill(run.until(lambda: identities(fresh)))
    (first,) = identities(fresh).items()
    Command(fresh, *RUN, "--", "--unlock").ran()
    assert Command(fresh, *RUN, "features").ran() == {"extract": 1}
    assert len(identities(fresh)) == 2
    assert first in identities(fresh).items()


@pytest.mark.parametrize("disk", ["data/studies", "."])
def test_a_disk_that_fills_during_extraction_is_named(finished, undisturbed, disk):
    for name in ("results", "data/studies/tiny/features", "data/studies/tiny/logs", "data/studies/tiny/sweeps"):
        shutil.rmtree(finished / name)
    (finished / "src/sitecustomize.py").write_text(FILL_THE_DISK)
    # A real file system of 128 MB, in a namespace of its own. It fills when the first extraction has begun.
    script = f"""
        cp -r {disk} ../before && mount -t tmpfs -o size=128m none "$PWD/{disk}"
        cd "$PWD" && cp -r ../before/. {disk}
        FILLER={disk}/filler "$@" 2>&1 | cat > ../full.txt
        rm {disk}/filler && "$@" && cp -r results ..
    """
    Command(finished, "unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh", *RUN).ran()
    said = (finished.parent / "full.txt").read_text()
    assert re.search(r"^Stopped: There is no room to write data/\S+\. Free some space", said, re.MULTILINE), said
    assert "Traceback" not in said, said
    assert tables(finished.parent) == tables(undisturbed)


@pytest.mark.parametrize("damage", ["truncated", "flipped", "missing"])
def test_a_damaged_shard_is_named_and_extracted_alone(finished, undisturbed, damage):
    shutil.rmtree(finished / "data/studies/tiny/sweeps")
    (finished / "results/tiny/sweep.csv").unlink()
    (shard,) = finished.glob("data/studies/tiny/features/breastmnist/*/sweep-*/*/*/shard00000.parquet")
    content, others = bytearray(shard.read_bytes()), identities(finished)
    del others[shard.parents[1], shard.name]
    content[200] ^= damage == "flipped"
    shard.unlink() if damage == "missing" else shard.write_bytes(content[: -9 if damage == "truncated" else None])
    if damage != "missing":
        fault = Command(finished, *RUN).fault()
        assert fault.startswith(f"{shard.relative_to(finished)} is missing or damaged")
        (finished / re.search(r"Delete (\S+) and run again", fault)[1]).unlink()
    assert Command(finished, *RUN).ran()["extract"] == 1
    assert shard.read_bytes() == (undisturbed / shard.relative_to(finished)).read_bytes()
    assert identities(finished).items() >= others.items()
    assert tables(finished) == tables(undisturbed)


def test_a_second_run_and_a_prune_are_refused_while_the_first_goes_on(finished, undisturbed):
    shutil.rmtree(finished / "results")
    first = Command(finished, *RUN, wait=False)
    first.until(lambda: first.jobs)
    first.process.send_signal(signal.SIGSTOP)
    try:
        for words in (RUN, (*RUN, "--", "--unlock"), ("aristotelian", "prune", STUDY_FILE, "--yes")):
            assert "holds .snakemake/running/tiny.lock. Wait" in Command(finished, *words).fault()
        plain = Command(finished, sys.executable, "-m", "snakemake", "--cores", "1", "--configfile", STUDY_FILE)
        assert plain.failed
        assert not plain.jobs
    finally:
        first.process.send_signal(signal.SIGCONT)
    first.ran()
    assert tables(finished) == tables(undisturbed)


@pytest.mark.parametrize(("cores", "parts"), [("1", 1), ("8", 1), ("2", 3)])
def test_cores_and_parts_change_no_table(fresh, mirror, undisturbed, cores, parts):
    run = Command(configure(fresh, {"parts": parts}), *RUN, "--", "--cores", cores, **mirror)
    assert run.ran()["extract"] == 3 * parts
    assert tables(fresh) == tables(undisturbed)


def most_at_once(run, rule):
    running = peak = 0
    for event in re.findall(rf"^(localrule|Finished).*\b{rule}[:)]", run.output, re.MULTILINE):
        running += 1 if event == "localrule" else -1
        peak = max(peak, running)
    return peak


@pytest.mark.parametrize(
    ("gpus", "options", "at_once"), [(0, (), 1), (2, (), 2), (2, ("--resources", "mem_mb=3000"), 1)]
)
def test_eight_cores_run_one_extraction_for_each_gpu_within_memory(finished, tmp_path, gpus, options, at_once):
    # Only the scheduler is deceived: the jobs themselves find no GPU, and use the CPU.
    (listing := tmp_path / "bin/nvidia-smi").parent.mkdir()
    listing.write_text("#!/bin/sh\n" + "echo 'GPU 0: A card'\n" * gpus)
    listing.chmod(0o755)
    shutil.rmtree(finished / "data/studies/tiny/features")
    path = f"{listing.parent}{os.pathsep}{os.environ['PATH']}"
    options = options or ("--resources", "mem_mb=20000")
    run = Command(configure(finished, {"device": "auto"}), *RUN, "features", "--", "--cores", "8", *options, PATH=path)
    assert run.ran() == {"extract": 3}
    assert most_at_once(run, "extract") == at_once


def test_after_the_download_target_a_study_needs_no_network(fresh, mirror, tmp_path):
    configure(fresh, {"episodic.backbones": ["resnet18"]})
    cache, offline = {"HF_HOME": str(tmp_path / "scratch/hub")}, ("unshare", "--map-root-user", "--net", *RUN)
    assert Command(fresh, *RUN, "download", **mirror, **cache).ran() == {"raw_file": 4, "weights": 2}
    assert list(tmp_path.glob("scratch/hub/**/model.safetensors"))
    assert Command(fresh, *offline, **cache).ran()["extract"] == 3
    assert b"resnet18" in tables(fresh)["table3.csv"]

"""Two studies in one folder, which need the same download."""

import os
import signal
import threading
from contextlib import suppress

import pytest
import yaml
from support import standins, studies
from support.workflow import Command, checkout

pytestmark = pytest.mark.habits

SHARED = "mini_imagenet/mini-imagenet-cache-test.pkl"


@pytest.fixture
def gates(server):
    """The server holds back the file until its gate is set."""
    gates = {SHARED: threading.Event()}

    def hold_back(path, headers):
        if gate := gates.get(path.lstrip("/")):
            gate.wait()

    server.files, server.policy = standins.with_sums(studies.mirror_files()), hold_back
    yield gates
    for gate in gates.values():
        gate.set()


@pytest.fixture
def start(tmp_path, server):
    folder, runs = checkout(tmp_path / "project"), []

    def start(name, *targets):
        changes = {"name": name} | ({} if name == "first" else {"all_way": None})
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(studies.tiny(changes)))
        words = ("aristotelian", "run", f"{name}.yaml", *targets, "--", "--cores", "2")
        runs.append(Command(folder, *words, wait=False, ARISTOTELIAN_MIRROR=server.url))
        return runs[-1]

    yield start
    for run in runs:
        if run.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(run.process.pid, signal.SIGKILL)


def downloads(server, name):
    return sum(path == f"/{name}" for path, _ in server.requests)


def test_the_second_study_waits_for_the_shared_files_and_then_uses_them(start, gates, server):
    first = start("first", f"data/raw/{SHARED}")
    first.until(lambda: downloads(server, SHARED))
    assert "Another run of the study first" in start("first", "download").fault()
    second = start("second", "download")
    second.until(lambda: "Waiting for another run" in second.output)
    gates[SHARED].set()
    assert (first.ran(), second.ran()) == ({"raw_file": 1}, {"raw_file": 2, "weights": 1})
    assert downloads(server, SHARED) == 1


def test_ctrl_c_ends_the_wait_with_no_traceback(start, gates, server, request):
    # A shell starts a background command with this signal ignored, and the runs would inherit that.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    start("first", f"data/raw/{SHARED}").until(lambda: downloads(server, SHARED))
    second = start("second", f"data/raw/{SHARED}")
    second.until(lambda: "Waiting for" in second.output).process.send_signal(signal.SIGINT)
    assert (second.process.wait(), "Traceback" in second.output) == (130, False)

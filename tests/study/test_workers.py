"""Jobs in processes of their own. Each case is a program, because a process has only one server to fork from."""

import os
import shutil
import signal
import subprocess
import sys

import pytest
from support.standins import ROOT

PROGRAM = """
import os, signal, sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from aristotelian.study.jobs.workers import Workers

workers = Workers()
if {forking}:
    workers.preload(["json", "a_module_that_is_not_there"])
show = partial(os.system, "echo $OMP_NUM_THREADS $TMPDIR")
jobs = [show, partial(signal.raise_signal, signal.SIGKILL), *(partial(sys.exit, status) for status in range(12))]
with ThreadPoolExecutor(4) as executor:
    print(*executor.map(lambda work: workers.run(work, 3, "scratch"), jobs))
"""

EDITING = """
from pathlib import Path
from aristotelian import greeting
from aristotelian.study.jobs.workers import Workers

workers, source = Workers(), Path(greeting.__file__)
workers.preload(["aristotelian.greeting"])
workers.run(greeting.say, 1, "scratch")
source.write_text(source.read_text().replace("first", "second"))
workers.run(greeting.say, 1, "scratch")
"""

INTERRUPTED = """
import signal
from functools import partial
from aristotelian.errors import AristotelianError
from aristotelian.study.jobs.workers import Workers

signal.signal(signal.SIGINT, lambda *_: None)  # Snakemake, too, lets the threads that start its jobs go on.
workers = Workers()
workers.preload(["slow"])
for _ in range(2):
    try:
        workers.run(partial(print, "A job ran."), 1, "scratch")
    except AristotelianError:
        print("refused")
"""


@pytest.mark.parametrize("forking", [True, False])
def test_each_job_gets_its_threads_and_folder_and_gives_its_own_exit_status(forking):
    output = subprocess.check_output([sys.executable, "-c", PROGRAM.format(forking=forking)], text=True)
    assert output.splitlines() == ["3 scratch", "0 -9 " + " ".join(map(str, range(12)))]


def test_a_job_never_runs_code_that_the_server_loaded_before_an_edit(tmp_path, monkeypatch):
    package = shutil.copytree(ROOT / "src/aristotelian", tmp_path / "aristotelian")
    (package / "greeting.py").write_text("def say():\n    print('first')\n")
    monkeypatch.chdir(tmp_path)
    assert subprocess.check_output([sys.executable, "-B", "-c", EDITING], text=True).split() == ["first", "second"]


def test_no_job_starts_after_ctrl_c_has_ended_a_server_that_was_still_importing(tmp_path):
    (tmp_path / "slow.py").write_text("import time\nprint('importing', flush=True)\ntime.sleep(30)\n")
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", INTERRUPTED], cwd=tmp_path, **options) as program:
        assert program.stdout.readline() == "importing\n"
        os.killpg(program.pid, signal.SIGINT)
        assert program.stdout.read() == "refused\nrefused\n"


def test_jobs_run_where_no_socket_can_be_made():
    program = f"import tempfile; tempfile.tempdir = '/no such folder'\n{PROGRAM.format(forking=True)}"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("10 11\n")


def test_a_temporary_folder_too_long_for_a_socket_does_not_stop_the_jobs(tmp_path, monkeypatch):
    (folder := tmp_path / ("long" * 30)).mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    output = subprocess.check_output([sys.executable, "-c", PROGRAM.format(forking=True)], text=True)
    assert output.endswith("10 11\n")

"""What `job` does around a script, in a process of its own or in a fork of the warm one."""

import os
import shutil
import subprocess
import sys
import time

import pytest
from support.standins import ROOT

from aristotelian.study.jobs.job import faults_since

SCRIPT = """
import os, signal, sys
from snakemake.iocontainers import InputFiles, Params
from types import SimpleNamespace
from aristotelian.study.jobs.job import job

files, params = InputFiles(toclone={inputs}), Params(fromdict={{"code": {code}}})
with job(SimpleNamespace(log=["job.log"], input=files, output=InputFiles(), params=params)):
    {work}
"""
RUN = """
import os, subprocess, sys
from pathlib import Path
from aristotelian.study.jobs.warm import start_server

server = start_server({modules})
def run(name="script.py"):
    print(subprocess.run([sys.executable, name], env=os.environ | {{"MINE": name}}).returncode, flush=True)
{steps}
"""
IS_WARM = "print('wave' in sys.modules, os.environ['MINE'], flush=True)"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, work, code=None, inputs=()):
    path.write_text(SCRIPT.format(work=work, code=code or {}, inputs=list(inputs)))


def fault(folder, *script, **options):
    write(folder / "script.py", *script, **options)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.returncode, [done.stderr.strip()]) == (1, faults_since(folder, 0))
    return done.stderr


def served(steps="run()", modules=("wave", "not_there"), **variables):
    program = [sys.executable, "-B", "-c", RUN.format(steps=steps, modules=list(modules))]
    return subprocess.check_output(program, text=True, env=os.environ | variables).split()


@pytest.mark.parametrize("code", ["the scores", "extract"])
def test_a_job_whose_code_was_edited_since_the_dag_was_built_does_not_start(tmp_path, code):
    assert "was edited after this run began" in fault(tmp_path, "sys.exit(0)", {code: "0"})


def test_a_full_disk_is_one_message(tmp_path):
    assert "No space left on device" in fault(tmp_path, "open('/dev/full', 'wb', 0).write(b'1')")


def test_an_input_that_is_dated_ahead_is_dated_now(tmp_path):
    (tmp_path / "raw").touch()
    os.utime(tmp_path / "raw", (time.time() + 10_000,) * 2)
    write(tmp_path / "script.py", "pass", inputs=["raw"])
    subprocess.run([sys.executable, "script.py"], check=True)
    assert (tmp_path / "raw").stat().st_mtime <= time.time()


def test_a_fork_has_the_servers_modules_and_the_scripts_environment_and_gives_its_exit_status(tmp_path):
    works = {"script.py": IS_WARM, "exits.py": "sys.exit(7)", "bug.py": "1 / 0", "dies.py": "signal.raise_signal(9)"}
    for name, work in works.items():
        write(tmp_path / name, work)
    assert served(f"for name in {list(works)}: run(name)") == ["True", "script.py", "0", "7", "1", "1"]


@pytest.mark.parametrize("obstacle", ["ARISTOTELIAN_FORK", "TMPDIR", "ended"])
def test_a_script_runs_by_itself_where_there_is_no_server(tmp_path, obstacle):
    write(tmp_path / "script.py", IS_WARM)
    (too_long_for_a_socket := tmp_path / ("long" * 30)).mkdir()
    variables = {"ARISTOTELIAN_FORK": "0", "TMPDIR": str(too_long_for_a_socket), "ended": ""}
    steps = "server.kill(); server.wait(); run()" if obstacle == "ended" else "run()"
    assert served(steps, **{obstacle: variables[obstacle]}) == ["False", "script.py", "0"]


def test_a_job_never_runs_code_that_the_server_loaded_before_an_edit(tmp_path):
    package = shutil.copytree(ROOT / "src/aristotelian", tmp_path / "src/aristotelian")
    (package / "greeting.py").write_text("WORD = 'first'")
    write(tmp_path / "script.py", "from aristotelian.greeting import WORD; print(WORD, flush=True)")
    steps = f"run(); Path({str(package / 'greeting.py')!r}).write_text('WORD = 2'); run()"
    assert served(steps, ["aristotelian.greeting"], PYTHONPATH=str(package.parent)) == ["first", "0", "2", "0"]


def test_only_the_user_can_reach_the_server_and_it_leaves_nothing_behind(tmp_path):
    steps = """folder = Path(os.environ["_ARISTOTELIAN_SERVER"]).parent
print(oct(folder.stat().st_mode)[-3:]); server.stdin.close(); server.wait(); print(folder.exists())"""
    assert served(steps) == ["700", "False"]


def test_a_fork_ends_with_its_script(tmp_path):
    write(tmp_path / "script.py", "print(os.getpid(), flush=True); signal.pause()")
    steps = """import psutil
script = subprocess.Popen([sys.executable, "script.py"], stdout=subprocess.DEVNULL)
while not (forks := psutil.Process(server.pid).children()) or not Path("job.log").exists(): pass
script.kill(); print(len(psutil.wait_procs(forks, timeout=30)[0]))"""
    assert served(steps)[-1] == "1"

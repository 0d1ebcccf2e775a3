"""A real SLURM cluster of one node, on loopback, with all of its files in a scratch folder."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

_CONFIG = """\
ClusterName=tests
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
MinJobAge=86400
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000 Gres=gpu:1
PartitionName=main Nodes={host} Default=YES MaxTime=INFINITE State=UP
"""


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _wait_for(condition, folder):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "\n".join(path.read_text() for path in folder.glob("*.log"))
        time.sleep(0.2)


@contextmanager
def cluster(folder):
    """Yields the environment that points SLURM's commands at it. Its one "GPU" is only a name for /dev/null."""
    programs = ("munged", "slurmctld", "slurmd", "sbatch")
    assert all(map(shutil.which, programs)), "This test needs: apt-get install slurmctld slurmd slurm-client munge"
    assert os.geteuid() == 0, "slurmd must run as root."
    host = socket.gethostname().partition(".")[0]
    (folder / "slurm.conf").write_text(_CONFIG.format(host=host, folder=folder, ports=(_free_port(), _free_port())))
    (folder / "gres.conf").write_text("Name=gpu File=/dev/null\n")
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(64))
    # The plugin hides SLURM_CONF from srun, which would then need a file in /etc.
    (folder / "srun").write_text(f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec {shutil.which("srun")} "$@"\n')
    (folder / "srun").chmod(0o755)
    variables = {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    options = {"env": os.environ | variables, "text": True}

    def ask(*words):
        return subprocess.run(words, capture_output=True, **options).stdout.strip()

    with ExitStack() as stack:

        def start(*words):
            log = stack.enter_context((folder / f"{words[0]}.log").open("w"))
            stack.callback(stack.enter_context(subprocess.Popen(words, stdout=log, stderr=log, **options)).terminate)

        files = [
            f"--{name}={folder}/munge.{name.split('-')[0]}" for name in ("socket", "key-file", "pid-file", "seed-file")
        ]
        start("munged", "--foreground", "--force", *files)
        _wait_for((folder / "munge.socket").exists, folder)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        _wait_for(lambda: ask("sinfo", "--noheader", "--format=%T") == "idle", folder)
        try:
            yield variables
        finally:
            ask("scancel", "--partition=main")
            _wait_for(lambda: not ask("squeue", "--noheader"), folder)

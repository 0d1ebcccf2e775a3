import errno
import logging

import pytest

from aristotelian.study.dag.code import fingerprint
from aristotelian.study.jobs.job import faults_since, job

MODULE = "aristotelian.protocols.sweep"


@pytest.fixture
def run(tmp_path):
    """Run a function as a job, and give the faults that it reported."""

    def run(work, code):
        root = logging.getLogger()
        handlers, root.handlers = root.handlers, []
        try:
            with pytest.raises(SystemExit), job([str(tmp_path / "job.log")], {}, code):
                work()
        finally:
            root.handlers.pop().close()
            root.handlers = handlers
            logging.captureWarnings(False)
        return faults_since(tmp_path, 0)

    return run


@pytest.mark.parametrize("code", [MODULE, "features"])
def test_a_job_whose_code_was_edited_since_the_dag_was_built_does_not_start(run, code):
    (fault,) = run(lambda: pytest.fail("The job ran."), {code: "0"})
    assert "was edited after this run began" in fault


def test_a_full_disk_is_one_message(run):
    def work():
        raise OSError(errno.ENOSPC, "No space left on device", "shard00001.parquet")

    (fault,) = run(work, {MODULE: fingerprint(MODULE)})
    assert "No space left on device: 'shard00001.parquet'" in fault

# Print the forecast before the first job, and the headline or the cause of a failure after the last.

import atexit
import logging

from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_logger_plugin_aristotelian import SECONDS_BY_RULE

from aristotelian.study.hooks import Hooks

HOOKS = Hooks(RUN)

# Otherwise a full disk prints a traceback for each line that Snakemake cannot write to its own log file.
logging.raiseExceptions = False


def preview_at_exit(record):
    """Print a dry run's forecast below its jobs. It has no hooks, but logs RUN_INFO once it has a DAG with work in it."""
    if getattr(record, "event", None) == LogEvent.RUN_INFO and not workflow.execution_settings.no_hooks:
        atexit.unregister(HOOKS.preview)  # It is logged both before and after the jobs.
        atexit.register(HOOKS.preview)
    return True


if workflow.output_settings.dryrun:
    logger.addFilter(preview_at_exit)


onstart:
    if not workflow.touch:
        cut_short = bool(workflow.dag_settings.until or workflow.dag_settings.omit_from)
        with stopping():
            SECONDS_BY_RULE.update(HOOKS.start(on_cluster(), cut_short))


onsuccess:
    with stopping():
        HOOKS.succeed()


onerror:
    with stopping():
        HOOKS.fail()

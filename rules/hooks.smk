# Print the forecast before the first job, and the headline or the cause of a failure after the last.

import logging

from snakemake_logger_plugin_aristotelian import SECONDS_BY_RULE

from aristotelian.study.hooks import Hooks

HOOKS = Hooks(RUN)

# Otherwise a full disk prints a traceback for each line that Snakemake cannot write to its own log file.
logging.raiseExceptions = False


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

"""What a job does in its own process: one step of the graph, or the rendering of one result."""

from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from aristotelian.backbones.catalog import network_module
from aristotelian.study.dag.graph import Node
from aristotelian.study.dag.result_nodes import RENDER, write_stamp
from aristotelian.study.dag.steps import STEPS, step_of
from aristotelian.study.jobs.job import job


class Work(NamedTuple):
    """A job as its rule describes it. Calling it does the job."""

    rule: str
    inputs: dict[str, str | list[str]]
    outputs: list[str]
    params: dict[str, Any]
    log: str
    threads: int

    def __call__(self) -> None:
        node, outputs = self.params.get("node"), [Path(path) for path in self.outputs]
        with job([self.log], self.inputs, node.code if node else self.params.get("code", {})) as inputs:
            if node:
                inputs.pop("marker", None)  # It only makes Snakemake run this job.
                resolve_name(f"{RENDER}:write_result")(outputs, **inputs, **node.settings)
                write_stamp(node, outputs)
            else:
                step = step_of(self.rule)
                threads = {"threads": self.threads} if step.threaded else {}
                step.load()(outputs[0], **inputs, **self.params["settings"], **threads)


def modules_of(nodes: Iterable[Node | None]) -> list[str]:
    """List the modules that these nodes' jobs import. A download has no node, and is given as None."""
    modules = [__name__]
    for node in nodes:
        if node and node.step == "result":
            modules += [RENDER, node.settings["module"]]
        else:
            modules.append(STEPS[node.step if node else "download"].module)
        if node and node.step == "features":
            spec = node.settings["backbone"]
            modules.append(network_module(spec, spec.revision if spec.weights_kind == "hub" else None))
    return list(dict.fromkeys(modules))

"""Ask a comparison's methods whether they read the pooling `sd`, before any features exist.

They are asked in a process of their own, because a method imports torch and runs the user's code.
"""

import json
import subprocess
import sys
from collections import defaultdict
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path

from aristotelian.backbones.cost import USUAL_LAYERS
from aristotelian.errors import AristotelianError
from aristotelian.features.shards import SD
from aristotelian.method.spec import Task
from aristotelian.startup import PYTHON
from aristotelian.study.config import scope
from aristotelian.study.config.schema import Study
from aristotelian.study.config.scope import Pair
from aristotelian.study.methods.loading import MethodModule


def reading_sd(study: Study) -> dict[Pair, list[str]]:
    """Name the methods that read `sd`, for each dataset and backbone of the comparison."""
    command = [PYTHON, "-P", "-m", __name__]
    request = json.dumps([study.model_dump(exclude_unset=True), str(study._folder)])
    done = subprocess.run(command, input=request, capture_output=True, text=True)
    if done.returncode:
        raise AristotelianError(f"The methods of the comparison could not be imported:\n{done.stderr.strip()}")
    return dict(zip(scope.pairs(study, "methods"), json.loads(done.stdout.splitlines()[-1]), strict=True))


def ask(study: Study) -> dict[Pair, list[str]]:
    """Do the work of `reading_sd` in this process. A method that fails here is left to its job, which reports why."""
    readers: dict[Pair, list[str]] = {pair: [] for pair in scope.pairs(study, "methods")}
    for source in scope.methods(study):
        with suppress(AristotelianError), MethodModule(source) as module:
            for pair, names in readers.items():
                if _reads_sd(module, study, pair):
                    names.append(source.name)
    return readers


def _reads_sd(module: MethodModule, study: Study, pair: Pair) -> bool:
    try:
        return any(pooling == SD for spec in module.specs(_task(study, pair)) for _, pooling in spec.columns)
    except AristotelianError:
        # It may have looked for a layer of a backbone from the Hub, and may read anything once it finds that.
        return not scope.backbone_spec(study, pair.backbone).layers


def _task(study: Study, pair: Pair) -> Task:
    """Describe a task from the config alone. A backbone from the Hub has not run yet, so it is given usual layers."""
    spec, episodic = scope.backbone_spec(study, pair.backbone), scope.protocol_of(study, pair.dataset) == "episodic"
    layers = spec.layers or [f"block{number}" for number in range(1, USUAL_LAYERS)] + ["norm"]
    widths = defaultdict(lambda: spec.width or 768, dict.fromkeys(layers, spec.width or 768))
    return Task(
        layers, list(spec.poolings) or ["mean", "cls"], widths, study.episodic.views if episodic else 1, episodic
    )


if __name__ == "__main__":
    import_module("aristotelian.method.base")  # Now, before a script beside a method can hide what torch imports.
    config, folder = json.load(sys.stdin)
    asked = Study.model_validate(config)
    asked._folder = Path(folder)
    with redirect_stdout(sys.stderr):
        answer = ask(asked)
    print(json.dumps(list(answer.values())))

"""Ask a comparison's methods whether they read the pooling `sd`, and check their parameters, before any work.

They are asked in a process of their own, because a method imports torch and runs the user's code.
"""

import json
import subprocess
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from aristotelian.backbones.cost import USUAL_LAYERS
from aristotelian.errors import AristotelianError
from aristotelian.method.spec import Task
from aristotelian.method.task_parameters import BadParameter
from aristotelian.startup import PYTHON
from aristotelian.study.config import scope
from aristotelian.study.config.method_checks import check_names
from aristotelian.study.config.method_entries import candidates, tag_of, tagged
from aristotelian.study.config.schema import MethodEntry, Study
from aristotelian.study.config.scope import Pair
from aristotelian.study.methods.answers import Answer, answer
from aristotelian.study.methods.loading import MethodModule
from aristotelian.study.methods.sources import find_method

# The exit status of a process that prints why it refuses the config.
_REFUSED = 65


def reading_sd(study: Study) -> dict[Pair, list[str]]:
    """Name the methods that read `sd`, for each dataset and backbone of the comparison."""
    command = [PYTHON, "-P", "-m", __name__]
    request = json.dumps([study.model_dump(exclude_unset=True), str(study._folder)])
    done = subprocess.run(command, input=request, capture_output=True, text=True)
    if done.returncode == _REFUSED:
        raise AristotelianError(json.loads(done.stdout.splitlines()[-1]))
    if done.returncode:
        raise AristotelianError(f"The methods of the comparison could not be imported:\n{done.stderr.strip()}")
    return dict(zip(scope.pairs(study, "methods"), json.loads(done.stdout.splitlines()[-1]), strict=True))


def ask(study: Study) -> dict[Pair, list[str]]:
    """Do the work of `reading_sd` in this process. A method that fails here is left to its job, which reports why."""
    pairs, entries = scope.pairs(study, "methods"), study.comparison.methods
    answers = [_answers(study, entry) for entry in entries]
    readers: dict[Pair, list[str]] = {}
    for pair in pairs:
        # A backbone from the Hub has not run yet. A method that fails for want of its layers may read anything.
        is_known = bool(scope.backbone_spec(study, pair.backbone).layers)
        own = [(entry, each.get(pair)) for entry, each in zip(entries, answers, strict=True)]
        readers[pair] = [entry.method for entry, said in own if (said.reads_sd if said else not is_known)]
        if is_known and all(said for _, said in own):
            names = [tagged(name, tag_of(study, entry)) for entry, said in own if said for name in said.names]
            check_names(study, pair.dataset, pair.backbone, names)
    return readers


def _answers(study: Study, entry: MethodEntry) -> dict[Pair, Answer]:
    """Ask an entry's method about each pair, and raise if it cannot take the entry's parameters."""
    source, pairs = find_method(entry.method, study._folder), scope.pairs(study, "methods")
    settings, found = [entry.params | candidate for candidate in candidates(entry)], {}
    try:
        with MethodModule(source) as module:
            found = {
                pair: said
                for pair in pairs
                if (said := answer(module, _task(study, pair, entry), settings, entry.given))
            }
    except BadParameter as error:
        raise AristotelianError(f"In comparison.methods, for {entry.method}, {error}") from None
    except AristotelianError:
        return found
    asked = {name for said in found.values() for name in said.parameters}
    if len(found) == len(pairs) and (unread := [name for name in settings[0] if name not in asked]):
        known = f"It reads {', '.join(sorted(asked))}." if asked else "It reads none."
        cure = "" if source.is_builtin else " Correct the name, or read it from `task.params` in `contenders`."
        raise AristotelianError(
            f"In comparison.methods, {entry.method} does not read its parameter {unread[0]}. {known}{cure}"
        )
    return found


def _task(study: Study, pair: Pair, entry: MethodEntry) -> Task:
    """Describe a task from the config alone. A backbone from the Hub has not run yet, so it is given usual layers."""
    spec, episodic = scope.backbone_spec(study, pair.backbone), scope.protocol_of(study, pair.dataset) == "episodic"
    layers = spec.layers or [f"block{number}" for number in range(1, USUAL_LAYERS)] + ["norm"]
    widths = defaultdict(lambda: spec.width or 768, dict.fromkeys(layers, spec.width or 768))
    views, embeddings = study.episodic.views if episodic else 1, [(name, "mean") for name in scope.further(entry, pair)]
    return Task(layers, list(spec.poolings) or ["mean", "cls"], widths, views, episodic, embeddings=embeddings)


if __name__ == "__main__":
    import_module("aristotelian.method.base")  # Now, before a script beside a method can hide what torch imports.
    config, folder = json.load(sys.stdin)
    asked = Study.model_validate(config)
    asked._folder = Path(folder)
    try:
        with redirect_stdout(sys.stderr):
            readers = ask(asked)
    except AristotelianError as refusal:
        print(json.dumps(str(refusal)))
        sys.exit(_REFUSED)
    print(json.dumps(list(readers.values())))

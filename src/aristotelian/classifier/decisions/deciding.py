"""Give a model the rule that a user asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from aristotelian.classifier.decisions.fitting import check_classes
from aristotelian.classifier.decisions.goals import read_fraction, read_recall
from aristotelian.classifier.decisions.priors import estimate_shares
from aristotelian.classifier.decisions.rule import Goals
from aristotelian.classifier.inputs.pictures import NewImage
from aristotelian.classifier.model.examples import pictures_from
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.model.held_out import HeldOut
from aristotelian.errors import AristotelianError
from aristotelian.images.labels.listing import counted

# With fewer unlabelled images than this, or than two a class, their mix is mostly luck.
_FEWEST_UNLABELLED = 50


def with_promises(goals: Goals, classes: np.ndarray, recall: Mapping[Any, object] | None, max_error: object) -> Goals:
    """Check the user's promises, and put them in place of any earlier ones of their kind and class."""
    if not (recall is None or hasattr(recall, "items")):
        raise AristotelianError("`recall` maps classes to the shares to find, as {'mel': 0.9} does.")
    error = goals.max_error if max_error is None else read_fraction(max_error, "The largest error")
    return replace(
        goals, recall=goals.recall | read_recall({} if recall is None else dict(recall), classes), max_error=error
    )


def decide(model: Model, goals: Goals, unlabelled: Sequence[NewImage] | None) -> tuple[Model, HeldOut, list[str]]:
    """Give the model with a rule for the `goals`, and notes. If there are `unlabelled` images, they give the priors."""
    if model.fit_method.search:
        raise AristotelianError(
            f"The method {model.fit_method.name} was chosen on its own held-out scores, so they would flatter a rule. "
            "Fit the model with another, such as the default."
        )
    plain, held_out = model.refit(model.examples, Goals())
    notes = []
    if unlabelled is not None:
        priors, note = _estimate_priors(plain, held_out, unlabelled)
        goals, notes = replace(goals, priors=priors), [note]
    return *plain.with_rule(goals, held_out), notes


def _estimate_priors(model: Model, held_out: HeldOut, unlabelled: Sequence[NewImage]) -> tuple[dict[str, float], str]:
    sample, names = model.fair_sample(held_out), list(map(str, model.classes.tolist()))
    check_classes(Goals(), sample, names)
    batches, total = [np.empty((0, len(names)))], len(unlabelled)
    for _, features in model.embedded(pictures_from(unlabelled, "Embedding")):
        batches.append(model.head.method.scores(features)[~model.head(features)[1]].numpy())
    scores, fewest = np.concatenate(batches), max(_FEWEST_UNLABELLED, 2 * len(names))
    left_out = f", leaving out {total - len(scores):,} that are unlike every class" if total > len(scores) else ""
    if len(scores) < fewest:
        raise AristotelianError(
            f"Estimating the priors takes at least {fewest:,} images, and there are {len(scores):,}{left_out}. Give "
            "more, or a table of the classes' shares."
        )
    shares = estimate_shares(scores, *sample.for_calibration, model.head.logit_scale)
    note = f"The priors are estimated from {counted(len(scores), 'image')}{left_out}."
    return dict(zip(names, shares.tolist(), strict=True)), note

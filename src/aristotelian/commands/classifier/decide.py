"""`aristotelian decide`."""

from collections.abc import Sequence
from pathlib import Path

from aristotelian.commands.classifier.terminal import TerminalClassifier
from aristotelian.errors import AristotelianError


def main(
    model: Path,
    weights: list[str] | None,
    device: str,
    priors: Sequence[str] | None,
    recall: Sequence[str],
    max_error: str | None,
    reset: bool,
    skip_unreadable: bool,
) -> None:
    if not (priors or recall or max_error is not None or reset):
        raise AristotelianError("Give --priors, --recall, --max-error or --reset. `info` shows the model's rule.")
    source, shares = priors[0] if priors and len(priors) == 1 else priors, _shares(recall)
    with TerminalClassifier.editing(model, device=device, weights=weights, inputs=priors or ()) as classifier:
        classifier.decide(
            priors=source, recall=shares, max_error=max_error, reset=reset, skip_unreadable=skip_unreadable
        )
    classifier.print_summary(model)


def _shares(recall: Sequence[str]) -> dict[str, str]:
    shares: dict[str, str] = {}
    for each in recall:
        label, _, share = map(str.strip, each.rpartition("="))
        if not label:
            raise AristotelianError(f"--recall is {each!r}. Give a class and its share, such as mel=0.9.")
        if shares.setdefault(label, share) != share:
            raise AristotelianError(f"--recall gives {label!r} two shares. Keep one.")
    return shares

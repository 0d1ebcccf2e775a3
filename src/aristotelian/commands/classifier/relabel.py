"""`aristotelian relabel`."""

from pathlib import Path

from aristotelian.classifier.model.file import load_model
from aristotelian.classifier.review.change_table import read_changes
from aristotelian.classifier.review.relabelling import describe_changes, relabelled
from aristotelian.commands.classifier.fitting import require_model, save_with_report, writable_model
from aristotelian.commands.classifier.reading import tell
from aristotelian.images.labels.options import ReadOptions
from aristotelian.locks import sole_writer


def main(model: Path, changes: Path, path_column: str | None, label_column: str | None) -> None:
    require_model(model)
    model, options = writable_model(model, [changes]), ReadOptions(path_column=path_column, label_column=label_column)
    with sole_writer(model):
        old = load_model(model)
        examples, warnings = relabelled(old, read_changes(changes, old.examples, options))
        if examples is old.examples:
            print(f"{changes} gives every example the label that it has, so {model} is as it was.")
            return
        tell(warnings)
        save_with_report(model, *old.refit(examples))
    print(*describe_changes(old.examples, examples), sep="\n")
    print("Correcting only what the model doubts raises its estimate. For a fair score, use `evaluate` on new images.")

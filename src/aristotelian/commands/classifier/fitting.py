"""What `fit`, `add` and `relabel` share: checking the two outputs, and fitting and saving the model."""

import sys
from collections.abc import Collection
from pathlib import Path

from aristotelian.backbones.backbone import Backbone
from aristotelian.classifier.fit_page import page
from aristotelian.classifier.fit_summary import summary
from aristotelian.classifier.model.backbone_config import BackboneConfig
from aristotelian.classifier.model.examples import Examples, NewImage
from aristotelian.classifier.model.file import save_model
from aristotelian.classifier.model.fitted import Model
from aristotelian.classifier.model.held_out import HeldOut
from aristotelian.classifier.model.methods import FitMethod
from aristotelian.classifier.outputs import writable
from aristotelian.errors import AristotelianError
from aristotelian.storage import atomic


def require_model(path: Path) -> None:
    if not path.is_file():
        raise AristotelianError(f"The model {path} is missing. Name a file that `aristotelian fit` wrote.")


def writable_model(path: Path, inputs: Collection[Path]) -> Path:
    """Check that both the model and its report can be written, and give the model's path."""
    path = writable(path, inputs)
    writable(_report_of(path), [path, *inputs])
    return path


def fit_and_save(
    path: Path,
    config: BackboneConfig,
    backbone: Backbone,
    method: FitMethod,
    pictures: list[NewImage],
    known: Examples | None = None,
) -> None:
    """The caller holds `sole_writer(path)`."""
    examples = Examples.embed(backbone, method, pictures, known)
    if repeats := len(pictures) + len(known or ()) - len(examples):
        print(f"Leaving out {repeats:,} of the images, which repeat others of their class.", file=sys.stderr)
    save_with_report(path, *Model.fit(config, backbone, method, examples))


def save_with_report(path: Path, model: Model, held_out: HeldOut) -> None:
    """The caller holds `sole_writer(path)`."""
    html = _report_of(path)
    # The page is renamed into place after the model, so that a failure leaves both old files as they were.
    with atomic(html) as scratch:
        scratch.write_bytes(page(model, held_out, path.name))
        save_model(model, path)
    print(*summary(model, held_out), f"Wrote {path}, and its report {html}.", sep="\n")


def _report_of(model: Path) -> Path:
    return model.with_name(f"{model.name}.html")

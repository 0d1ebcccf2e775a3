"""Find a backbone's weights: on the Hugging Face Hub, or in a folder laid out as the Hub's repository is."""

from pathlib import Path
from typing import NamedTuple

from aristotelian.backbones.catalog import HUB, RANDOM, BackboneSpec
from aristotelian.backbones.hub.layouts import find_layout, finder
from aristotelian.errors import AristotelianError
from aristotelian.storage import content_digest, file_digest


class Checkpoint(NamedTuple):
    """A backbone's located weights: `tensors`, or None if they are random, and the commit or folder's checksum."""

    tensors: Path | None
    revision: str


def locate(spec: BackboneSpec, receipt: Path | None = None) -> Checkpoint:
    """Download the weights if need be. `receipt` is the record of an earlier download, if there was one."""
    if spec.weights == RANDOM:
        return Checkpoint(None, RANDOM)
    if spec.weights == HUB:
        from aristotelian.backbones.hub.files import download  # The Hub's client is slow to import.

        tensors = download(spec, receipt)
        return Checkpoint(tensors, tensors.parent.name)
    files = folder_files(spec)
    revision = content_digest({path.name: file_digest(path) for path in files})
    if spec.revision not in (None, revision):
        raise AristotelianError(
            f"The weights in {spec.weights} changed after this run or model began. Restore them, or start again."
        )
    return Checkpoint(files[-1], revision)


def folder_files(spec: BackboneSpec) -> list[Path]:
    """List the files that are read from a user's folder of weights, the tensors last."""
    folder = Path(spec.weights).expanduser()
    find = finder(folder)
    layout = find_layout(spec, find)
    names = [*layout.configs, next(filter(find, layout.tensors), layout.tensors[0])]
    if missing := [name for name in names if not find(name)]:
        raise AristotelianError(
            f"The weights of {spec.name} should be in {folder}, which has no {' and no '.join(missing)}. "
            f"Copy them there from https://huggingface.co/{spec.checkpoint}, or correct the path."
        )
    return [folder / name for name in names]

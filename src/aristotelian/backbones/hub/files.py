"""Fetch a repository's files from the Hugging Face Hub, and say what to do when the Hub does not give them."""

import errno
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from huggingface_hub import constants, errors, hf_hub_download, try_to_load_from_cache

from aristotelian.backbones.catalog import BackboneSpec
from aristotelian.backbones.hub.layouts import find_layout
from aristotelian.errors import AristotelianError, first_line

_LOG_IN = "run `hf auth login` or set HF_TOKEN"
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)


class _Repository:
    """One commit of a repository. The first file that is fetched settles which commit a branch means."""

    def __init__(self, spec: BackboneSpec) -> None:
        self.name, self.revision = spec.checkpoint, spec.revision

    def find(self, file: str) -> Path | None:
        """Fetch a file into the Hub's cache and give its path, or give None if the repository has no such file."""
        # The cache also remembers which files a commit lacks, so that a node with no network need not ask.
        cached = self._cached(file)
        known_absent = not isinstance(cached, str | None)
        # The client would contact the Hub even for a commit's cached file, to fill in its request's headers.
        if cached and re.fullmatch("[0-9a-f]{40}", self.revision or ""):
            return Path(cached) if isinstance(cached, str) else None
        try:
            path = Path(hf_hub_download(self.name, file, revision=self.revision))
        except errors.RemoteEntryNotFoundError:
            return None
        except errors.LocalEntryNotFoundError:
            if known_absent:
                return None
            raise
        self.revision = path.parent.name
        return path

    def require(self, files: Sequence[str]) -> Path:
        """Give the first of `files` that is in the cache already, or else fetch the first that the repository has."""
        for file in sorted(files, key=lambda file: not isinstance(self._cached(file), str)):
            if path := self.find(file):
                return path
        raise AristotelianError(
            f"https://huggingface.co/{self.name} has no {' and no '.join(files)}. Name a repository that was saved by "
            "timm, transformers or OpenCLIP, with its weights in one file."
        )

    def _cached(self, file: str) -> object:
        return try_to_load_from_cache(self.name, file, revision=self.revision)


def download(spec: BackboneSpec, receipt: Path | None) -> Path:
    """Fetch whatever the cache lacks, and give the path of the tensors. The configs lie beside them."""
    repository = _Repository(spec)
    try:
        layout = find_layout(spec, repository.find)
        for name in layout.configs:
            repository.require([name])
        return repository.require(layout.tensors)
    except AristotelianError:
        raise
    except Exception as error:  # The client passes on its HTTP library's errors, which share no base.
        cause, cure = _diagnose(spec, error)
        if receipt:
            raise AristotelianError(
                f"The weights of {spec.name} are no longer in the Hub's cache, and could not be fetched from here: "
                f"{cause}. Set HF_HOME as it was at their download, or delete {receipt} and run again."
            ) from error
        raise AristotelianError(
            f"Could not get the weights of {spec.name} from https://huggingface.co/{spec.checkpoint}: {cause}. {cure}"
        ) from error


def download_beside(spec: BackboneSpec, tensors: Path, files: Sequence[str]) -> None:
    """Fetch those of `files` that the commit of the downloaded `tensors` has."""
    repository = _Repository(replace(spec, revision=tensors.parent.name))
    for file in files:
        try:
            repository.find(file)
        except Exception as error:  # As in `download`.
            cause, cure = _diagnose(spec, error)
            raise AristotelianError(f"Could not get {file} of {spec.name}: {cause}. {cure}") from error


def _diagnose(spec: BackboneSpec, error: BaseException) -> tuple[str, str]:
    """Say why the download failed, and what to do about it."""
    if isinstance(error, errors.LocalEntryNotFoundError):
        # The client reports most failures as a file that is not in its cache, and gives the real one as the cause.
        error = error.__cause__ or error
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    use_folder = (
        f"or put the repository's files in a folder and name that as `weights` (in a study: "
        f"backbones.{spec.name}.weights)."
    )
    if isinstance(error, errors.GatedRepoError):
        return (
            "the repository is gated",
            f"Accept its licence on that page and wait until access is granted. Then {_LOG_IN}, as the same account.",
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return f"the repository has no revision {spec.revision}", "Correct `revision`, or leave it out for the latest."
    if isinstance(error, errors.DisabledRepoError):
        return "the Hub has disabled the repository", f"Choose another backbone, {use_folder}"
    # The Hub answers 401 for a missing repository too, so as not to reveal which private ones exist.
    missing = status == 404 or (status == 401 and "Invalid credentials" not in str(error))
    if missing or isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
        return "there is no such repository, or it is private", f"Check the name. If it is private, {_LOG_IN}."
    if status in (401, 403):
        return (
            f"access was refused (HTTP {status})",
            f"Your token may have expired or may not cover this repository: {_LOG_IN} with one that does. "
            "If you use a proxy or HF_ENDPOINT, check that it allows this repository.",
        )
    if isinstance(error, errors.OfflineModeIsEnabled):
        return "they are not in the cache, and HF_HUB_OFFLINE is set", f"Unset it, {use_folder}"
    if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
        return (
            f"the cache in {constants.HF_HUB_CACHE} cannot be written ({error.strerror})",
            "Set HF_HOME to a folder that you can write to and that has room.",
        )
    return f"the Hub is unreachable ({first_line(error)})", f"Run again when the Hub can be reached, {use_folder}"

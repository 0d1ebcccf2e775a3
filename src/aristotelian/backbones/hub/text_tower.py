"""Embed the names of classes with the text tower of a CLIP or SigLIP that transformers saved."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import normalize

from aristotelian.backbones.catalog import HUB, BackboneSpec
from aristotelian.backbones.hub.files import download_beside
from aristotelian.backbones.hub.from_transformers import quiet
from aristotelian.backbones.hub.layouts import TOKENIZER, NoTokenizer, read_config
from aristotelian.backbones.weights import locate
from aristotelian.errors import AristotelianError, first_line
from aristotelian.progress import progress

_PROMPTS = ("a photo of {}.", "{}", "an image of a {}.", "this is a picture showing {}.")
# A name needs a word that says something, as 3, n01440764 and class_b do not have.
_WORD = re.compile(r"[^\W\d_]{2,}|[^\W\x00-\x7f]")
_BETWEEN_WORDS = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z][a-z])")
_EMPTY_WORDS = {"class", "label", "category", "group", "type", "cluster", "id"}


def embed_names(spec: BackboneSpec, names: Sequence[str], width: int) -> np.ndarray:
    """Give (C, width) embeddings of length 1, for the pooling `projected`. A name with no word gets zeros."""
    texts = [" ".join(_BETWEEN_WORDS.sub(" ", name.encode(errors="ignore").decode()).lower().split()) for name in names]
    rows = [row for row, text in enumerate(texts) if set(_WORD.findall(text)) - _EMPTY_WORDS]
    embeddings = np.zeros((len(names), width), np.float32)
    if rows:
        tower = _TextTower(spec)
        for row in progress(rows, "Embedding names", unit=" classes"):
            embeddings[row] = tower.embed([prompt.format(texts[row]) for prompt in _PROMPTS])
    return embeddings


class _TextTower:
    def __init__(self, spec: BackboneSpec) -> None:
        tensors = locate(spec).tensors
        assert tensors, "A backbone with random weights has no text tower."
        folder = tensors.parent
        if spec.weights == HUB:
            try:
                download_beside(spec, tensors, TOKENIZER)
            except AristotelianError as error:
                raise NoTokenizer(str(error)) from error
        if missing := [name for name in TOKENIZER if not (folder / name).is_file()]:
            raise NoTokenizer(
                f"The text tower of {spec.name} needs {' and '.join(missing)} in {folder}. Copy that there from "
                f"https://huggingface.co/{spec.checkpoint}."
            )
        try:
            self._load(folder)
        except Exception as error:  # Each library and file format has errors of its own.
            raise AristotelianError(
                f"The text tower of {spec.name} in {folder} will not load ({first_line(error)}). Replace its files."
            ) from error

    def _load(self, folder: Path) -> None:
        config, padding = read_config(folder / "config.json"), read_config(folder / TOKENIZER[1])["pad_token"]
        self._is_clip = config["model_type"] == "clip"
        kind: Any = transformers.CLIPTextModelWithProjection if self._is_clip else transformers.SiglipTextModel
        with quiet():
            # CLIP gives the width of its projection outside the text tower's own settings.
            options = {"projection_dim": config.get("projection_dim", 512)} if self._is_clip else {}
            self._model, report = kind.from_pretrained(
                folder, dtype="float32", local_files_only=True, weights_only=True, output_loading_info=True, **options
            )
        if report["missing_keys"]:
            raise ValueError(f"{min(report['missing_keys'])} is missing")
        self._tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_file=str(folder / TOKENIZER[0]),
            pad_token=padding["content"] if isinstance(padding, dict) else padding,
        )

    @torch.inference_mode()
    def embed(self, prompts: list[str]) -> np.ndarray:
        """Give the mean direction of the prompts. SigLIP reads its last position, so it is always padded in full."""
        length, padding = self._model.config.max_position_embeddings, "longest" if self._is_clip else "max_length"
        tokens = self._tokenizer(prompts, padding=padding, max_length=length, truncation=True, return_tensors="pt")
        output = self._model(input_ids=tokens["input_ids"])
        return normalize(
            normalize(output.text_embeds if self._is_clip else output.pooler_output).mean(0), dim=0
        ).numpy()

"""A tiny CLIP or SigLIP with random weights and a tokenizer of letters, saved as transformers saves them."""

import json
import string

import torch
from tokenizers import Tokenizer, models, processors
from transformers import CLIPConfig, CLIPModel, PreTrainedTokenizerFast, SiglipConfig, SiglipModel

_TOWER = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
_TOKENS = ["<pad>", "<unk>", *string.ascii_lowercase, " ", ".", "<eos>"]


def write_two_towers(folder, kind, patch=8):
    """Give the model and its tokenizer."""
    end = len(_TOKENS) - 1
    text = _TOWER | {"vocab_size": len(_TOKENS), "eos_token_id": end, "bos_token_id": None, "pad_token_id": 0}
    towers = {"text_config": text, "vision_config": _TOWER | {"patch_size": patch, "image_size": 4 * patch}}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = (
            CLIPModel(CLIPConfig(**towers, projection_dim=8)) if kind == "clip" else SiglipModel(SiglipConfig(**towers))
        )
    model.eval().requires_grad_(False).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.5] * 3, "image_std": [0.5] * 3}))
    letters = Tokenizer(models.BPE({token: number for number, token in enumerate(_TOKENS)}, [], unk_token="<unk>"))
    letters.post_processor = processors.TemplateProcessing("$A <eos>", special_tokens=[("<eos>", end)])
    (tokenizer := PreTrainedTokenizerFast(tokenizer_object=letters, pad_token="<pad>")).save_pretrained(folder)
    return model, tokenizer

"""Images and class names are embedded in one space, as the library's own model does it."""

import numpy as np
import pytest
import torch
from support.two_towers import write_two_towers
from torch.nn.functional import normalize

from aristotelian import AristotelianError, load_backbone
from aristotelian.backbones.backbone import embed_pixels
from aristotelian.backbones.hub import text_tower

IMAGES = np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3), np.uint8)


def loaded(folder):
    return load_backbone("someone/model", image_size=32, device="cpu", precision="fp32", weights=folder)


@pytest.mark.parametrize("kind", ["clip", "siglip"])
def test_both_towers_give_the_librarys_embeddings(tmp_path, kind):
    model, tokenizer = write_two_towers(tmp_path, kind)
    prompts = [prompt.format("sea lake") for prompt in text_tower._PROMPTS]
    length = model.config.text_config.max_position_embeddings
    tokens = tokenizer(prompts, padding="max_length", max_length=length, return_tensors="pt")["input_ids"]
    theirs = model(tokens, torch.from_numpy(IMAGES).permute(0, 3, 1, 2) / 127.5 - 1)
    (images,) = embed_pixels(backbone := loaded(tmp_path), IMAGES, [("norm", "projected")]).values()
    assert images == pytest.approx(theirs.image_embeds.numpy(), abs=1e-5)
    names = text_tower.embed_names(backbone._spec, ["SeaLake", "sea_lake", " Sea  lake", "a" * 500], images.shape[1])
    assert names[:3] == pytest.approx(normalize(theirs.text_embeds.mean(0), dim=0).expand(3, -1).numpy(), abs=1e-5)
    assert np.linalg.norm(names[3]) == pytest.approx(1)


def test_a_label_with_no_word_has_no_name_and_needs_no_tokenizer(tmp_path):
    write_two_towers(tmp_path, "clip")
    spec = loaded(tmp_path)._spec
    assert text_tower.embed_names(spec, ["塔", "caf\udce9", "class 2 lesion"], 8).any(axis=1).all()
    (tmp_path / "tokenizer.json").unlink()
    assert not text_tower.embed_names(spec, ["0", "1.5", "class_b", "n01440764", "Type A", ""], 8).any()
    with pytest.raises(AristotelianError, match=r"needs tokenizer\.json in .*Copy"):
        text_tower.embed_names(spec, ["ox"], 8)


def test_an_image_tower_alone_has_no_text_tower(tmp_path):
    model, _ = write_two_towers(tmp_path, "siglip")
    assert loaded(tmp_path).has_text_tower
    model.vision_model.save_pretrained(tmp_path)
    assert not loaded(tmp_path).has_text_tower

"""The expensive steps are keyed by a version number, so their outputs must not change while it stands.

If a test here fails after a change that you meant, raise the step's version in `STEPS`, and add the new
fingerprint under that number.
"""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import studies
from support.files import write_dicom

from aristotelian.backbones.hub import text_tower
from aristotelian.backbones.preprocessing import square
from aristotelian.datasets.store import ImageStore
from aristotelian.features.reader import FeatureSet
from aristotelian.images.altered import altered_copies
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.storage import content_digest
from aristotelian.study.dag import sources
from aristotelian.study.dag.steps import STEPS

DATASETS = [
    "digits",
    "digits_fs",
    "breastmnist",
    "retinamnist",
    "mini_imagenet",
    "tiered_imagenet",
    "cifar_fs",
    "fc100",
]

STORES = {1: "8eaf024e0870bbed"}
OWN_PHOTOS = {(1, 1): "9e0f05ac61479258"}
PLANS = {1: "e70d02dadd942eff"}
GIVEN = {1: ([53.55, 22.23, 3.24], "a photo of {}. | {} | an image of a {}. | this is a picture showing {}.")}
FEATURES = {
    1: {
        "resnet18": [-0.18169, 0.92673],
        "vgg16": [-0.73683, -1.0684],
        "timm/convnext_tiny.fb_in1k": [1.92118, 0.96915],
        "vit-base": [0.09095, -1.2907, 0.36021, -1.73418],
        "dinov2-small": [-1.08363, 0.00321, -1.1246, 1.44758],
    },
}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    studies.enter(tmp_path, monkeypatch)


def test_image_stores_are_those_of_their_version():
    graph = studies.graph_of()
    stores = [ImageStore(studies.make(graph, graph.store(name))) for name in DATASETS]
    rows = [[store.splits.tolist(), store.labels.tolist(), store.digests.tolist()] for store in stores]
    assert content_digest({"rows": rows})[:16] == STORES[STEPS["image_store"].version]


def test_a_users_photos_are_read_and_resized_as_in_their_version():
    """Lossless files of several modes and shapes, so that every machine decodes them alike."""
    random, digests = np.random.RandomState(0), []
    for number, (mode, shape) in enumerate(
        {"RGB": (30, 50, 3), "RGBA": (41, 23, 4), "L": (64, 64), "I;16": (20, 33)}.items()
    ):
        samples = random.randint(0, 4000 if mode == "I;16" else 256, shape).astype("u2" if mode == "I;16" else "u1")
        exif = Image.Exif()
        exif[0x0112] = 1 + 2 * number
        for label in "ab":
            Path("photos", label).mkdir(parents=True, exist_ok=True)
            Image.fromarray(samples if label == "a" else samples[::-1]).save(f"photos/{label}/{number}.png", exif=exif)
    graph = studies.graph_of({"datasets.mine": {"images": "photos"}, "all_way.datasets": ["mine"]})
    store = ImageStore(studies.make(graph, graph.store("mine")), "photos")
    for label, pixels in zip(store.labels, store.read(range(len(store.labels))), strict=True):
        digests.append(content_digest({"label": label}, {"pixels": square(pixels, 28)}))
    versions = STEPS["image_store"].version, STEPS["extract"].version
    assert content_digest({"images": sorted(digests)})[:16] == OWN_PHOTOS[versions]


def test_plans_are_those_of_their_version():
    graph = studies.graph_of()
    jobs = [("retinamnist", "sweep"), ("retinamnist", "all_way"), ("fc100", "sweep"), ("fc100", "episodic")]
    checksums = [Plan.load(studies.make(graph, graph.plan(*job))).checksum for job in jobs]
    assert content_digest({"plans": checksums})[:16] == PLANS[STEPS["sampling_plan"].version]


def test_altered_copies_and_prompts_are_those_of_their_version():
    pixels = np.random.RandomState(0).randint(0, 256, (14, 14, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    # Mean distances from the picture, which another build of the JPEG library barely moves.
    distances = np.abs(altered_copies(pixels, 7) - pixels.astype(float)).mean((1, 2, 3))
    expected, prompts = GIVEN[STEPS["given"].version]
    assert (distances.tolist(), " | ".join(text_tower._PROMPTS)) == (pytest.approx(expected, abs=0.1), prompts)


@pytest.mark.parametrize("backbone", FEATURES[1])
def test_features_are_those_of_their_version(backbone):
    sizes = {"unlabelled": 1, "ways": 2, "shots": [1], "queries": 1, "episodes": 2}
    changes = {f"episodic.{name}": size for name, size in sizes.items()}
    changes |= {"all_way": None, "episodic.backbones": [backbone]}
    graph = studies.graph_of(changes | {"image_size": 42 if backbone == "dinov2-small" else 32})
    manifests = [studies.make(graph, node) for node in graph.features("mini_imagenet", backbone, "episodic")]
    features = FeatureSet(manifests, Plan.load(graph.plan("mini_imagenet", "episodic").path))
    # Sums under fixed random signs: moved by any real change, and barely by another machine's rounding.
    sums = []
    for pooling in features.poolings:
        values = np.concatenate([features.read(layer, pooling).ravel() for layer in features.layers])
        signs = np.random.RandomState(0).choice([-1, 1], (2, len(values)))
        sums += (signs @ values / np.linalg.norm(values)).tolist()
    assert sums == pytest.approx(FEATURES[STEPS["extract"].version][backbone], abs=2e-4)


@pytest.mark.parametrize("signed", [False, True])
def test_only_a_dataset_whose_pixels_have_changed_gets_a_new_key(monkeypatch, signed):
    for number in range(8):
        (folder := Path("scans", "ab"[number % 2])).mkdir(parents=True, exist_ok=True)
        samples = np.random.default_rng(number).integers(1000, size=(8, 8))
        write_dicom(folder / f"{number}.dcm", (samples - 500).astype("i2") if signed else samples.astype("u2"))
    study = {"datasets.mine": {"images": "scans"}, "all_way.datasets": ["mine"]}
    key = studies.graph_of(study).store("mine").key
    monkeypatch.setattr(sources, "any_changed", lambda *_: False)
    assert (studies.graph_of(study).store("mine").key != key) == signed


@pytest.mark.parametrize("tag", ["laion2b", "openai"])
def test_only_a_backbone_that_ran_wrongly_gets_a_new_key(monkeypatch, tag):
    study = {"backbones.clip": {"base": f"timm/vit_base_patch32_clip_224.{tag}"}}
    key = studies.graph_of(study).weights("clip").key
    monkeypatch.setattr(sources, "keeps_version_1", lambda _: True)
    assert (studies.graph_of(study).weights("clip").key != key) == (tag == "openai")

"""Check the GPU path against the CPU's, with random weights and no network: `make check-gpu`.

With `--device cpu` it runs the same checks at tiny sizes, which shows that the checks themselves work.
"""

import argparse
import json
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import cache, partial
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch._dynamo
from extracting import (
    AGREEMENT,
    GPU_IMAGES,
    SIDE,
    agree,
    in_memory,
    pixel_values,
    store_of_crops,
    to_parquet,
    usual_loop,
)
from PIL import Image
from torch.utils.data import DataLoader
from transformers import BitImageProcessor, Dinov2Config, Dinov2Model

from aristotelian import AristotelianError, load_backbone
from aristotelian.backbones.backbone import Backbone, embed_pixels
from aristotelian.backbones.catalog import BACKBONES
from aristotelian.backbones.cost import cost_of
from aristotelian.backbones.devices.choice import choose_device
from aristotelian.backbones.devices.hardware import compiling_pays
from aristotelian.backbones.fused.kernels import Convolution
from aristotelian.backbones.fused.vit import Block
from aristotelian.storage import write_text

LAST_START_SECONDS, VIEWS = 360, 8
PHOTO = np.array(Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 40, 3), np.uint8)).resize((430, 430)))


class Sizes(NamedTuple):
    """The `backbones` that are compared, by their image sizes; and the backbone, size and images that are timed."""

    backbones: dict[str, int]
    timed: str
    size: int
    images: int
    workers: int


FAMILIES = ("vgg11", "resnet18", "dinov2-small", "vit-base", "vit-large-augreg")
GPU = Sizes(dict.fromkeys(FAMILIES, 224), "dinov2-large", 224, GPU_IMAGES, workers=8)
CPU = Sizes({"vgg11": 32, "resnet18": 32, "dinov2-small": 28}, "dinov2-small", 28, 16, workers=0)


def every_column(backbone: Backbone) -> dict:
    """Embed one crop in each view. They are resized and turned on the backbone's device."""
    crops = np.stack([PHOTO[40 * view :, 20 * view :][:SIDE, :SIDE] for view in range(VIEWS)])
    columns = list(product(backbone.layers, [*backbone._spec.poolings, "sd"]))
    return embed_pixels(backbone, crops, columns, np.arange(VIEWS))


@cache
def on_cpu(name: str, size: int) -> dict:
    return every_column(load_backbone(name, image_size=size, device="cpu", precision="fp32", weights="random"))


def compare(backbone: Backbone) -> dict:
    """Give the least cosine to the CPU's fp32 features. A map of one position has an `sd` of zero, and no cosine."""
    ours, expected = every_column(backbone), on_cpu(backbone._spec.name, backbone.image_size)
    pairs = [(torch.tensor(ours[column]), torch.tensor(array)) for column, array in expected.items() if array.any()]
    cosine = min(torch.cosine_similarity(*pair, eps=1e-30).min().item() for pair in pairs)
    assert cosine >= AGREEMENT[backbone.precision], f"The least cosine to the CPU's features is {cosine}."
    return {"least_cosine": cosine, "path": path_of(backbone)}


def path_of(backbone: Backbone) -> str:
    """Say whose layers ran: ours, compiled or not, or the library's own, which we fall back on."""
    network = backbone._network
    if not any(isinstance(module, Block | Convolution) for module in network.modules()):
        return "library"
    return "fused, compiled" if getattr(network, "compiled", ()) else "fused"


def features(load: Callable[..., Backbone], precision: str, compiled: bool) -> dict:
    backbone = load(precision=precision)
    if not compiled:
        return compare(backbone)
    torch.compiler.reset()
    torch._dynamo.utils.counters.clear()
    backbone._network.compile_blocks()
    # Generating a CPU's code would take minutes, and the product never does it.
    with torch.compiler.set_stance(force_backend="eager" if backbone.device.type == "cpu" else None):
        outcome = compare(backbone)
    graphs = torch._dynamo.utils.counters["stats"]["unique_graphs"]
    assert graphs and getattr(backbone._network, "compiled", ()), "Nothing was compiled."
    return outcome | {"graphs": graphs}


def out_of_memory(load: Callable[..., Backbone]) -> dict:
    backbone = load(precision="fp32")
    forward = backbone._forward

    def greedy(pixels: torch.Tensor, *arguments: object) -> object:
        if len(pixels) > 2:
            torch.empty(2**50, dtype=torch.uint8, device=backbone.device)
        return forward(pixels, *arguments)

    backbone._forward = greedy
    outcome = compare(backbone)
    assert backbone._batch_size == 2, f"The batch has {backbone._batch_size} images."
    return outcome | {"batch_size": backbone._batch_size}


def extraction(device: str, sizes: Sizes) -> dict:
    """Time our way to Parquet against the library's own model and processor, which have the same weights."""
    spec, square = BACKBONES[sizes.timed], {"height": sizes.size, "width": sizes.size}
    shape = {"num_hidden_layers": spec.depth, "hidden_size": spec.width, "num_attention_heads": spec.width // 64}
    model = Dinov2Model(Dinov2Config(**shape, patch_size=spec.patch)).eval()
    processor = BitImageProcessor(size={"shortest_edge": sizes.size}, crop_size=square)
    for part in (model, processor):
        part.save_pretrained("weights")
    backbone = load_backbone(spec.name, image_size=sizes.size, device=device, weights="weights")
    images, model = store_of_crops(PHOTO, sizes.images), model.to(device)

    def states(pixels: torch.Tensor) -> list[torch.Tensor]:
        output = model(pixels, output_hidden_states=True)
        return [tokens[:, 1:].mean(1) for tokens in (*output.hidden_states[1:], output.last_hidden_state)]

    prepare = partial(pixel_values, processor)
    loader = DataLoader(in_memory(images), 256, num_workers=sizes.workers, collate_fn=prepare, pin_memory=sizes is GPU)
    started = time.perf_counter()
    if compiling_pays(backbone.device, sizes.images * cost_of(spec, sizes.size).flops):
        backbone._network.compile_blocks()
    first_shard = to_parquet(backbone, images, helpers=4)
    middle = time.perf_counter()
    theirs = usual_loop(loader, states, "fp32" if backbone.device.type == "cpu" else "bf16", backbone.device.type)
    ours, peer = middle - started, time.perf_counter() - middle
    agree(first_shard(), theirs, "bf16")
    about = {"backbone": spec.name, "precision": backbone.precision, "path": path_of(backbone), "images": sizes.images}
    return about | {"ours": ours, "peer": peer, "ratio": peer / ours}


def checks(device: str) -> Iterator[tuple[str, Callable[[], dict]]]:
    """The checks that compile come last, because their time is the least certain."""
    sizes = CPU if device == "cpu" else GPU
    loaders = {
        name: partial(load_backbone, name, image_size=size, device=device, weights="random")
        for name, size in sizes.backbones.items()
    }
    pairs = list(product(loaders, ("fp32", "bf16")))
    for name, precision in pairs:
        yield f"{name}, {precision}", partial(features, loaders[name], precision, compiled=False)
    yield "out of memory", partial(out_of_memory, loaders["resnet18"])
    yield "extract_gpu", partial(extraction, device, sizes)
    for name, precision in pairs:
        if BACKBONES[name].patch:
            yield f"{name}, {precision}, compiled", partial(features, loaders[name], precision, compiled=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--output", type=Path, required=True)
    options, started, outcomes = parser.parse_args(), time.perf_counter(), {}
    try:
        device, output = choose_device(options.device), options.output.resolve()
    except AristotelianError as error:
        sys.exit(f"{error} To try the checks without a GPU, run `make check-gpu DEVICE=cpu`.")
    hardware = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    versions = {name: version(name) for name in ("torch", "transformers", "timm")} | {"cuda": torch.version.cuda}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name, check in checks(options.device):
            try:
                assert time.perf_counter() - started < LAST_START_SECONDS, "There was no time left to run it."
                outcomes[name] = {"passed": True} | check()
            except Exception as error:  # One failure must not hide the outcomes of the other checks.
                traceback.print_exc()
                outcomes[name] = {"passed": False, "error": f"{type(error).__name__}: {error}"}
            print(f"{name}: {outcomes[name]}", flush=True)
            about = {"hardware": hardware, **versions, "seconds": time.perf_counter() - started}
            write_text(output, json.dumps(about | {"checks": outcomes}, indent=1) + "\n")
    if failed := [name for name, outcome in outcomes.items() if not outcome["passed"]]:
        sys.exit(f"These checks failed: {'; '.join(failed)}. See {output}.")
    print(f"All {len(outcomes)} checks passed on {hardware}. See {output}.")


if __name__ == "__main__":
    main()

"""The libraries' own models, and the engines that can run them. An engine yields a callable for each setting."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from functools import partial

import numpy as np
import onnxruntime
import timm
import torch
from sklearn.datasets import load_sample_image
from torch import Tensor, nn
from transformers import AutoModel

from aristotelian import load_backbone
from aristotelian.backbones.catalog import BACKBONES
from aristotelian.backbones.cost import cost_of
from aristotelian.backbones.devices.lanes import in_lanes
from aristotelian.backbones.fused.kernels import Dense
from aristotelian.backbones.fused.onnx_export import INPUT, as_graph

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

Work = Callable[[], list[np.ndarray]]
SIZE = 224
TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}


class LibraryModel(nn.Module):
    """A backbone as its library wrote it, which gives the mean of every layer for normalised pixels."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.spec = spec = BACKBONES[name]
        if spec.from_timm:
            self.model = timm.create_model(f"hf-hub:{spec.checkpoint}", pretrained=True)
        else:
            self.model = AutoModel.from_pretrained(spec.checkpoint, revision=spec.revision)
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        model = self.model
        if not self.spec.from_timm:
            output = model(pixels, output_hidden_states=True)
            return tuple(tokens[:, 1:].mean(1) for tokens in (*output.hidden_states[1:], output.last_hidden_state))
        if self.spec.patch:
            last, patches = model.forward_intermediates(pixels, output_fmt="NLC")
            return tuple(tokens.mean(1) for tokens in (*patches, last[:, 1:]))
        maps = model.maxpool(model.act1(model.bn1(model.conv1(pixels))))
        means = [maps.mean((2, 3))]
        for block in (*model.layer1, *model.layer2, *model.layer3, *model.layer4):
            means.append((maps := block(maps)).mean((2, 3)))
        return tuple(means)


def crops(count: int) -> np.ndarray:
    photo, corners = load_sample_image("china.jpg"), np.random.default_rng(0).integers(0, 200, (count, 2))
    return np.stack([photo[y : y + SIZE, 2 * x : 2 * x + SIZE] for y, x in corners])


def ours(name: str, precision: str, pixels: np.ndarray) -> Work:
    backbone = load_backbone(name, device="cpu", precision=precision)
    return lambda: list(backbone.embed(pixels).values())


def engines(name: str, precision: str, pixels: np.ndarray) -> dict[str, Iterator[Work]]:
    """ONNX Runtime has no bf16 on x86."""
    ready = load_backbone(name, device="cpu")._network.normalise(torch.from_numpy(pixels)).contiguous()
    chosen = [openvino, *[onnx_runtime] * (precision == "fp32"), compiled, plain]
    model = LibraryModel(name)
    return {engine.__name__.replace("_", ""): engine(model, precision, ready) for engine in chosen}


def plain(model: nn.Module, precision: str, pixels: Tensor) -> Iterator[Work]:
    model, pixels = _for_torch(model, precision, pixels)
    yield from (partial(_loop, model, pixels.split(size)) for size in (1, 8))


def compiled(model: nn.Module, precision: str, pixels: Tensor) -> Iterator[Work]:
    """Freezing lets torch fold the norms and pack the weights."""
    model, pixels = _for_torch(model, precision, pixels)
    torch._inductor.config.freezing = True
    yield partial(_loop, torch.compile(model, dynamic=False), pixels.split(8))


def onnx_runtime(model: nn.Module, precision: str, pixels: Tensor) -> Iterator[Work]:
    onnxruntime.disable_telemetry_events()
    names = [f"layer{number}" for number in range(len(model(pixels[:1])))]
    graph, cores = as_graph(model, pixels[:2], names).SerializeToString(), torch.get_num_threads()

    def run(session: onnxruntime.InferenceSession, at_once: int, size: int) -> list[np.ndarray]:
        with ThreadPoolExecutor(at_once) as pool:
            return _joined(list(pool.map(lambda some: session.run(None, {INPUT: some.numpy()}), pixels.split(size))))

    for at_once, size in ((cores, 1), (1, 8)):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores // at_once
        yield partial(run, onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"]), at_once, size)


def openvino(model: nn.Module, precision: str, pixels: Tensor) -> Iterator[Work]:
    import openvino as ov

    graph = ov.convert_model(model, example_input=pixels[:1], input=[list(pixels[:1].shape)])

    def run(queue: ov.AsyncInferQueue) -> list[np.ndarray]:
        outputs = {}
        queue.set_callback(lambda done, row: outputs.update({row: [each.data.copy() for each in done.output_tensors]}))
        for row, image in enumerate(pixels.split(1)):
            queue.start_async([image.numpy()], row)
        queue.wait_all()
        return _joined([outputs[row] for row in range(len(pixels))])

    for hint in ("THROUGHPUT", "LATENCY"):
        settings = {"PERFORMANCE_HINT": hint, "INFERENCE_PRECISION_HINT": precision.replace("fp", "f")}
        yield partial(run, ov.AsyncInferQueue(ov.compile_model(graph, "CPU", settings)))


def matrix_products(name: str, precision: str, images: int, side: int) -> tuple[Iterator[Callable], float]:
    """Give the ways to multiply large matrices, one for each core, and their FLOP as a share of the images'."""
    matrix = torch.randint(-64, 64, (side, side)).to(TYPES.get(precision, torch.int8))
    products = [partial(torch._int_mm if precision == "int8" else torch.mm, mat2=matrix)]
    if precision != "int8":
        (packed := Dense(matrix, None)).prepare(torch.device("cpu"), matrix.dtype)
        products.append(lambda inputs: packed(inputs[None]))
    matrices = [matrix] * 4 * torch.get_num_threads()
    share = len(matrices) * 2 * side**3 / (images * cost_of(BACKBONES[name], SIZE).flops)
    return (partial(in_lanes, product, matrices) for product in products), share


def _for_torch(model: nn.Module, precision: str, pixels: Tensor) -> tuple[nn.Module, Tensor]:
    """Weights in bf16 are quicker than autocast, and channels last are quicker than first."""
    layout = {"dtype": TYPES[precision], "memory_format": torch.channels_last}
    return deepcopy(model).to(**layout), pixels.to(**layout)


@torch.no_grad()
def _loop(model: Callable, batches: tuple[Tensor, ...]) -> list[np.ndarray]:
    return _joined([[each.float().numpy() for each in model(batch)] for batch in batches])


def _joined(batches: list[list[np.ndarray]]) -> list[np.ndarray]:
    return [np.concatenate(layer) for layer in zip(*batches, strict=True)]

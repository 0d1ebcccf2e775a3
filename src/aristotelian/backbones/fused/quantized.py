"""A network in ONNX Runtime, with its linear layers in int8. All else stays in float32."""

import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from aristotelian.backbones.fused.kernels import Dense
from aristotelian.backbones.fused.onnx_export import INPUT, as_graph, quiet, require_onnx
from aristotelian.backbones.fused.vit import Linear, TransformerNetwork
from aristotelian.backbones.network import Network, Pooled


class _Centred(nn.Module):
    """A linear layer as two products, of which only the second will be rounded to int8.

    Early features differ little between images, so two errors would swamp them: the CLS token's own, which no pooling
    averages out, and the one that rounded weights give every patch alike. So the CLS token and the patches' mean go
    through the first product, and only the patches' deviations from that mean through the second.
    """

    weight: Tensor
    bias: Tensor

    def __init__(self, linear: Linear) -> None:
        super().__init__()
        self.register_buffer("weight", linear.weight.detach().T.contiguous())
        self.register_buffer("bias", torch.zeros(len(linear.weight)) if linear.bias is None else linear.bias.detach())
        self.gelu = isinstance(linear, Dense) and linear.activation == "gelu"

    def forward(self, tokens: Tensor) -> Tensor:
        # ONNX Runtime picks the two rows several times faster by a product than by a slice and a mean.
        patches = tokens.shape[1] - 1
        picked = torch.tensor([[1] + [0] * patches, [0] + [1 / patches] * patches]) @ tokens
        exact = picked @ self.weight + self.bias
        outputs = torch.cat([exact[:, :1], (tokens[:, 1:] - picked[:, 1:]) @ self.weight + exact[:, 1:]], 1)
        return functional.gelu(outputs) if self.gelu else outputs


def _centre_layers(module: nn.Module) -> None:
    for name, child in module.named_children():
        if isinstance(child, Dense | nn.Linear):
            setattr(module, name, _Centred(child))
        else:
            _centre_layers(child)


class _Trimmed(nn.Module):
    def __init__(self, network: Network, depth: int, sd: Collection[int]) -> None:
        super().__init__()
        self.network, self.depth, self.sd = network, depth, sd

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        layers = enumerate(self.network(pixels, self.depth, self.sd))
        return {f"{position}.{pooling}": tensor for position, pooled in layers for pooling, tensor in pooled.items()}


class Quantized:
    """A network that runs in int8. Its graph is made at the first call, and again if other outputs are asked for."""

    def __init__(self, network: Network) -> None:
        require_onnx("int8")
        if isinstance(network, TransformerNetwork):
            # The patches' projection and the first block stay exact, as their errors would reach every layer.
            for step in list(network.steps)[1:]:
                _centre_layers(step)
        self._network = network
        self._request: tuple[int, list[int]] | None = None

    def __call__(self, pixels: Tensor, depth: int, sd: Collection[int] = ()) -> list[Pooled]:
        if (request := (depth, sorted(sd))) != self._request:
            self._session, self._request = _session(_Trimmed(self._network, *request), pixels[:1]), request
        # Activations are scaled by their range, so an image's features would depend on the others in its batch.
        images = [self._session.run(None, {INPUT: image.numpy()}) for image in pixels.split(1)]
        pooled: list[Pooled] = [{} for _ in range(depth)]
        for output, *arrays in zip(self._session.get_outputs(), *images, strict=True):
            position, pooling = output.name.split(".")
            pooled[int(position)][pooling] = torch.from_numpy(np.concatenate(arrays))
        return pooled


def _exact_products(nodes: Any, centred: bool) -> list[str]:
    """Name the products to keep in float32: all but those of deviations, or else only the patches' projection."""
    products = [node for node in nodes if node.op_type in ("Conv", "MatMul")]
    deviations = {node.output[0] for node in nodes if node.op_type == "Sub"}
    return [products[0].name, *(node.name for node in products if centred and node.input[0] not in deviations)]


def _session(module: _Trimmed, image: Tensor) -> Any:
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    with tempfile.TemporaryDirectory() as folder, quiet(), torch.inference_mode(False):
        image, path = image.clone(), Path(folder, "int8.onnx")
        graph = as_graph(module, image, list(module(image)))
        exact = _exact_products(graph.graph.node, isinstance(module.network, TransformerNetwork))
        # Weights keep to seven bits, because AVX2 saturates on eight and would disagree with other processors.
        quantize_dynamic(graph, path, ["MatMul"], per_channel=True, reduce_range=True, nodes_to_exclude=exact)
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

"""Turn a float32 network into one that runs in int8."""

import threading
from collections.abc import Collection, Iterator
from functools import partial

import torch
from torch import Tensor, nn

from aristotelian.backbones.fused.vit import TransformerNetwork
from aristotelian.backbones.network import Forward, Network, Pooled, joined_batches
from aristotelian.backbones.openvino.engine import Engine
from aristotelian.backbones.openvino.layers import int8_linear
from aristotelian.backbones.openvino.transformer import GraphTransformer

# With fewer tokens, a layer's time goes to reading its weights, and int8 has those to read as well.
_FEWEST_TOKENS = 4


def in_int8(network: Network) -> Forward:
    """Give what takes the place of the network's `forward`. Its graphs are compiled when they are first needed."""
    if isinstance(network, TransformerNetwork) and network.blocks:
        return GraphTransformer(network, int8=True)
    for parent, name, child in list(_safe_to_round(network)):
        setattr(parent, name, _Linear(child))
    return partial(_image_by_image, network)


class _Linear(nn.Linear):
    """A linear layer of a library's own model, for one image. All the rest of that model stays in torch."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer.in_features, layer.out_features, device="meta")
        self.weight, self.bias = layer.weight, layer.bias
        self._engines: dict[torch.Size, Engine] = {}
        self._cores, self._compiling = torch.get_num_threads(), threading.Lock()

    def forward(self, inputs: Tensor) -> Tensor:
        tokens = inputs.reshape(1, -1, self.in_features)
        if tokens.shape[1] < _FEWEST_TOKENS:
            return super().forward(inputs)
        with self._compiling:
            if tokens.shape not in self._engines:
                self._engines[tokens.shape] = Engine(lambda node: [int8_linear(node, self)], tokens.shape, self._cores)
        return self._engines[tokens.shape](tokens)[0].view(*inputs.shape[:-1], -1)


def _safe_to_round(network: Network) -> Iterator[tuple[nn.Module, str, nn.Linear]]:
    """Yield the linear layers to round in a model that we have not measured, each with its parent and its name there.

    The first quarter of its blocks, and the layers that narrow, stay in float32. Their errors spoil the pooling `sd`.
    """
    for parent in network.steps[len(network.steps) // 4 :].modules():
        for name, child in parent.named_children():
            # A subclass may compute something else.
            if type(child) is nn.Linear and child.in_features <= child.out_features:
                yield parent, name, child


def _image_by_image(network: Network, pixels: Tensor, depth: int, sd: Collection[int] = ()) -> list[Pooled]:
    return joined_batches([network(image, depth, sd) for image in pixels.split(1)])

"""Our own transformer, with its blocks in one graph."""

import threading
from collections.abc import Collection, Iterator
from functools import lru_cache

import torch
from openvino import Node
from torch import Tensor

from aristotelian.backbones.cost import exact_blocks
from aristotelian.backbones.fused.vit import Embedding, TransformerNetwork
from aristotelian.backbones.network import Pooled, joined_batches
from aristotelian.backbones.openvino.engine import Engine
from aristotelian.backbones.openvino.layers import block


class GraphTransformer:
    """It does as the network's `forward` does, in int8 or in float32. Each depth is compiled when first asked for."""

    def __init__(self, network: TransformerNetwork, int8: bool) -> None:
        self._network, self._blocks, self._int8 = network, network.blocks, int8
        # In int8, reading the weights takes so much of the time that two images share it.
        self._together = 2 if int8 else 1
        self._embedding = next(module for module in network.modules() if isinstance(module, Embedding))
        if int8:  # No one has prepared the network, and this is its one product that stays in torch.
            self._embedding.projection.prepare(torch.device("cpu"), torch.float32)
        self._cores, self._compiling = torch.get_num_threads(), threading.Lock()
        # Each graph holds a copy of the weights.
        self._engine = lru_cache(maxsize=2)(self._compile)

    def __call__(self, pixels: Tensor, depth: int, sd: Collection[int] = ()) -> list[Pooled]:
        return joined_batches([self._run(some, depth, sd) for some in pixels.split(self._together)])

    def _run(self, pixels: Tensor, depth: int, sd: Collection[int]) -> list[Pooled]:
        network = self._network
        tokens = self._embedding(network.normalise(pixels)).expand(self._together, -1, -1)
        with self._compiling:
            engine = self._engine(min(depth, len(self._blocks)), tokens.shape)
        layers = [each[: len(pixels)] for each in engine(tokens)]
        if depth > len(layers):
            layers.append(network.steps[-1](layers[-1]))
        return [network.pool(each, position in sd) for position, each in enumerate(layers)]

    def _compile(self, depth: int, shape: torch.Size) -> Engine:
        exact = exact_blocks(len(self._blocks), shape[2]) if self._int8 else depth

        def chain(tokens: Node) -> Iterator[Node]:
            for position, layers in enumerate(self._blocks[:depth]):
                yield (tokens := block(tokens, layers, position < exact))

        return Engine(chain, shape, self._cores)

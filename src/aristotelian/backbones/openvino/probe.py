"""Print how many times as fast as another precision int8 is on this processor, from two blocks with random weights."""

import sys
import time

import torch
from torch import nn

from aristotelian.backbones.devices.hardware import computing_in
from aristotelian.backbones.devices.lanes import in_lanes
from aristotelian.backbones.fused.vit import Block, Embedding, TransformerNetwork, scaled
from aristotelian.backbones.network import Forward
from aristotelian.backbones.openvino.int8 import in_int8

_WIDTH, _HEADS, _DEPTH, _PATCH, _SIZE = 768, 12, 2, 16, 224
_ROUNDS = 6
_CPU = torch.device("cpu")


def speedup(precision: str) -> float:
    exact, pairs = _network(), [torch.randint(256, (2, _SIZE, _SIZE, 3), dtype=torch.uint8)] * torch.get_num_threads()
    exact.prepare(_CPU, torch.bfloat16 if precision == "bf16" else torch.float32)
    rounded = in_int8(_network())

    def seconds(forward: Forward, precision: str) -> float:
        def embed(pixels: torch.Tensor) -> object:
            with torch.inference_mode(), computing_in(precision, _CPU):
                return forward(pixels, _DEPTH, ())

        started = time.perf_counter()
        in_lanes(embed, pairs)
        return time.perf_counter() - started

    slow, quick = zip(*[(seconds(exact, precision), seconds(rounded, "int8")) for _ in range(_ROUNDS)], strict=True)
    return min(slow) / min(quick)


def _network() -> TransformerNetwork:
    def block() -> Block:
        shapes = (1, 3), (1, 1), (1, 4), (4, 1)
        split, merge, widen, narrow = (scaled(nn.Linear(_WIDTH * first, _WIDTH * second)) for first, second in shapes)
        return Block(_HEADS, [nn.LayerNorm(_WIDTH), nn.LayerNorm(_WIDTH)], split, merge, widen, narrow)

    positions = torch.zeros(1, (_SIZE // _PATCH) ** 2 + 1, _WIDTH)
    embedding = Embedding(nn.Conv2d(3, _WIDTH, _PATCH, _PATCH), positions, positions[:, :1])
    first, *rest = (block() for _ in range(_DEPTH))
    return TransformerNetwork([nn.Sequential(embedding, first), *rest], [0.5] * 3, [0.5] * 3)


if __name__ == "__main__":
    print(speedup(sys.argv[1]))

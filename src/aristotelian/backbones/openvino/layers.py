"""Our layers as OpenVINO's operations, on tokens of a fixed shape (B, T, Z).

No scale is calibrated. Each comes from one token or one row of weights, so an image's features depend on no other.
"""

from functools import cache
from math import gcd

import numpy as np
import torch
from openvino import Node
from openvino import opset13 as op
from scipy.linalg import hadamard
from torch import Tensor, nn

from aristotelian.backbones.fused.kernels import Dense
from aristotelian.backbones.fused.vit import Block, Linear
from aristotelian.backbones.openvino.engine import Engine

_LARGEST = 127
_ROTATED_TOGETHER = 32
_TINY = 1e-20


def block(tokens: Node, layers: Block, exact: bool) -> Node:
    """Do as `Block.forward` does. The norms, the attention and the residual stream stay in float32."""
    linear = _exact_linear if exact else int8_linear
    widen, narrow = (each for each in layers.mlp if isinstance(each, Dense))
    tokens = tokens + linear(_attend(linear(_norm(tokens, layers.norm1), layers.split), layers.heads), layers.merge)
    return tokens + linear(op.gelu(linear(_norm(tokens, layers.norm2), widen), "erf"), narrow)


def int8_linear(tokens: Node, layer: Linear) -> Node:
    """Apply a linear layer, with the first token and the tokens' mean in float32, and only the deviations in int8.

    Early features differ little between images, so two errors would swamp them: the CLS token's own, which no pooling
    averages out, and the one that rounded weights give every patch alike.
    """
    mean = op.reduce_mean(tokens, [1], keep_dims=True)
    exact = _exact_linear(op.concat([op.slice(tokens, [0], [1], [1], [1]), mean], 1), layer)
    of_first, of_mean = op.split(exact, 1, 2).outputs()

    # A few channels are far larger than the rest. Rotating inputs and weights alike spreads them out, and leaves the
    # product as it is (Ashkboos et al., "QuaRot", 2024).
    side = gcd(tokens.shape[2], _ROTATED_TOGETHER)
    rotation = hadamard(side, np.float32) / side**0.5
    weight = (layer.weight.detach().numpy().reshape(-1, side) @ rotation).reshape(layer.weight.shape)
    rounded, scales = _int8_product(_rotated(tokens, rotation) - _rotated(mean, rotation), weight, _largest_weight())

    # OpenVINO fuses these masks with what follows, where a concatenation would copy every token.
    first = np.eye(tokens.shape[1], 1, dtype=np.float32)[None]
    offsets = op.add(of_mean, op.subtract(of_first, of_mean) * _constant(first))
    return rounded * (scales * _constant(1 - first)) + offsets


def _exact_linear(tokens: Node, layer: Linear) -> Node:
    # torch may have packed the weights for oneDNN, even as those of a convolution.
    product = _product(tokens, _constant(layer.weight.to_dense().flatten(1)))
    return product if layer.bias is None else product + _constant(layer.bias[None, None])


def _int8_product(tokens: Node, weight: np.ndarray, largest: int) -> tuple[Node, Node]:
    """Multiply rounded tokens by rounded weights. Also give each token's scale, which the product still lacks."""
    scales = op.reduce_max(op.absolute(tokens), [2], keep_dims=True) * _constant(1 / _LARGEST) + _constant(_TINY)
    low, high = _constant(-_LARGEST - 1), _constant(_LARGEST)
    steps = np.maximum(np.abs(weight).max(1, keepdims=True) / largest, _TINY)
    whole = op.constant(np.rint(weight / steps).astype(np.int8)[..., None, None])
    kernel = op.convert(whole, np.float32) * _constant(steps[..., None, None])
    # OpenVINO knows this pattern, and computes it in integers. Its 1 by 1 convolution is quicker than its matrix
    # product: by a fifth with VNNI, and more than twice without.
    inputs = op.fake_quantize(tokens / scales, low, high, low, high, levels=256)
    maps = op.convolution(op.transpose(op.unsqueeze(inputs, 0), [0, 3, 1, 2]), kernel, [1, 1], [0, 0], [0, 0], [1, 1])
    return op.squeeze(op.transpose(maps, [0, 2, 3, 1]), 0), scales


@cache
def _largest_weight() -> int:
    """Give the largest weight that this processor multiplies rightly. Without VNNI, its sums of two can overflow."""
    ones = np.ones((64, 64), np.float32)
    engine = Engine(lambda tokens: [op.multiply(*_int8_product(tokens, ones, _LARGEST))], (1, *ones.shape), cores=1)
    return _LARGEST if np.allclose(engine(torch.from_numpy(ones[None]))[0].numpy(), len(ones), rtol=1e-4) else 64


def _rotated(tokens: Node, rotation: np.ndarray) -> Node:
    groups = op.reshape(tokens, [-1, len(rotation)], special_zero=False)
    return op.reshape(_product(groups, _constant(rotation.T)), list(tokens.shape), special_zero=False)


def _norm(tokens: Node, norm: nn.Module) -> Node:
    assert isinstance(norm, nn.LayerNorm)
    return op.mvn(tokens, [2], True, norm.eps, "inside_sqrt") * _constant(norm.weight) + _constant(norm.bias)


def _attend(projected: Node, heads: int) -> Node:
    queries, keys, values = (
        op.transpose(op.reshape(part, [0, 0, heads, -1], special_zero=True), [0, 2, 1, 3])
        for part in op.split(projected, 2, 3).outputs()
    )
    mixed = op.matmul(op.softmax(_product(queries, keys), 3), values, transpose_a=False, transpose_b=False)
    return op.reshape(op.transpose(mixed, [0, 2, 1, 3]), [0, 0, -1], special_zero=True)


def _product(inputs: Node, weight: Node) -> Node:
    return op.matmul(inputs, weight, transpose_a=False, transpose_b=True)


def _constant(value: Tensor | np.ndarray | float) -> Node:
    array = np.asarray(value.detach() if isinstance(value, Tensor) else value, np.float32, order="C")
    return op.constant(array, shared_memory=array.ndim > 0)

"""The layers that hold a network's arithmetic, each fused with the element-wise steps that follow it.

They start as plain float32 torch, which any device runs and ONNX can hold. `prepare` sets their precision, and on an
x86 processor hands them to oneDNN with their weights packed once. torch's own route packs at every call, and in
float32 goes through MKL, which makes poor use of AVX-512 on AMD's processors. The oneDNN operations are private to
torch, so they are tried once before use, and the layers stay plain if they fail.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from aristotelian.backbones.notices import warn_plain_path
from aristotelian.errors import first_line

_ONEDNN = torch.ops.mkldnn
# With AVX2 alone, oneDNN's 1 by 1 convolution falls to a third of its speed on inputs wider than this.
_WIDEST_CONVOLUTION = 3072


class Kernel(nn.Module):
    weight: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.register_buffer("weight", weight.detach())
        self.register_buffer("bias", torch.zeros(len(weight)) if bias is None else bias.detach())
        self.onednn, self.dtype = False, torch.float32

    def prepare(self, device: torch.device, dtype: torch.dtype) -> None:
        self.to(device, dtype)
        self.dtype = dtype
        self.onednn = (
            device.type == "cpu"
            and torch.backends.mkldnn.is_available()
            and bool(torch.backends.mkldnn.enabled)
            and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
            and onednn_works()
        )
        if self.onednn and not _ONEDNN._is_mkldnn_bf16_supported():
            # bf16 hardware sums in float32. Float32 on rounded values gives the same, far faster than emulated bf16.
            self.float()

    def rounded(self, inputs: Tensor) -> Tensor:
        return inputs.to(self.dtype).to(self.bias.dtype)

    def pack(self, reorder: Callable[..., Tensor], *arguments: object) -> None:
        """Put the weights in oneDNN's layout, unless they are. Two lanes that do so at once get the same."""
        if not (weight := self.weight).is_mkldnn:
            self.weight = reorder(weight, *arguments)


class Dense(Kernel):
    """A linear layer, and a GELU if asked for."""

    def __init__(self, weight: Tensor, bias: Tensor | None, gelu: bool = False) -> None:
        super().__init__(weight, bias)
        self.activation = "gelu" if gelu else "none"

    def forward(self, inputs: Tensor) -> Tensor:
        """Map (B, T, in) to (B, T, out)."""
        inputs = self.rounded(inputs)
        avx2 = self.onednn and torch.backends.cpu.get_cpu_capability() == "AVX2"
        if not self.onednn or (avx2 and inputs.shape[-1] > _WIDEST_CONVOLUTION):
            outputs = functional.linear(inputs, self.weight, self.bias)
            return (functional.gelu(outputs) if self.activation == "gelu" else outputs).to(self.dtype)
        if avx2:
            return self._as_convolution(inputs).to(self.dtype)
        self.pack(_ONEDNN._reorder_linear_weight, inputs.shape[:-1].numel())
        return _ONEDNN._linear_pointwise(inputs, self.weight, self.bias, self.activation, [], "none").to(self.dtype)

    def _as_convolution(self, inputs: Tensor) -> Tensor:
        """Run the layer as oneDNN's 1 by 1 convolution, which with AVX2 alone is a fifth faster."""
        maps, geometry = inputs.contiguous().unsqueeze(2).permute(0, 3, 1, 2), ((0, 0), (1, 1), (1, 1), 1)
        self.pack(lambda weight: _ONEDNN._reorder_convolution_weight(weight[..., None, None], *geometry, maps.shape))
        outputs = _ONEDNN._convolution_pointwise(maps, self.weight, self.bias, *geometry, self.activation, [], "none")
        return outputs.permute(0, 2, 3, 1).squeeze(2)


class Convolution(Kernel):
    """A convolution with its batch norm folded in, then a shortcut if one is given, and a ReLU if asked for."""

    def __init__(self, convolution: nn.Conv2d, norm: nn.BatchNorm2d | None = None, relu: bool = True) -> None:
        folded = fuse_conv_bn_eval(convolution.eval(), norm.eval()) if norm else convolution
        super().__init__(folded.weight.contiguous(memory_format=torch.channels_last), folded.bias)
        self.geometry = (folded.padding, folded.stride, folded.dilation, folded.groups)
        self.relu = relu

    def forward(self, inputs: Tensor, shortcut: Tensor | None = None) -> Tensor:
        inputs = self.rounded(inputs)
        if not self.onednn:
            padding, stride, dilation, groups = self.geometry
            outputs = functional.conv2d(inputs, self.weight, self.bias, stride, padding, dilation, groups)
            outputs = outputs if shortcut is None else outputs.add_(shortcut)
            return outputs.relu_() if self.relu else outputs
        self.pack(_ONEDNN._reorder_convolution_weight, *self.geometry, inputs.shape)
        arguments, activation = (self.weight, self.bias, *self.geometry), "relu" if self.relu else "none"
        if shortcut is None:
            return _ONEDNN._convolution_pointwise(inputs, *arguments, activation, [], None).to(self.dtype)
        fused: tuple[object, ...] = ("add", None, activation, [], None)
        return _ONEDNN._convolution_pointwise.binary(inputs, self.rounded(shortcut), *arguments, *fused).to(self.dtype)


@cache
@torch.no_grad()
def onednn_works() -> bool:
    """Say whether each private operation that we call exists, and agrees with plain torch on a small example."""
    maps = torch.arange(128.0).sin().view(1, 4, 4, 8).permute(0, 3, 1, 2)
    layer = nn.Conv2d(8, 8, 1, bias=False, device="meta")
    layer.weight = nn.Parameter(torch.arange(64.0).cos().view(8, 8, 1, 1))
    examples: list[tuple[Kernel, tuple[Tensor, ...]]] = [
        (Dense(layer.weight.flatten(1), None, gelu=True), (maps.flatten(2).mT,)),
        (Convolution(layer), (maps,)),
        (Convolution(layer), (maps, maps)),
        (Convolution(layer), (maps[..., :1, :1],) * 2),
    ]
    try:
        _ONEDNN._is_mkldnn_bf16_supported()
        for plain, inputs in examples:
            fused = deepcopy(plain)
            fused.onednn = True
            # The tolerance allows for a caller who has let torch round float32 to bf16.
            if not torch.allclose(fused(*inputs), plain(*inputs), atol=0.05):
                raise ValueError("oneDNN gives other results")
    except (AttributeError, RuntimeError, TypeError, ValueError) as error:
        warn_plain_path("torch", first_line(error))
        return False
    return True


def attend(projected: Tensor, heads: int) -> Tensor:
    """Apply self-attention to (B, T, 3 Z) scaled queries, keys and values. Returns (B, T, Z)."""
    queries, keys, values = projected.unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4).unbind()
    if projected.is_cpu and projected.dtype == torch.bfloat16 and projected.shape[1] <= 1024:
        # Twice as fast there as torch's fused kernel, while the scores are small enough to hold.
        mixed = (queries @ keys.mT).softmax(-1) @ values
    else:
        mixed = functional.scaled_dot_product_attention(queries, keys, values, scale=1.0)
    return mixed.transpose(1, 2).flatten(2)

"""The layers that hold a network's arithmetic, each fused with the element-wise steps that follow it.

They start as plain float32 torch, which any device runs and ONNX can hold. `tune` narrows them, and on an x86
processor hands them to oneDNN with their weights packed once. torch's own route packs at every call, and in
float32 goes through MKL, which is slower on AMD's processors.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

_ONEDNN = torch.ops.mkldnn


class Kernel(nn.Module):
    weight: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.register_buffer("weight", weight.detach())
        self.register_buffer("bias", torch.zeros(len(weight)) if bias is None else bias.detach())
        self.onednn = False

    def tune(self, device: torch.device, dtype: torch.dtype) -> None:
        self.to(device, dtype)
        self.onednn = (
            device.type == "cpu"
            and torch.backends.mkldnn.is_available()
            and bool(torch.backends.mkldnn.enabled)
            and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
            and (dtype == torch.float32 or _ONEDNN._is_mkldnn_bf16_supported())
        )


class Dense(Kernel):
    """A linear layer, and a GELU if asked for."""

    def __init__(self, weight: Tensor, bias: Tensor | None, gelu: bool = False) -> None:
        super().__init__(weight, bias)
        self.gelu = gelu

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.bias.dtype)
        if not self.onednn:
            outputs = functional.linear(inputs, self.weight, self.bias)
            return functional.gelu(outputs) if self.gelu else outputs
        if not self.weight.is_mkldnn:
            self.weight = _ONEDNN._reorder_linear_weight(self.weight, inputs.shape[:-1].numel())
        return _ONEDNN._linear_pointwise(inputs, self.weight, self.bias, "gelu" if self.gelu else "none", [], "none")


class Convolution(Kernel):
    """A convolution with its batch norm folded in, then a shortcut if one is given, and a ReLU if asked for."""

    def __init__(self, convolution: nn.Conv2d, norm: nn.BatchNorm2d | None = None, relu: bool = True) -> None:
        folded = fuse_conv_bn_eval(convolution.eval(), norm.eval()) if norm else convolution
        super().__init__(folded.weight.contiguous(memory_format=torch.channels_last), folded.bias)
        self.geometry = (folded.padding, folded.stride, folded.dilation, folded.groups)
        self.relu = relu

    def forward(self, inputs: Tensor, shortcut: Tensor | None = None) -> Tensor:
        inputs = inputs.to(self.bias.dtype)
        if not self.onednn:
            padding, stride, dilation, groups = self.geometry
            outputs = functional.conv2d(inputs, self.weight, self.bias, stride, padding, dilation, groups)
            outputs = outputs if shortcut is None else outputs.add_(shortcut)
            return outputs.relu_() if self.relu else outputs
        if not self.weight.is_mkldnn:
            self.weight = _ONEDNN._reorder_convolution_weight(self.weight, *self.geometry, inputs.shape)
        arguments, activation = (self.weight, self.bias, *self.geometry), "relu" if self.relu else "none"
        if shortcut is None:
            return _ONEDNN._convolution_pointwise(inputs, *arguments, activation, [], None)
        return _ONEDNN._convolution_pointwise.binary(inputs, shortcut, *arguments, "add", None, activation, [], None)


def attend(projected: Tensor, heads: int) -> Tensor:
    """Self-attention: (B, T, 3 Z) queries, keys and values, the queries already scaled, to (B, T, Z)."""
    queries, keys, values = projected.unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4).unbind()
    if projected.is_cpu and projected.dtype == torch.bfloat16 and projected.shape[1] <= 1024:
        # Twice as fast there as torch's fused kernel, while the scores are small enough to hold.
        mixed = (queries @ keys.mT).softmax(-1) @ values
    else:
        mixed = functional.scaled_dot_product_attention(queries, keys, values, scale=1.0)
    return mixed.transpose(1, 2).flatten(2)

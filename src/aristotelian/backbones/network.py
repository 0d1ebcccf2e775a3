"""What every family of backbones provides."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from aristotelian.backbones.kernels import Kernel


class Network(nn.Module):
    """A chain of steps, each of which ends at one of the backbone's layers."""

    mean: Tensor
    std: Tensor

    def __init__(self, steps: Sequence[nn.Module], mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.steps = nn.ModuleList(steps)
        self.register_buffer("mean", torch.tensor(mean).view(-1, 1, 1))
        self.register_buffer("std", torch.tensor(std).view(-1, 1, 1))

    def tune(self, device: torch.device, dtype: torch.dtype) -> None:
        """Only the kernels take `dtype`. Norms, pooling and a transformer's residual stream stay in float32."""
        for module in self.modules():
            if isinstance(module, Kernel):
                module.tune(device, dtype)
        self.to(device)

    def pool(self, activations: Tensor) -> dict[str, Tensor]:
        """A layer's output as one float32 (B, Z) tensor for each pooling (Equation 1)."""
        raise NotImplementedError

    def forward(self, pixels: Tensor) -> Iterator[dict[str, Tensor]]:
        """From uint8 (B, H, W, 3), each layer's pooled features. Layers that are not asked for never run."""
        activations = (pixels.permute(0, 3, 1, 2).float() / 255 - self.mean) / self.std
        for step in self.steps:
            activations = step(activations)
            yield self.pool(activations)

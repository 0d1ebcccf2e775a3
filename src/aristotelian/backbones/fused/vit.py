"""The vision transformer that our kernels run, whichever library its weights come from."""

from collections.abc import Collection, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from aristotelian.backbones.devices.choice import is_out_of_memory
from aristotelian.backbones.fused.kernels import Dense, attend
from aristotelian.backbones.network import Network, Pooled, moments
from aristotelian.backbones.notices import warn_once
from aristotelian.errors import first_line

Linear = nn.Linear | Dense

# What reading a library's modules raises once their attributes, arguments or shapes have changed.
LIBRARY_CHANGES = (AttributeError, TypeError, IndexError, ValueError, RuntimeError)


class TransformerNetwork(Network):
    compiled: Sequence["Block"] = ()

    @property
    def blocks(self) -> list["Block"]:
        """Our own blocks. There are none if the library's run in their place."""
        return [module for module in self.modules() if isinstance(module, Block)]

    def pool(self, activations: Tensor, sd: bool = False) -> Pooled:
        # A copy, or the slice would keep every token of every layer alive.
        return moments(activations[:, 1:], (1,), sd) | {"cls": activations[:, 0].clone()}

    def compile_blocks(self) -> None:
        self.compiled = self.blocks
        for block in self.compiled:
            block.forward = torch.compile(block.forward)  # type: ignore[method-assign]

    def forward(self, pixels: Tensor, depth: int, sd: Collection[int] = ()) -> list[Pooled]:
        try:
            return super().forward(pixels, depth, sd)
        except Exception as error:  # Compiling can fail in many ways, as it does without Python's headers.
            if not self.compiled or is_out_of_memory(error):
                raise
            warn_once(f"torch could not compile the blocks ({first_line(error)}). Running them as they are.")
        for block in self.compiled:
            del block.forward
        self.compiled = ()
        return super().forward(pixels, depth, sd)


class Embedding(nn.Module):
    """The layer that turns patches into tokens. `positions`, (1, T, Z), are already resampled to the image size."""

    offsets: Tensor

    def __init__(self, projection: nn.Conv2d, positions: Tensor, cls_token: Tensor) -> None:
        super().__init__()
        self.patch = projection.stride[0]
        self.projection = Dense(projection.weight.permute(0, 2, 3, 1).flatten(1), projection.bias)
        offsets = positions.detach().clone()
        offsets[:, :1] += cls_token.detach()
        self.register_buffer("offsets", offsets)

    def forward(self, pixels: Tensor) -> Tensor:
        grid = pixels.permute(0, 2, 3, 1).unflatten(2, (-1, self.patch)).unflatten(1, (-1, self.patch))
        patches = self.projection(grid.transpose(2, 3).flatten(3).flatten(1, 2))
        return functional.pad(patches, (0, 0, 1, 0)) + self.offsets


class Block(nn.Module):
    """A pre-norm block. `split` gives queries, keys and values in one product, with the queries already scaled."""

    def __init__(
        self, heads: int, norms: Sequence[nn.Module], split: Dense, merge: Dense, widen: Linear, narrow: Dense
    ) -> None:
        super().__init__()
        self.heads = heads
        self.norm1, self.norm2 = norms
        self.split, self.merge = split, merge
        self.mlp = nn.Sequential(Dense(widen.weight, widen.bias, gelu=True), narrow)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.merge(attend(self.split(self.norm1(tokens)), self.heads))
        return tokens.add_(self.mlp(self.norm2(tokens)))


def check_fused(fused: Block, original: nn.Module) -> None:
    """Raise `ValueError` if the blocks differ, as they would if a renamed scale had been left out."""
    width = fused.merge.weight.shape[0]
    tokens = torch.arange(3.0 * width).sin().view(1, 3, width)
    ours, theirs = fused(tokens), original.eval()(tokens)
    if (ours - theirs).abs().max() > 1e-3 * theirs.abs().max():
        raise ValueError("its blocks compute something else than ours")


def joined_projections(query: Linear, key: Linear, value: Linear, scale: float) -> Dense:
    """Join three layers into one that gives the queries, multiplied by `scale`, the keys and the values."""
    parts = [scaled(query, scale), scaled(key), scaled(value)]
    return Dense(torch.cat([part.weight for part in parts]), torch.cat([part.bias for part in parts]))


def scaled(linear: Linear, scale: Tensor | float = 1.0) -> Dense:
    """Fold `scale`, one number or one for each output, into a linear layer's weights."""
    scale = torch.as_tensor(scale)
    return Dense(linear.weight * scale.unsqueeze(-1), None if linear.bias is None else linear.bias * scale)

import pytest
import torch
from torch.nn import functional

from aristotelian.backbones.fused.kernels import Dense


@pytest.mark.parametrize("width", [64, 4096])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.05)])
def test_a_linear_layer_of_any_width_gives_torchs_result_in_its_precision(width, dtype, tolerance):
    random = torch.Generator().manual_seed(0)
    inputs, weight, bias = (torch.randn(shape, generator=random) for shape in ((2, 5, width), (16, width), (16,)))
    layer = Dense(weight / width**0.5, bias, gelu=True)
    layer.prepare(torch.device("cpu"), dtype)
    with torch.inference_mode():
        outputs = layer(inputs)
    assert outputs.dtype == dtype
    expected = functional.gelu(functional.linear(inputs, weight / width**0.5, bias))
    assert torch.allclose(outputs.float(), expected, atol=tolerance)

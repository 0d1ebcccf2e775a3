"""A graph that OpenVINO has compiled for this processor."""

from collections.abc import Callable, Iterable, Sequence
from queue import Empty, SimpleQueue

import numpy as np
import openvino
import torch
from openvino import InferRequest, Node, opset13
from torch import Tensor

from aristotelian.backbones.devices.lanes import count_lanes


class Engine:
    """The graph that `build` makes of float32 tokens of one `shape`. Several lanes may run it at once."""

    def __init__(self, build: Callable[[Node], Iterable[Node]], shape: Sequence[int], cores: int) -> None:
        tokens = opset13.parameter(list(shape), np.float32)
        settings = {
            "NUM_STREAMS": count_lanes(cores),
            "INFERENCE_NUM_THREADS": cores,
            # OpenVINO would otherwise take bf16 where it is native, and pin every job to the same cores.
            "INFERENCE_PRECISION_HINT": "f32",
            "ENABLE_CPU_PINNING": False,
        }
        self._compiled = openvino.compile_model(openvino.Model(list(build(tokens)), [tokens]), "CPU", settings)
        self._idle: SimpleQueue[InferRequest] = SimpleQueue()

    def __call__(self, tokens: Tensor) -> list[Tensor]:
        try:
            request = self._idle.get_nowait()
        except Empty:
            request = self._compiled.create_infer_request()
        request.start_async([tokens.contiguous().numpy()], share_inputs=True)
        request.wait()
        outputs = [torch.tensor(each.data) for each in request.output_tensors]
        self._idle.put(request)
        return outputs

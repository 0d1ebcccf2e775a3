"""Time this machine's matrix products. It runs in its own process, so that the GPU's memory is freed afterwards."""

import json
import logging
import sys
import time
from logging.handlers import BufferingHandler

import torch

from aristotelian.backbones.devices.choice import choose_device
from aristotelian.backbones.devices.hardware import describe_machine, precision_for_jobs
from aristotelian.backbones.fused.kernels import Dense
from aristotelian.errors import AristotelianError

_SECONDS = 0.3


def probe(requested_device: str, requested_precision: str) -> dict[str, str | float]:
    device = choose_device(requested_device, requested_precision)
    precision = precision_for_jobs(requested_precision, requested_device, device)
    side = 1024 if device.type == "cpu" else 8192
    matrix = torch.rand(side, side, device=device, dtype=torch.bfloat16 if precision == "bf16" else torch.float32)
    product = Dense(matrix, None)
    product.prepare(device, matrix.dtype)
    times: list[float] = []
    while len(times) < 3 or sum(times[1:]) < _SECONDS:
        started = time.perf_counter()
        product(matrix[None])[0, 0, 0].item()
        times.append(time.perf_counter() - started)
    hardware = describe_machine(device)["hardware"]
    return {"device": device.type, "hardware": hardware, "precision": precision, "flops": 2 * side**3 / min(times)}


def report(device: str, precision: str) -> dict[str, object]:
    """Give the probe's result with its warnings as `notes`, or else its `error`."""
    notices = BufferingHandler(capacity=100)
    logging.getLogger("aristotelian").addHandler(notices)
    try:
        return {**probe(device, precision), "notes": [record.getMessage() for record in notices.buffer]}
    except AristotelianError as error:
        return {"error": str(error)}
    except RuntimeError as error:
        return {"error": f"torch failed on the device {device!r}: {str(error).strip()}"}
    finally:
        logging.getLogger("aristotelian").removeHandler(notices)


if __name__ == "__main__":
    print(json.dumps(report(*sys.argv[1:])))

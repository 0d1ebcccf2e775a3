"""Build a backbone's network, and tell bad weights from a library that cannot build it."""

import threading
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import safetensors
import torch

from aristotelian.backbones.catalog import HUB, BackboneSpec, HubSpec, network_module
from aristotelian.backbones.devices.choice import is_out_of_memory
from aristotelian.backbones.fused.kernels import Kernel
from aristotelian.backbones.hub.layouts import read_config, unsupported
from aristotelian.backbones.hub.tensors import Mismatch
from aristotelian.backbones.network import Network
from aristotelian.backbones.weights import Checkpoint
from aristotelian.errors import AristotelianError, first_line

# Building seeds torch's global generator, and transformers changes global settings while it loads.
_BUILDING = threading.Lock()


def build_network(spec: BackboneSpec, checkpoint: Checkpoint, image_size: int) -> Network:
    """Build the network in plain float32 on the CPU. `Network.prepare` moves it to a device and a precision."""
    hooked = isinstance(spec, HubSpec)
    revision = checkpoint.revision if str(checkpoint.tensors).endswith(".safetensors") else None
    try:
        # Random weights must be the same in every job, and must not disturb the caller's generator.
        with _BUILDING, torch.random.fork_rng(devices=[]), torch.no_grad():
            # Each library takes seconds to import, so only the one in use is.
            family = import_module(network_module(spec, revision))
            torch.default_generator.manual_seed(0)
            network = family.build(spec, checkpoint.tensors, image_size)
        if not hooked and network.depth != len(spec.layers):
            raise ValueError(f"they have {network.depth} layers, not {len(spec.layers)}")
    except AristotelianError:
        raise
    except Exception as error:  # Each library and file format has errors of its own.
        raise _diagnose(spec, checkpoint.tensors, error) from error
    kernels = [module for module in network.modules() if isinstance(module, Kernel)]
    # A fused ReLU turns NaN into zero, so the features would not show it.
    if checkpoint.tensors and not all((each.weight.sum() + each.bias.sum()).isfinite() for each in kernels):
        raise _bad_weights(spec, checkpoint.tensors, "some are NaN or infinite")
    return network.eval().requires_grad_(False)


def _diagnose(spec: BackboneSpec, tensors: Path | None, error: Exception) -> AristotelianError:
    if is_out_of_memory(error):
        return AristotelianError(
            f"There is too little free memory to load {spec.name}. Free some, or choose a smaller backbone."
        )
    if tensors and (damage := _damage(tensors)):
        return _bad_weights(spec, tensors, damage)
    if isinstance(error, Mismatch) and spec.weights == HUB:
        return unsupported(spec, str(error))
    # These types report tensors or settings that do not fit the architecture, as another model's files would not.
    if tensors and spec.weights != HUB and isinstance(error, ValueError | RuntimeError | KeyError):
        return _bad_weights(spec, tensors, _summary(error))
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "timm", "transformers"))
    intact = " Its files are intact, so there is no need to download them again." if tensors else ""
    return AristotelianError(
        f"Could not build {spec.name} with {libraries} ({type(error).__name__}: {_summary(error)}).{intact} "
        "Upgrade aristotelian-manifolds, or install the versions of these libraries that its uv.lock lists."
    )


def _summary(error: Exception) -> str:
    """Quote the line of an error that says why. For a state dict that did not load, it is torch's second."""
    lines = str(error).splitlines()
    return lines[1].strip()[:200] if len(lines) > 1 and "loading state_dict" in lines[0] else first_line(error)


def _damage(tensors: Path) -> str | None:
    """Say why the checkpoint's files cannot be read, or give None. It involves none of the model's code."""
    for config in tensors.parent.glob("config.json"):
        read_config(config)
    try:
        if tensors.suffix == ".safetensors":
            with safetensors.safe_open(tensors, "pt"):
                return None
        torch.load(tensors, map_location="meta", weights_only=True)
    except Exception as error:  # A damaged pickle can raise nearly any type.
        # torch's own message would advise loading the pickle unsafely.
        return first_line(error) if tensors.suffix == ".safetensors" else f"{tensors.name} is not a file of tensors"
    return None


def _bad_weights(spec: BackboneSpec, tensors: Path, reason: str) -> AristotelianError:
    folder = tensors.parent
    # The Hub's cache keeps a repository as <repository>/snapshots/<commit>.
    cure = (
        f"Delete {folder.parent.parent} and run again."
        if spec.weights == HUB
        else f"Replace them with the files of https://huggingface.co/{spec.checkpoint}."
    )
    return AristotelianError(f"The weights of {spec.name} in {folder} will not load ({reason}). {cure}")

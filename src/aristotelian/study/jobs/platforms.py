"""Refuse a platform that cannot install or run the workflow.

`make install` runs this file before anything is installed, so it needs only the standard library of Python 3.6.
"""

import platform
import sys

WINDOWS = "Studies do not run on native Windows. Install WSL 2 (`wsl --install`), and work in its Linux shell."


def obstacle_to_installing() -> str:
    """Say why the locked version of torch cannot be installed here. The text is empty if it can."""
    system, machine = platform.system(), platform.machine()
    if system == "Windows" or system.startswith(("CYGWIN", "MINGW", "MSYS")):
        return WINDOWS
    if (system, machine) == ("Darwin", "x86_64"):
        return "torch has no build for Intel Macs. On Apple silicon, run make with PYTHON=/path/to/an/arm64/python3."
    if (system, machine) not in (("Darwin", "arm64"), ("Linux", "x86_64"), ("Linux", "aarch64")):
        return f"torch has no build for {system} on {machine}. Use Linux on x86-64 or ARM64, or Apple silicon."
    if system == "Darwin" and _release(platform.mac_ver()[0]) < (14,):
        return f"torch needs macOS 14 or later, and this is {platform.mac_ver()[0]}. Update macOS."
    library, version = platform.libc_ver()
    if not (3, 11) <= _release(platform.python_version()) <= (3, 14):
        return f"Python 3.11 to 3.14 is needed, not {platform.python_version()}. Run make with PYTHON=/path/to/one."
    if system == "Linux" and (library != "glibc" or _release(version) < (2, 28)):
        return "torch needs glibc 2.28 or later, as in Debian 10, Ubuntu 20.04 or RHEL 8. Use a container that has it."
    return ""


def _release(version: str) -> tuple:
    return tuple(int(number) for number in version.split(".")[:2])


if __name__ == "__main__":
    obstacle = obstacle_to_installing()
    sys.exit(f"Stopped: {obstacle}" if obstacle else 0)

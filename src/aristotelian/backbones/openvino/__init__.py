"""Transformers in OpenVINO, which runs int8, and float32 where it is quicker than torch."""

import os

# OpenVINO reports to its makers as it is imported, unless this is set.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

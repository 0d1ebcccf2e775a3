"""The blocks that give a benchmark's table as it was measured."""

from functools import partial

import pandas as pd
from blocks.tables import measured, table


def as_measured(name: str, without: tuple[str, ...] = ()) -> str:
    return _with_hardware(measured(name, dtype=str, keep_default_na=False).drop(columns=list(without)))


def _with_hardware(frame: pd.DataFrame) -> str:
    """Format a benchmark's table. If all rows share their hardware, or all but its instructions, name that once."""
    machines, instructions = (each for _, each in frame["hardware"].str.extract(r"(.*?)(?:, (\w+)\))?$").items())
    shared = ""
    if frame["hardware"].nunique() == 1:
        shared = f"\n\nMeasured on {frame.pop('hardware')[0]}."
    elif machines.nunique() == 1:
        frame["hardware"], shared = instructions, f"\n\nMeasured on {machines[0]})."
    return table([name.replace("_mb", " MB").replace("_", " ") for name in frame], frame.to_numpy().tolist()) + shared


speed = partial(as_measured, "speed", without=("backbone", "our_precision", "peer_precision", "peak_mb"))
precision = partial(as_measured, "precision", without=("fp32_accuracy", "accuracy"))
fit_costs = partial(as_measured, "fit_costs", without=("predict_peak_mb", "add_peak_mb"))


def engines() -> str:
    """Give a row for each backbone in fp32 or bf16, with the ratios of int8 beside that in fp32."""
    rows = measured("engines", dtype=str, keep_default_na=False)
    rounded = rows["precision"].str.startswith("int8")
    gains = rows[rounded].pivot(index=["backbone", "hardware"], columns="precision", values="ratio").reset_index()
    joined = rows[~rounded].merge(gains.assign(precision="fp32"), how="left").fillna("")
    return _with_hardware(joined.drop(columns=["our_fp32", "ratio_q1", "ratio_q3"]))


def table3_memory() -> str:
    runs = measured("table3").set_index("run")[["largest_job_mb", "all_jobs_mb"]] / 1000
    (job, together), (quick_job, quick_together) = runs.loc["then in full"], runs.loc["quick=true"]
    return (
        f"The largest job takes {job:.1f} GB, and all jobs at once {together:.1f} GB. "
        f"With `quick=true` they take {quick_job:.1f} and {quick_together:.1f} GB."
    )

"""The blocks that give a benchmark's table as it was measured."""

from functools import partial

from blocks.tables import measured, table


def as_measured(name: str, without: tuple[str, ...] = ()) -> str:
    """Format a benchmark's table. If all rows share their hardware, or all but its instructions, name that once."""
    frame = measured(name, dtype=str, keep_default_na=False).drop(columns=list(without))
    machines, instructions = (each for _, each in frame["hardware"].str.extract(r"(.*?)(?:, (\w+)\))?$").items())
    shared = ""
    if frame["hardware"].nunique() == 1:
        shared = f"\n\nMeasured on {frame.pop('hardware')[0]}."
    elif machines.nunique() == 1:
        frame["hardware"], shared = instructions, f"\n\nMeasured on {machines[0]})."
    return table([name.replace("_mb", " MB").replace("_", " ") for name in frame], frame.to_numpy().tolist()) + shared


speed = partial(as_measured, "speed", without=("our_precision", "peer_precision", "peak_mb"))
precision, fit_costs = (partial(as_measured, name) for name in ("precision", "fit_costs"))


def table3_memory() -> str:
    runs = measured("table3").set_index("run")[["largest_job_mb", "all_jobs_mb"]] / 1000
    (job, together), (quick_job, quick_together) = runs.loc["then in full"], runs.loc["quick=true"]
    return (
        f"The largest job takes {job:.1f} GB, and all jobs at once {together:.1f} GB. "
        f"With `quick=true` they take {quick_job:.1f} and {quick_together:.1f} GB."
    )

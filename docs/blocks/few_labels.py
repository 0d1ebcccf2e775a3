"""The blocks that give the classifier's accuracy and calibration with few labels."""

import pandas as pd
from blocks.tables import measured, pivoted


def by_examples(frame: pd.DataFrame, rows: list[str], cells: pd.Series) -> str:
    wide = frame.assign(cell=cells, column=frame["per_class"].astype(str) + " a class")
    return pivoted(wide.pivot_table("cell", rows, "column", "first", sort=False), "{}")


def mean_leads(frame: pd.DataFrame, rows: list[str], probe: str) -> pd.DataFrame:
    """Average the lead over tasks. Their errors are independent."""
    groups = frame.groupby([*rows, "per_class"], sort=False)
    margins = groups[f"lead_{probe}_ci95"].agg(lambda each: (each**2).sum() ** 0.5 / len(each))
    cells = groups[f"lead_{probe}"].mean().map("{:+.1f}".format) + margins.map(" ± {:.1f}".format)
    return cells.rename("lead").reset_index()


def main_backbone() -> pd.DataFrame:
    return measured("few_labels").query("backbone == 'dinov2-small'").rename(columns={"kind": "tasks"})


def leads() -> str:
    probes = {"logistic": "logistic regression", "tuned": "the tuned probe"}
    means = [mean_leads(main_backbone(), ["tasks"], key).assign(**{"lead over": name}) for key, name in probes.items()]
    frame = pd.concat(means, ignore_index=True)
    return by_examples(frame, ["lead over", "tasks"], frame["lead"])


def few_labels() -> str:
    frame = main_backbone()
    cells = [f"{row.blend:.1f} ({row.lead_logistic:+.1f} ± {row.lead_logistic_ci95:.1f})" for row in frame.itertuples()]
    return by_examples(frame, ["task"], pd.Series(cells, frame.index))


def other_backbones() -> str:
    others = measured("few_labels").query("backbone != 'dinov2-small'").rename(columns={"kind": "tasks"})
    frame = mean_leads(others, ["backbone", "tasks"], "logistic")
    return by_examples(frame, ["backbone", "tasks"], frame["lead"])


def calibration() -> str:
    names = {
        "ece_blend": "calibration error of `blend`",
        "ece_logistic": "of logistic regression",
        "ece_tuned": "of the tuned probe",
        "unfamiliar_known": "`unfamiliar`, on the task's own images",
        "unfamiliar_foreign": "on other tasks' images",
        "unfamiliar_foreign_with_strays": "the same, if a tenth of the examples are from one other task",
    }
    means = main_backbone().groupby("per_class")[list(names)].mean().rename(columns=names).T
    return pivoted(means.add_suffix(" a class").rename_axis("percent"))


def estimates() -> str:
    # The two measures differ only where the classes' sizes do.
    rows = measured("estimates").query("measure == 'accuracy' or design == 'unbalanced'")
    names = ["expected", "actual", "width", "covered", "flattering"]
    return pivoted(rows.groupby(["design", "measure"], sort=False)[names].mean())

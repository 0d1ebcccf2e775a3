"""The blocks that give the classifier's accuracy and calibration with few labels."""

import pandas as pd
from blocks.tables import measured, pivoted


def mean_leads(frame: pd.DataFrame, rows: list[str], probe: str) -> pd.DataFrame:
    """Average the lead over tasks. Their errors are independent."""
    groups = frame.groupby([*rows, "per_class"], sort=False)
    margins = groups[f"lead_{probe}_ci95"].agg(lambda each: (each**2).sum() ** 0.5 / len(each))
    cells = groups[f"lead_{probe}"].mean().map("{:+z.1f}".format) + margins.map(" ± {:.1f}".format)
    return cells.rename("lead").reset_index()


def main_backbone() -> pd.DataFrame:
    return measured("few_labels").query("backbone == 'dinov2-small'").rename(columns={"kind": "tasks"})


def informed() -> str:
    titles = {
        "a class altered": "the default over logistic regression, one class's examples altered",
        "a class altered, blend": "`blend`, the same",
        "scored images altered": "the default over logistic regression, scored images altered",
        "clean": "the default over `blend`",
        "preset": "`--preset accurate` over `blend`",
        "preset, over logistic": "over logistic regression on both backbones",
        "wrong names": "wrong names over none",
        "unlabelled": "`--unlabelled` over none, shifted tasks",
    }
    frame = measured("informed").rename(columns={"lead": "lead_ours", "lead_ci95": "lead_ours_ci95"})
    frame = pd.concat(frame[frame["comparison"] == name].assign(**{"lead of": title}) for name, title in titles.items())
    frame = frame.sort_values("per_class", kind="stable")
    means, worst = (
        mean_leads(frame, ["lead of"], "ours"),
        frame.groupby(["lead of", "per_class"], sort=False)["lead_ours"],
    )
    means["lead"] += worst.min().map(" ({:+z.1f})".format).to_numpy()
    wide = means.pivot(index="lead of", columns="per_class", values="lead").loc[list(titles.values())]
    return pivoted(wide.add_suffix(" a class"), "{}")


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

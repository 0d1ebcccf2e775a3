"""The blocks that measure `audit`, `suggest`, resizing, copies, promises and four real jobs."""

from blocks.tables import measured, pivoted, table


def _rows(name: str) -> list:
    return list(measured(name).itertuples())


def _lead(row: object, rival: str) -> str:
    return f"{getattr(row, f'lead_{rival}'):+z.1f} ± {getattr(row, f'lead_{rival}_ci95'):.1f}"


def reviewing() -> str:
    audit, suggest = (next(row for row in _rows(name) if row.task == "mean") for name in ("audit", "suggest"))
    ranking, picking = ["`audit`, average precision", audit.audit], ["`suggest`, balanced accuracy", suggest.suggest]
    rows = [
        [*ranking, "cleanlab, last embedding", _lead(audit, "cleanlab_last")],
        [*ranking, "cleanlab, all features", _lead(audit, "cleanlab_all")],
        [*picking, "random picks", _lead(suggest, "random")],
    ]
    return table(["measure", "ours", "against", "our lead"], rows)


def jobs() -> str:
    def figure(row: object, kind: str) -> str:
        return "{} ({} to {})".format(*(getattr(row, f"{kind}_accuracy{end}") for end in ("", "_low", "_high")))

    rows = [
        [row.job, row.fitted, row.scored, figure(row, "expected"), figure(row, "held_out")] for row in _rows("jobs")
    ]
    return table(["job", "fitted", "scored", "expected accuracy", "held-out accuracy"], rows)


def copies() -> str:
    sets = measured("copies")
    found, false = sets["copies_found"], sets["new_taken_for_copies"].max()
    return (
        f"It finds {found.min():g}% to {found.max():g}% of a set's copies, and takes {false:g}% of new images for one."
    )


def decisions() -> str:
    names = ["made", "held", "calibration_error", "recall", "answered", "error"]
    rules = measured("decisions").query(
        "rule != 'priors, recall' and rule != 'priors, max-error' or task == 'HAM10000'"
    )
    return pivoted(rules.set_index(["task", "rule"])[names].rename(columns=lambda name: name.replace("_", " ")))

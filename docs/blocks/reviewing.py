"""The blocks that measure `audit`, `suggest`, resizing and four real jobs."""

from blocks.tables import measured, table


def _rows(name: str) -> list:
    return list(measured(name).itertuples())


def _lead(row: object, rival: str) -> str:
    return f"{getattr(row, f'lead_{rival}'):+z.1f} ± {getattr(row, f'lead_{rival}_ci95'):.1f}"


def resize() -> str:
    ways = ["crop", "pad", "stretch"]
    rows = [[row.task, row.examples_a_class, *(f"{getattr(row, way):.1f}" for way in ways)] for row in _rows("resize")]
    return table(["task", "examples a class", *ways], rows)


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

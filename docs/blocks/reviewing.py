"""The blocks of `reviewing.md`."""

from blocks.tables import measured, table


def _rows(name: str) -> list:
    return list(measured(name).itertuples())


def _lead(row: object, rival: str) -> str:
    return f"{getattr(row, f'lead_{rival}'):+z.1f} ± {getattr(row, f'lead_{rival}_ci95'):.1f}"


def resize() -> str:
    ways = ["crop", "pad", "stretch"]
    rows = [[row.task, row.examples_a_class, *(f"{getattr(row, way):.1f}" for way in ways)] for row in _rows("resize")]
    return table(["task", "examples a class", *ways], rows)


def audit() -> str:
    rows = [
        [
            row.task,
            row.audit,
            row.cleanlab_last,
            _lead(row, "cleanlab_last"),
            row.cleanlab_all,
            _lead(row, "cleanlab_all"),
        ]
        for row in _rows("audit")
    ]
    return table(
        ["task", "`audit`", "cleanlab, last embedding", "our lead", "cleanlab, all features", "our lead"], rows
    )


def suggest() -> str:
    rows = [[row.task, row.before, row.random, row.suggest, _lead(row, "random")] for row in _rows("suggest")]
    return table(["task", "before", "random picks", "`suggest`", "our lead"], rows)


def jobs() -> str:
    def figure(row: object, kind: str) -> str:
        return "{} ({} to {})".format(*(getattr(row, f"{kind}_accuracy{end}") for end in ("", "_low", "_high")))

    rows = [
        [row.job, row.fitted, row.scored, figure(row, "expected"), figure(row, "held_out")] for row in _rows("jobs")
    ]
    return table(["job", "fitted", "scored", "expected accuracy", "held-out accuracy"], rows)


def job_flags() -> str:
    rows = [[f"`{each}`" for each in (row.images, row.fit_flags, row.evaluate_flags)] for row in _rows("jobs")]
    return table(["`IMAGES`", "flags of `fit`", "flags of `evaluate`"], rows)

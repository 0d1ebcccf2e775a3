"""A table of text as Markdown and as LaTeX."""

from collections.abc import Sequence

from tabulate import LATEX_ESCAPE_RULES, tabulate

_LATEX = str.maketrans(LATEX_ESCAPE_RULES | {"±": r"$\pm$", "|": r"\textbar{}"})


def as_latex(text: str) -> str:
    """Escape text for LaTeX, on one line."""
    return " ".join(text.split()).translate(_LATEX)


def as_markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    return tabulate(cells, header, tablefmt="pipe", disable_numparse=True)


def as_markup(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], note: str) -> dict[str, bytes]:
    body = as_markdown(header, rows)
    escaped = [[cell.translate(_LATEX) for cell in row] for row in (header, *rows)]
    tabular = tabulate(escaped, "firstrow", tablefmt="latex_raw", disable_numparse=True)
    latex = [
        r"% Needs \usepackage{adjustbox}.",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{f'{title} {note}'.translate(_LATEX)}}}",
        r"\begin{adjustbox}{max width=\linewidth}",
        tabular,
        r"\end{adjustbox}",
        r"\end{table*}",
    ]
    return {"md": f"{title}\n\n{body}\n\n{note}\n".encode(), "tex": "\n".join([*latex, ""]).encode()}


def joined(tables: Sequence[dict[str, bytes]]) -> dict[str, bytes]:
    """Concatenate several tables from `as_markup`."""
    return {suffix: b"".join(table[suffix] for table in tables) for suffix in ("md", "tex")}

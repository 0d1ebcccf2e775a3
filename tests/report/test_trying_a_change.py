"""The example with which docs/reference/code.md tells a contributor to try a new method or figure."""

from pathlib import Path

from support.manual import first_block


def test_the_example_prints_the_methods_row_and_the_figures_path(tmp_path, monkeypatch, capsys):
    example = {}
    exec(first_block("docs/reference/code.md", "python"), example)
    example["test_try"](tmp_path, monkeypatch)
    printed = capsys.readouterr().out
    assert "| ridge " in printed
    assert Path(printed.splitlines()[-1]).read_bytes().startswith(b"\x89PNG")

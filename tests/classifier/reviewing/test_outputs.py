"""An output replaces only a file of its own kind, and never one that the user has edited."""

import tarfile
from pathlib import Path
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
from matplotlib.figure import Figure
from PIL import Image
from support.commands import refused, run
from support.reviewing import WRONG, rows

from aristotelian import AristotelianError, ImageClassifier
from aristotelian.classifier.output_kinds import Kind, is_kind
from aristotelian.classifier.outputs import set_aside, writable


def kinds(path):
    return [kind for kind in get_args(Kind) if is_kind(Path(path), kind)]


def test_each_output_is_of_its_own_kind_and_of_no_other():
    model, image = ImageClassifier.load("my.model"), "new/007/1-0.png"
    model.write_predictions([image], "predictions.csv", top=2)
    model.write_features([image], "features.parquet", layers=["norm"])
    model.evaluate([image], ["007"], groups=["new"], output="scores")
    model.audit(output="suspects.csv")
    model.suggest([image], output="next.csv")
    expected = {
        "model": ["my.model"],
        "examples": ["my.model.examples"],
        "predictions": ["predictions.csv", "scores/predictions.csv"],
        "review table": ["suspects.csv", "next.csv"],
        "page": ["my.model.html", "suspects.html", "next.html", "scores/report.html"],
        "figure": ["why.png", "why.jpg", "why.pdf", "why.svg"],
        "features": ["features.parquet"],
        "metrics": ["scores/metrics.json"],
    }
    for name in expected["figure"]:
        model.explain(image, output=name)
    for kind, names in expected.items():
        assert [kinds(name) for name in names] == [[kind]] * len(names)


def test_a_users_own_files_are_of_no_kind():
    Path("labels.csv").write_text("path,label,confidence\na.png,rose,high\n")
    Path("index.html").write_text('<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>Mine</title>')
    Path("metrics.json").write_text('{"accuracy": 1}')
    pq.write_table(pa.table({"path": ["a.png"], "label": ["rose"]}), "labels.parquet")
    safetensors.numpy.save_file({"x": np.zeros(1)}, "weights.safetensors")
    Image.new("RGB", (8, 8)).save("photo.jpg", dpi=(130, 130))
    Figure((3, 3)).savefig("plot.png", dpi=130)
    names = "labels.csv index.html metrics.json labels.parquet weights.safetensors photo.jpg plot.png"
    assert [name for name in [*names.split(), WRONG] if kinds(name)] == []


def test_the_outputs_of_earlier_releases_are_ours():
    Figure((1.6 * 7.8, 2.05 * 2 + 0.7)).savefig("why.png", dpi=130)
    with tarfile.open(Path(__file__).parents[2] / "release/models-0.1.0.tar.xz") as archive:
        Path("old.model").write_bytes(archive.extractfile(next(m for m in archive if m.name.endswith(".model"))).read())
    assert [kinds(name) for name in ("why.png", "old.model")] == [["figure"], ["model"]]


@pytest.mark.parametrize(
    "line",
    [
        "predict my.model new/NA -o other.model",
        "predict my.model new/NA -o new/007/1-0.png",
        "predict my.model new/NA -o labels.csv",
        "explain my.model new/007/1-1.png -o new/007/1-0.png",
        "export my.model -o other.model",
        "embed new/NA -o labels.csv",
        "audit my.model -o labels.csv",
        "suggest my.model new -o report.csv",
        "evaluate my.model new -o .",
        "fit new -o labels.csv",
        "fit new -o report",
    ],
)
def test_no_output_replaces_a_file_of_another_kind(no_backbone, line):
    Path("other.model").write_bytes(Path("my.model").read_bytes())
    Path("labels.csv").write_text("path,label\na.png,rose\n")
    Path("report.html").write_text("<h1>My own report</h1>")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert "that aristotelian wrote, so it was left as it is" in refused(*line.split())
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_an_empty_file_and_a_model_that_was_cut_short_may_be_replaced():
    Path("empty.csv").touch()
    run("audit", "my.model", "-o", "empty.csv")
    assert kinds("empty.csv") == ["review table"]
    Path("my.model").write_bytes(Path("my.model").read_bytes()[:-100])
    assert writable(Path("my.model"), [], "model") == Path("my.model")
    with pytest.raises(AristotelianError, match="is not an ONNX file"):
        writable(Path("my.model"), [], "onnx")


def test_a_file_is_set_aside_under_the_first_free_name():
    Path("next.2.csv").symlink_to("nowhere")
    for text, name in (("first", "next.1.csv"), ("second", "next.3.csv")):
        Path("next.csv").write_text(text)
        assert set_aside(Path("next.csv")) == Path(name)
        assert (Path(name).read_text(), Path("next.csv").exists()) == (text, False)


@pytest.mark.parametrize(
    ("line", "name"),
    [("suggest my.model new/NA", "next"), ("audit my.model", "suspects"), ("predict my.model new/NA", "predictions")],
)
def test_an_edited_table_is_kept_under_another_name(capsys, line, name):
    table, kept = Path(f"{name}.csv"), Path(f"{name}.1.csv")
    run(*line.split())
    fresh = table.read_bytes()
    header, first, rest = fresh.split(b"\n", 2)
    table.write_bytes(edited := b"\n".join([header, first.replace(b".png,", b".png,typed"), rest]))
    run(*line.split())
    assert f"{table} has been edited, so it is kept as {kept}." in capsys.readouterr().err
    assert (kept.read_bytes(), table.read_bytes()) == (edited, fresh)


def test_an_unedited_table_is_replaced_and_one_of_unknown_history_is_kept(capsys):
    for count in (1, 2):
        run("suggest", "my.model", "new/NA", "-n", count)
    assert (list(Path().glob("next*.csv")), len(rows("next.csv"))) == ([Path("next.csv")], 2)
    # As a spreadsheet saves it, and as if it were copied here without the record of its digest.
    Path("next.csv").write_text("\ufeff" + Path("next.csv").read_text().replace(",", ";"), encoding="utf-8")
    Path(".next.csv.sum").unlink()
    run("suggest", "my.model", "new/NA")
    assert "next.csv may have been edited, so it is kept as next.1.csv." in capsys.readouterr().err

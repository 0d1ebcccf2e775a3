"""The manual's walkthrough, from `aristotelian init` to a table in LaTeX, and its features in a colleague's clone."""

import json
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support import standins, studies
from support.manual import first_block
from support.workflow import RENDERING, Command, tables

from aristotelian import read_features

pytestmark = pytest.mark.dvc

PAGE, HEADING, NAME = "docs/researcher/studies.md", "A follow-up paper", "follow-up"
# A name with all that LaTeX and matplotlib could take for markup.
AWKWARD = r"_50% [a|b] & $x^2 {#1} \end ~<"
DOCUMENT = r"""\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}
See Table~\ref{tab:follow-up}. \input{main_table.tex}
\par\noindent\includegraphics[width=\linewidth]{learning_curves.pdf}
\end{document}"""


def do(folder, *words):
    variables = {"DVC_NO_ANALYTICS": "1", "ARISTOTELIAN_OPTIONS": "--cores 2", "PYTHONPATH": str(standins.ROOT / "src")}
    return Command(folder, *words, **variables)


def succeed(folder, *words):
    (done := do(folder, *words)).ran()
    return done


def computing(run):
    return {rule: count for rule, count in run.ran().items() if rule not in RENDERING}


def edit(folder, change):
    config = yaml.safe_load((folder / "study.yaml").read_text())
    change(config)
    (folder / "study.yaml").write_text(yaml.safe_dump(config))


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    """The walkthrough on made-up photos, with two of its seeds and a tiny backbone, pushed to a remote."""
    root = tmp_path_factory.mktemp("follow-up") / "the author"
    standins.class_folders(root / "photos", classes=3, images=15)
    succeed(root, "aristotelian", "init", NAME)
    folder, config = root / NAME, yaml.safe_load(first_block(PAGE, "yaml", after=HEADING))
    config |= {key: studies.TINY[key] for key in ("image_size", "device", "stage3_components", "backbones", "sweep")}
    config["seeds"] = config["seeds"][:2]
    config["all_way"] |= {"backbones": "toy-vit", "labelled_per_class": 4, "trials": 2}
    config["comparison"]["validation"] = False
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    (folder / "svm.py").write_text(first_block(PAGE, "python"))
    run = succeed(folder, "sh", "-ec", first_block(PAGE, "sh", after=HEADING))
    succeed(folder, "sh", "-ec", "dvc remote add --default store ../../remote; dvc push; git commit -am 'Add a remote'")
    return folder, run


@pytest.fixture(scope="module")
def clone(author):
    (elsewhere := author[0].parents[1] / "a colleague").mkdir()
    succeed(elsewhere, "git", "clone", author[0])
    succeed(elsewhere / NAME, "dvc", "pull")
    return elsewhere / NAME


def test_the_walkthrough_ends_with_its_table_and_dvc_tracks_the_method(author):
    folder, run = author
    assert (folder / f"results/{NAME}/main_table.md").read_text().partition("\n\n")[0] in run.output
    stage = yaml.safe_load((folder / "dvc.lock").read_text())["stages"]["scores"]
    assert "svm.py" in [each["path"] for each in stage["deps"]]
    rows = pd.read_csv(folder / f"results/{NAME}/comparison.csv").set_index("method")
    assert rows.index[rows["gain"].isna()].tolist() == ["logistic (mean)"]
    assert rows["accuracy_by_seed"].str.count(";").eq(1).all()


def test_a_clone_with_no_images_reads_the_features_with_their_names_and_labels(author, clone):
    frames = []
    for folder in (author[0], clone):
        with chdir(folder):
            frames.append(read_features("study.yaml", "mine", "toy-vit"))
    pd.testing.assert_frame_equal(*frames)
    assert frames[1]["label"].tolist() == [Path(name).parent.name for name in frames[1]["name"]]


def test_a_clone_rebuilds_every_table_adds_and_tunes_a_method_and_its_table_compiles(author, clone, tmp_path):
    folder, before = Path(shutil.copytree(clone, tmp_path / NAME)), tables(author[0], NAME)
    shutil.rmtree(folder / "results")
    (folder / "new.py").write_text((folder / "svm.py").read_text().replace('"svm"', repr(AWKWARD)))
    edit(folder, lambda config: config["comparison"]["methods"].append("new.py"))
    assert "dvc.yaml does not list new.py" in succeed(folder, "aristotelian", "run", "study.yaml", "download").output
    succeed(folder, "sh", "-ec", "aristotelian pipeline study.yaml; git add .")
    tuning = (
        first_block("docs/researcher/scaling.md", "sh", after="Experiments").splitlines()[2].replace("=100", "=1e-3")
    )
    assert computing(succeed(folder, "sh", "-ec", tuning)) == {"method": 2 + 2}
    moved = json.loads(succeed(folder, "dvc", "metrics", "diff", "--json").output.splitlines()[-1])
    changes = moved[f"results/{NAME}/metrics.json"]
    assert set(changes) == {"mine.all_way.svm", f"mine.all_way.{AWKWARD}"}
    assert changes["mine.all_way.svm"]["diff"]
    assert "mine.all_way.svm" in succeed(folder, "dvc", "exp", "show", "--only-changed", "--csv").output
    assert not (folder / "data/images").exists()
    after = tables(folder, NAME)
    changed = {Path(name).stem for name in before | after if before.get(name) != after.get(name)}
    assert changed == {"comparison", "main_table"}

    (folder / "paper.tex").write_text(DOCUMENT)
    for name in ("main_table.tex", "learning_curves.pdf"):
        shutil.copy(folder / "results" / NAME / name, folder)
    for _ in range(2):
        done = subprocess.run(
            ["pdflatex", "-interaction=nonstopmode", "paper"], cwd=folder, capture_output=True, text=True
        )
    assert not done.returncode, done.stdout
    assert "undefined" not in done.stdout
    assert "Overfull" not in done.stdout


def test_a_clone_refuses_a_new_seed_and_notices_other_images(author, clone, tmp_path):
    folder = Path(shutil.copytree(clone, tmp_path / NAME))
    edit(folder, lambda config: config["seeds"].append(3))
    refused = do(folder, "aristotelian", "run", "study.yaml")
    assert "lacks the images of mine (../photos)" in refused.fault()
    assert not refused.jobs
    shutil.copytree(author[0].parent / "photos", tmp_path / "photos")
    with chdir(folder), pytest.warns(UserWarning, match="Only 6 of 9 feature sets"):
        read_features("study.yaml", "mine", "toy-vit")
    next(tmp_path.glob("photos/*/*")).unlink()
    with chdir(folder), pytest.raises(ValueError, match="This folder has no features"):
        read_features("study.yaml", "mine", "toy-vit")

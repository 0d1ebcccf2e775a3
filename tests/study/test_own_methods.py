"""A user's own method: where it may lie, what its key covers, and how a mistake in it is reported."""

import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support import standins, studies
from support.manual import first_block

from aristotelian import AristotelianError
from aristotelian.protocols.scores import load_scores
from aristotelian.study.config.load import read_study
from aristotelian.study.config.scope import Pair
from aristotelian.study.dag.graph import Graph
from aristotelian.study.dag.score_nodes import all_scores, scores_of
from aristotelian.study.dvc import pipeline
from aristotelian.study.methods import columns, sources

PAIR = Pair("breastmnist", "toy-vit")
METHOD = """\
{imports}
from sklearn.neighbors import KNeighborsClassifier
from aristotelian import MethodSpec

def contenders(task):
    yield MethodSpec("mine", [("norm", "mean")], KNeighborsClassifier({k}))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("own methods")


@pytest.fixture(autouse=True)
def workspace(folder, monkeypatch):
    studies.enter(folder, monkeypatch)
    shutil.rmtree("my study", ignore_errors=True)


def write(files):
    standins.write_files(Path("my study"), {name: text.encode() for name, text in files.items()})


def graph_with(*methods):
    changes = {"comparison": {"methods": list(methods), "validation": False}, "episodic.episodes": 3}
    write({"study.yaml": yaml.safe_dump(studies.tiny(changes))})
    graph = Graph(read_study(Path("my study/study.yaml")), standins.ROOT)
    all_scores(graph)
    return graph


def scores(graph):
    return load_scores(studies.make(graph, scores_of(graph, "methods", PAIR)[-1]))


def test_the_manuals_example_joins_the_comparison():
    write({"svm.py": first_block("docs/researcher/studies.md", "python")})
    config = yaml.safe_load(first_block("docs/researcher/studies.md", "yaml", after="Your own method"))
    graph = graph_with(*config["comparison"]["methods"])
    table = pd.read_csv(studies.render(graph, "comparison")["csv"]).query("method == 'svm'")
    assert table["protocol"].tolist() == ["all_way", "episodic", "episodic"]
    assert table["auc"].notna().all()
    assert "always_changed" in pipeline(graph, "study.yaml", ".", note="", in_checkout=True)


@pytest.mark.parametrize(
    ("name", "imports", "helper"),
    [
        ("mine.py", "from helper import K", "helper.py"),
        ("mine.py", "from .helper import K", "helper.py"),
        ("mine.py", "from . import helper; K = helper.K", "helper.py"),
        ("mine.py", "from helpers import K", "helpers/__init__.py"),
        ("mine.py", "import helpers.sizes; K = helpers.sizes.K", "helpers/sizes.py"),
        ("mine.py", "import importlib; K = importlib.import_module('helper').K", "helper.py"),
        ("mine.py", "K = __import__('help' + 'er').K", "helper.py"),
        ("mine.py", "import sys; sys.path.append(__file__[:-7] + 'lib'); from helper import K", "lib/helper.py"),
        ("heads/my-knn.py", "from helper import *", "heads/helper.py"),
        ("mine", "from helper import K", "helper.py"),
        ("pack.heads", "from .sizes import K", "pack/sizes.py"),
        ("pack.heads", "from pack import K", "pack/__init__.py"),
    ],
)
def test_an_edit_to_what_it_imports_reruns_its_scores_and_nothing_else(name, imports, helper):
    file = name if name.endswith(".py") else f"{name.replace('.', '/')}.py"
    write({file: METHOD.format(imports=imports, k="K"), helper: "K = 1"})
    before = graph_with("knn", name)
    first = scores(before)
    write({helper: "K = 9"})
    after = graph_with("knn", name)
    assert {path for path in after.nodes if path not in before.nodes} == {
        scores_of(after, "methods", pair)[-1].path for pair in (PAIR, Pair("mini_imagenet", "toy-vit"))
    }
    assert scores(after)["predicted"].tolist() != first["predicted"].tolist()


def test_it_can_import_from_the_working_folder_and_its_key_covers_that():
    write({"mine.py": METHOD.format(imports="from shared_sizes import K", k="K")})
    predictions = []
    for k in (1, 9):
        Path("shared_sizes.py").write_text(f"K = {k}")
        predictions.append(scores(graph_with("mine.py"))["predicted"].tolist())
    assert predictions[0] != predictions[1]


def test_another_file_beside_it_and_its_own_location_change_no_key(folder):
    write({"mine.py": METHOD.format(imports="", k=3), "other.py": "x = 1"})
    before = set(graph_with("mine.py").nodes)
    write({"other.py": "x = 2", "mine.py": METHOD.format(imports="", k=3).replace("\n", "\r\n")})
    assert set(graph_with("mine.py").nodes) == before
    moved = Graph(read_study(shutil.copytree("my study", folder / "moved") / "study.yaml"), standins.ROOT)
    all_scores(moved)
    assert set(moved.nodes) == before


def test_its_key_covers_our_estimators(tmp_path, monkeypatch):
    write({"mine.py": METHOD.format(imports="from aristotelian import FusedRidge", k=3)})
    package = shutil.copytree(standins.ROOT / "src/aristotelian", tmp_path / "aristotelian")
    monkeypatch.setattr("aristotelian.study.methods.imports.PACKAGE", package)
    before = set(graph_with("mine.py").nodes)
    with (package / "method/linear/fused.py").open("a") as file:
        file.write("# Edited.\n")
    assert [Path(path).parts[3] for path in set(graph_with("mine.py").nodes) - before].count("methods") == 2


def test_its_own_installed_package_counts_by_source_and_another_library_by_version(tmp_path, monkeypatch):
    def install(name, version, source):
        metadata = {"METADATA": f"Name: {name}\nVersion: {version}", "top_level.txt": name}
        files = {f"{name}.dist-info/{file}": text for file, text in metadata.items()} | {f"{name}.py": source}
        standins.write_files(tmp_path / "site-packages", {file: text.encode() for file, text in files.items()})
        monkeypatch.syspath_prepend(tmp_path / "site-packages")
        sources._providers.cache_clear()  # A user's next run is a new process.

    def keys():
        return frozenset(graph_with("heads").nodes)

    install("library", "1.0", "K = 3")
    install("heads", "1.0", METHOD.format(imports="import library", k=3))
    first = keys()
    install("library", "1.0", "K = 4")
    assert keys() == first
    install("library", "1.1", "K = 4")
    second = keys()
    install("heads", "1.0", METHOD.format(imports="import library", k=5))
    assert len({first, second, keys()}) == 3
    assert set(scores(graph_with("heads"))["method"]) == {"mine"}
    del sys.modules["library"]


def test_an_import_that_no_key_could_follow_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("aristotelian.study.dag.status.reading_sd", columns.reading_sd)
    (tmp_path / "far_away.py").write_text("K = 3")
    imports = f"import sys; sys.path.append({str(tmp_path)!r}); from far_away import K"
    write({"mine.py": METHOD.format(imports=imports, k="K")})
    with pytest.raises(AristotelianError, match=r"imports .*far_away\.py in a way that its key cannot follow"):
        scores(graph_with("mine.py"))
    del sys.modules["far_away"]


def test_a_classifier_with_only_predict_runs():
    source = """\
from aristotelian import MethodSpec

class Always:
    def fit(self, X, y):
        self.label = y[0]
    def predict(self, X):
        return [self.label] * len(X)

def contenders(task):
    return [MethodSpec("a | b", [(task.layers[-1], "mean")], Always())]
"""
    write({"plain.py": source})
    files = studies.render(graph_with("plain.py"), "comparison")
    table = pd.read_csv(files["csv"]).query("method == 'a | b'")
    assert table["balanced_accuracy"].tolist() == [50, 20, 20]
    assert table["auc"].isna().all()
    assert r"| a \| b " in files["md"].read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def contenders(task):", "def contenders(task)", r"mine\.py, line 5: SyntaxError: expected ':'"),
        ("import MethodSpec", "import MethodSpek", r"mine\.py, line 3: ImportError"),
        ("# Imports", "import broken", r"broken\.py, line 2: ZeroDivisionError"),
        ("# Imports", "import unparsed", r"unparsed\.py, line 1: SyntaxError"),
        ("(3)", "(three)", r"mine\.py, line 6: NameError: name 'three'"),
        ("(3)", "(-3)", r"mine\.py, line 6: InvalidParameterError"),
        ("(3)", "", r"mine\.py, line 6: `classifier` is a class"),
        ('"norm"', '"block9"', r"mine\.py, line 6: Unknown layer 'block9'"),
        ('[("norm", "mean")]', '("norm", "mean")', r"mine\.py, line 6: `columns` should be a list"),
        ('"mine"', '"paper"', r"mine\.py, line 6: A method needs a name of its own"),
        ("yield MethodSpec", "yield ", r"mine\.py, line 6: .* not a tuple"),
        ("yield ", "", r"mine\.py, line 5: `contenders` yields no"),
        ("contenders", "methods", r"mine\.py, line 1: It should define a function `contenders"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_line(old, new, message):
    source = METHOD.format(imports="# Imports", k=3)
    write({"mine.py": source.replace(old, new), "broken.py": "x = 0\n1 / x", "unparsed.py": "def"})
    with pytest.raises(AristotelianError, match=message):
        scores(graph_with("mine.py"))


def test_a_missing_file_or_module_and_a_name_that_two_files_share_are_refused():
    for name, message in {"mine.py": "there is no .*my study/mine.py", "no.such": "Unknown method 'no.such'"}.items():
        with pytest.raises(AristotelianError, match=message):
            graph_with(name)
    write(dict.fromkeys(["one.py", "two.py"], METHOD.format(imports="", k=3)))
    with pytest.raises(AristotelianError, match="yield a method named 'mine'"):
        studies.render(graph_with("one.py", "two.py"), "comparison")

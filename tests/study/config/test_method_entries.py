"""The entries of `comparison.methods`: their values' types, their names, and the mistakes that stop a study at once."""

import pytest
import yaml
from support import studies

from aristotelian import AristotelianError
from aristotelian.study.config.load import load_study, read_study, study_from_snakemake
from aristotelian.study.config.method_entries import tag_of, tagged
from aristotelian.study.methods import columns

STUDY = """\
name: typed
all_way: {{ datasets: digits, backbones: resnet18 }}
comparison:
  methods:
    - method: mine.py
      {key}:
        x: {typed}
"""


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("10", 10),
        ("010", 10),
        ("1e-3", 0.001),
        ("1.0", 1.0),
        ("'10'", "10"),
        ("True", True),
        ("no", "no"),
        ("null", None),
        ("[8, 2e1]", [8, 20.0]),
    ],
)
def test_a_value_has_the_same_type_for_our_commands_and_for_snakemake(tmp_path, typed, value):
    (file := tmp_path / "study.yaml").write_text(text := STUDY.format(key="params", typed=typed))
    for study in (read_study(file), study_from_snakemake(yaml.safe_load(text), [file])):
        again = load_study(study.model_dump(exclude_unset=True))
        assert [repr(each.comparison.methods[0].params["x"]) for each in (study, again)] == [repr(value)] * 2


@pytest.mark.parametrize(
    ("key", "typed"), [("params", "0,5"), ("params", ".inf"), ("params", "{ 0: 2 }"), ("choose", "[]")]
)
def test_a_value_that_could_be_misread_is_refused_by_its_key(tmp_path, key, typed):
    (file := tmp_path / "study.yaml").write_text(STUDY.format(key=key, typed=typed))
    with pytest.raises(AristotelianError, match=f"^comparison.methods.{key}.x cannot be"):
        read_study(file)


def test_a_name_shows_only_what_tells_its_entry_apart():
    methods = [
        {"method": "knn", "params": {"n_neighbors": 3}},
        {"method": "svm.py", "params": {"C": 1, "kernel": "rbf"}},
        {"method": "svm.py", "params": {"kernel": "rbf"}, "choose": {"C": [1, 2]}},
        {"method": "svm.py", "params": {"C": 9, "kernel": "rbf"}, "label": "hard"},
    ]
    study = load_study(studies.tiny({"comparison.methods": methods}))
    names = [tagged("a (cls)", tag_of(study, entry)) for entry in study.comparison.methods]
    assert names == ["a (cls)", "a (cls, C=1)", "a (cls, C chosen)", "a (cls, hard)"]


def ridge(**settings):
    return {"method": "ridge"} | settings


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seeds": [1, -1]}, "^seeds cannot be -1"),
        ({"seeds": list(range(21))}, "^seeds cannot be .* at most 20"),
        ({"comparison.baseline": "ridge"}, "^comparison.baseline must be one of the methods"),
        ({"comparison.methods": [ridge(penalty=1)]}, "key 'penalty'.* go under `params`"),
        ({"comparison.methods": [{"params": {"C": 1}}]}, "has no `method`"),
        ({"comparison.methods": [ridge(params={"penalty": 1}, choose={"penalty": 2})]}, "penalty under both"),
        ({"comparison.methods": [ridge(choose={"a": list(range(11)), "b": list(range(10))})]}, "110 .* limit is 100"),
        ({"comparison.methods": [ridge(label="a"), ridge(label="b")]}, "twice with the same settings"),
        ({"comparison.methods": [ridge(choose={"penalty": [1, n]}) for n in (2, 3)]}, "would name alike"),
        (
            {"comparison.methods": [ridge(params={"penalty": n}) for n in range(126)], "seeds": list(range(20))},
            "5,040 scorings",
        ),
        (
            {
                "comparison": {"methods": ridge(choose={"penalty": 1}), "validation": False},
                "all_way.split": "validation",
            },
            "Remove all_way.split",
        ),
        (
            {"comparison.methods": [ridge(params={"penalti": 1})]},
            "ridge does not read its parameter penalti. It reads penalty",
        ),
        ({"comparison.methods": [ridge(choose={"penalty": [1, 0]})]}, "for ridge, penalty cannot be 0"),
        ({"comparison.methods": [ridge(params={"penalty": True})]}, "for ridge, penalty cannot be True"),
        (
            {"comparison": {"methods": "knn", "baseline": "knn (cls)"}, "episodic.backbones": "toy-resnet"},
            r"baseline for toy-resnet .* mean 'knn \(mean\)'",
        ),
    ],
)
def test_a_mistake_is_named_before_any_work(changes, message):
    with pytest.raises(AristotelianError, match=message):
        columns.ask(load_study(studies.tiny(changes)))


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("'svm'", "**task.params", None),
        ("'svm'", "**{'C': 2} | task.params", None),
        ("'svm'", "**{key: value for key, value in task.params.items()}", None),
        ("'svm'", "task.params.get('C')", None),
        ("'svm'", "task.params.get('c')", "does not read its parameter C. It reads c"),
        ("'svm'", "task.params['c']", "for mine.py, c is missing"),
        ("str(task.params['C'])", "", "names that it yields depend on the values under `choose`"),
    ],
)
def test_a_users_method_must_read_its_parameters(tmp_path, name, arguments, message):
    (tmp_path / "mine.py").write_text(
        "from sklearn.linear_model import Ridge\nfrom aristotelian import MethodSpec\n"
        "def make(C=None): return Ridge()\n"
        f"def contenders(task): yield MethodSpec({name}, [('norm', 'sd')], make({arguments}))"
    )
    changes = {"comparison.methods": {"method": "mine.py", "choose": {"C": [1, 2]}}}
    study = load_study(studies.tiny(changes), [tmp_path / "study.yaml"])
    if message:
        with pytest.raises(AristotelianError, match=message):
            columns.ask(study)
    else:
        assert list(columns.ask(study).values()) == [["mine.py"]] * 2

"""A study's file means what it says, or is refused with one line that names the cause."""

from operator import attrgetter

import pytest

from aristotelian import AristotelianError
from aristotelian.study.config.load import read_study

STUDY = "all_way: {datasets: [digits], backbones: [resnet18]}\n"


@pytest.fixture
def read(tmp_path):
    def read(lines, encoding="utf-8"):
        name = "" if lines.startswith("name") else "\nname: mine\n"
        (tmp_path / "study.yaml").write_bytes(f"{STUDY}{lines}{name}".encode(encoding))
        return read_study(tmp_path / "study.yaml")

    return read


@pytest.mark.parametrize("text", ["1.10", "2026_01", "007", "0x10", "1e3", "no", "On", "2026-12-27"])
def test_a_name_is_the_text_that_was_typed(read, text):
    assert read(f"name: {text}").name == text


@pytest.mark.parametrize(
    ("lines", "key", "value"),
    [
        ("seed: 042", "seed", 42),
        ("seed: 089", "seed", 89),
        ("note: 10:30", "note", "10:30"),
        ("note: ~", "note", None),
        ("ridge: 1e-3", "ridge", 0.001),
        ("ridge: .5", "ridge", 0.5),
        ("ridge: 1.000", "ridge", 1),
        ("sweep: {unlabelled: 10_000}", "sweep.unlabelled", 10_000),
        ("sweep: {n_words: [016,128]}", "sweep.n_words", [16, 128]),
        ("sweep: {lda: No}", "sweep.lda", False),
        ("sweep: {n_words: &sizes [8], n_components: *sizes}", "sweep.n_components", [8]),
        ("episodic: &shared {n_neighbors: 010}\nsweep: {<<: *shared}", "sweep.n_neighbors", 10),
    ],
)
def test_a_value_takes_the_type_of_its_key(read, lines, key, value):
    assert attrgetter(key)(read(lines)) == value


def test_a_commit_of_digits_alone_keeps_its_leading_zero(read):
    assert read("backbones: {resnet18: {revision: 0123456}}").backbones["resnet18"].revision == "0123456"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("name: 2026-27-12", "line 2: YAML takes 2026-27-12 for a date.*quotes"),
        ("note: =", "line 2: YAML takes = "),
        ("seed: !!int abc", "line 2: YAML takes abc"),
        ("seed: 1:30", "seed cannot be '1:30'"),
        ("seed: yes", "seed cannot be 'yes'"),
        ("sweep: {unlabelled: 5.000}", "sweep.unlabelled cannot be 5.000"),
        ("sweep: {n_words: [64, 1.000]}", "sweep.n_words cannot be 1.000"),
        ("sweep: {n_words: [512, 1,024]}", "line 2: 1,024 would be read as two numbers"),
        ("sweep: &loop {n_words: *loop}", "line 2: this anchor is used inside its own value"),
        ("sweep: {n_words: &loop [*loop]}", "line 2: this anchor"),
        ("sweep: *nothing", "line 2, found undefined alias"),
        ("sweep:\n\tlda: no", "line 3.*not tabs"),
        ("[a, b]: 1", "line 2.*unhashable key"),
        ("seed: !!python/name:os.getcwd ''", "line 2, could not determine a constructor"),
        ("---\nseed: 1", "line 2, expected a single document"),
        pytest.param("note: " + "[" * 600 + "]" * 600, "nested too deeply", id="deep"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(read, lines, message):
    with pytest.raises(AristotelianError, match=message) as caught:
        read(lines)
    assert "\n" not in str(caught.value)


def test_utf_8_may_have_a_byte_order_mark_and_other_encodings_are_named(read):
    assert read("note: café", "utf-8-sig").note == "café"
    for encoding in ("utf-16", "cp1252"):
        with pytest.raises(AristotelianError, match=r"not UTF-8 text\. Save it again"):
            read("note: café", encoding)

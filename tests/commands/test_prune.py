from pathlib import Path

import pytest
import yaml
from support import studies
from support.workflow import SMALL, STUDY_FILE, configure

from aristotelian import cli

OLD = {"episodic.views": 2}


def files():
    return {path for path in Path("data").rglob("*") if path.is_file()}


def make(changes):
    before, graph = files(), studies.graph_of(SMALL | changes)
    studies.make(graph, graph.scores("mini_imagenet", "toy-vit", "episodic"))
    return files() - before


@pytest.fixture
def old(tmp_path, monkeypatch):
    """The files of an earlier config, beside those of the present one and of another study."""
    studies.enter(configure(tmp_path), monkeypatch)
    make({})
    make(OLD | {"name": "other"})
    return make(OLD)


def test_it_lists_and_with_no_answer_deletes_nothing(old, capsys):
    before = files()
    cli.main(["prune", STUDY_FILE])
    listed = [Path(line.split()[-1]) for line in capsys.readouterr().out.splitlines()[:-1]]
    assert {next(each for each in (path, *path.parents) if each in listed) for path in old} == set(listed)
    assert files() == before


@pytest.mark.parametrize("answer", ["flag", "y", ""])
def test_it_deletes_the_old_keys_alone_once_told_to(old, monkeypatch, answer):
    Path("data/studies/tiny/episodic/mini_imagenet/toy-vit/notes.txt").write_text("Mine")
    before = files()
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: answer)
    cli.main(["prune", STUDY_FILE, *["--yes"] * (answer == "flag")])
    assert before - files() == (old if answer else set())
    assert not make({})


def test_it_keeps_what_another_config_of_the_same_name_uses(old):
    Path("variant.yml").write_text(yaml.safe_dump(studies.tiny(SMALL | OLD)))
    Path("dvc.yaml").write_text("stages: {}")
    cli.main(["prune", STUDY_FILE, "--yes"])
    assert files() >= old


@pytest.mark.parametrize(("right", "typo"), [("views:", "veiws:"), ("name:", "nmae:"), ("  views", "\tviews")])
def test_it_deletes_nothing_while_another_config_of_the_same_name_has_a_typo(old, right, typo):
    Path("variant.yml").write_text(yaml.safe_dump(studies.tiny(SMALL | OLD)).replace(right, typo))
    with pytest.raises(SystemExit, match=r"Nothing was deleted\. variant\.yml"):
        cli.main(["prune", STUDY_FILE, "--yes"])
    assert files() >= old

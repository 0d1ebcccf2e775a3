"""`explain`."""

import re
from pathlib import Path

import pytest
from PIL import Image
from support.classifying import TOWER, candidate, fit, use
from support.commands import run
from support.pictures import crops, write_classes

from aristotelian import ImageClassifier


@pytest.mark.parametrize("method", ["blend", "blend_turns"])
def test_the_contributions_add_up_to_the_score_by_example_and_by_depth(method, capsys):
    run(*fit(write_classes(Path("new"), {"NA": "digit"}, 5), "my.model", "--method", method))
    why = ImageClassifier.load("my.model").explain(image := crops("china", 1, seed=9)[0])
    parts = why.contributions
    assert (why.label, why.neighbours[0].label) == (TOWER, TOWER)
    assert parts.examples.sum() + parts.bias == pytest.approx(parts.score, abs=1e-4)
    assert sum(parts.depths.values()) + parts.bias == pytest.approx(parts.score, abs=1e-4)
    assert parts.shown == [parts.examples[parts.names.index(each.name)] for each in why.neighbours]
    assert parts.shown[0] == parts.examples.max()
    image.save("asked.png")
    run("explain", "my.model", "asked.png")
    assert re.search(rf"(?s)score of {parts.score:.3f}.*\+0\.\d+ +=塔.*depths that give most", capsys.readouterr().out)


def test_explain_shows_the_voters_or_says_that_there_are_none(capsys):
    image = next(Path("new", TOWER).iterdir())
    run("explain", "search.model", image)
    assert "has no votes" in capsys.readouterr().out
    assert Image.open("why.png").width > 600
    use(candidate("Stage 2 with the euclidean", ("block2", "mean")))
    why = ImageClassifier.load("my.model").explain(image)
    assert (why.voted, why.label, [each.label for each in why.neighbours]) == (True, TOWER, [TOWER] * 6)
    assert all(TOWER in each.name for each in why.neighbours)
    assert [each.distance for each in why.neighbours] == sorted(each.distance for each in why.neighbours)

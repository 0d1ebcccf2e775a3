"""`ImageClassifier`, which does in Python all that the commands do."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from support.classifying import SIZE, fit
from support.commands import run
from support.pictures import crops, write_classes

from aristotelian import AristotelianError, ImageClassifier


def test_the_estimator_takes_arrays_and_numbers_and_survives_a_round_trip():
    images, labels = [*crops("china", 5), *crops("flower", 5)], np.repeat([10, 2], 5)
    model = clone(ImageClassifier(image_size=SIZE)).fit(np.stack(images), labels)
    assert model.score([*crops("china", 2, seed=1), *crops("flower", 2, seed=1)], [10, 10, 2, 2]) == 1
    model.save("numbers.model")
    loaded = ImageClassifier.load("numbers.model")
    assert (loaded.classes_.tolist(), loaded.estimate_, loaded.get_params()) == (
        [2, 10],
        model.estimate_,
        model.get_params(),
    )
    assert (loaded.predict_proba(images) == model.predict_proba(images)).all()
    for arguments, message in (((images, ["a"] * 10), "all strings or all whole"), ((images[0], [2]), "single image")):
        with pytest.raises(AristotelianError, match=message):
            model.add(*arguments)


def test_it_reads_folders_and_writes_the_same_files_as_the_commands():
    write_classes(Path("more"), {"NA": "digit"}, 3)
    Path("new/007/bad.jpg").touch()
    run(*fit("new", "command.model", "--skip-unreadable", "--group-pattern", r"(\d)\.", "--exclude", "bad.*"))
    run("add", "command.model", "more/NA", "--label", "digit")
    run("predict", "command.model", "more", "new", "--top", 2, "--skip-unreadable")
    with pytest.warns(UserWarning, match="Leaving out 1 image because of"):
        ImageClassifier(image_size=SIZE).fit("new", output="python.model", group_pattern=r"(\d)\.", exclude=["bad.*"])
    with ImageClassifier.editing("python.model") as model:
        model.add("more/NA", label="digit")
    with pytest.raises(AristotelianError, match="pass skip_unreadable=True"):
        model.write_predictions(["new"], "python.csv")
    with pytest.warns(UserWarning, match="Skipped new/007/bad.jpg"):
        assert model.write_predictions(["more", "new"], "python.csv", top=2, skip_unreadable=True) == (7, 0, None)
    assert Path("python.csv").read_bytes() == Path("predictions.csv").read_bytes()
    assert Path("python.model").read_bytes() == Path("command.model").read_bytes()
    report = Path("python.model.html").read_text()
    assert report.replace("python.model", "command.model") == Path("command.model.html").read_text()
    assert model.summary_[0].startswith("7 images in 3 classes")


def test_a_failed_edit_saves_nothing_and_a_save_within_one_does_not_wait():
    before = Path("my.model").read_bytes()
    with pytest.raises(AristotelianError, match="not among"), ImageClassifier.editing("my.model") as model:
        model.add("new").relabel({"no.png": None})
    assert Path("my.model").read_bytes() == before
    with ImageClassifier.editing("my.model") as model:
        model.add("new").save("my.model")
    assert ImageClassifier.load("my.model").estimate_.images == 16


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((["a.png", "b.png"],), {}, "Pass `labels`"),
        (("new",), {"groups": [1, 1, 2, 2]}, "no `groups`"),
        ((["a.png", "b.png"], ["a", "b"]), {"per_class": 1}, "do not go with `labels`"),
    ],
)
def test_lists_and_the_options_for_folders_do_not_mix(arguments, options, message):
    with pytest.raises(AristotelianError, match=message):
        ImageClassifier().fit(*arguments, **options)

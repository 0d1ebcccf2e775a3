"""Labels that differ only in case, separators or number format."""

import pytest
from support.labels import labels, read, refusal, table, write

from aristotelian.classifier.inputs.sources import labelled_sources
from aristotelian.cli import main
from aristotelian.images.labels.options import ReadOptions


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listed(*given, **options):
    write(*(f"{number}.png" for number in range(len(given))))
    text = "path\tlabel\n" + "".join(f"{number}.png\t{label}\n" for number, label in enumerate(given))
    return list(labels(table(text, **options)).values())


def from_lists(*given, classes=(), **options):
    return labelled_sources(["x.png"] * len(given), given, None, ReadOptions(**options), "train", classes).labels


@pytest.mark.parametrize("reader", [listed, from_lists])
@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("rose", "Rose"),
        ("1.0", "1"),
        ("1000", "1,000"),
        ("sea_lion", "sea lion"),
        ("sea-lake", "SeaLake"),
        ("grade 1", "grade01"),
        ("Hume's owl", "Hume\u2019s owl."),
    ],
)
def test_similar_labels_stop_until_the_user_merges_or_keeps_them(reader, common, rare):
    given = [rare, common, common, "other"]
    said = refusal(reader, *given)
    assert all(part in said for part in (repr(common), repr(rare), "--similar-labels merge"))
    assert reader(*given, similar_labels="merge") == [common, common, common, "other"]
    assert reader(*given, similar_labels="keep") == given


def test_signs_and_separate_numbers_make_labels_different():
    given = ["1", "-1", "10", "A", "A-", "A+", "1-2", "12", "v1.05", "v1.5", "C", "C++"]
    assert listed(*given) == given


@pytest.mark.parametrize("reader", [listed, from_lists])
def test_labels_are_compared_with_the_models_classes(reader):
    assert "'Rose' (the model's) and 'rose'" in refusal(reader, "rose", classes=["Rose"])
    assert reader("rose", "rose", classes=["Rose"], similar_labels="merge") == ["Rose", "Rose"]
    assert reader("rose", "Rose", classes=["Rose", "rose"]) == ["rose", "Rose"]
    assert "cannot choose" in refusal(reader, "ROSE", classes=["Rose", "rose"], similar_labels="merge")


def test_a_study_is_told_its_key_and_an_unknown_choice_is_refused():
    write("train/Rose/1.png", "train/tulip/2.png", "test/rose/3.png")
    assert "`similar_labels: merge`" in refusal(read, in_study=True)
    assert "merge or keep" in refusal(read, similar_labels=True)


def test_embed_refuses_a_second_backbone(capsys):
    with pytest.raises(SystemExit):
        main(["embed", "photos", "-o", "out", "--backbone", "dinov2-small", "--backbone", "resnet-50"])
    assert "--backbone: only one is supported" in capsys.readouterr().err

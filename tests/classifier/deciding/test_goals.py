"""Priors and shares as people type and save them."""

import numpy as np
import pytest

from aristotelian import AristotelianError
from aristotelian.classifier.decisions.goals import read_fraction, read_priors, read_recall

CLASSES = np.array(["=x", "007", "sea moss"])


def priors(tmp_path, text, encoding="utf-8"):
    (tmp_path / "priors.csv").write_text(text, encoding=encoding)
    return read_priors(tmp_path / "priors.csv", CLASSES)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "label,share\n=x,0.5\n007,0.3\nsea moss,0.2\n",
        "count,class,note\n5,=x,\n3,007,rare\n2,sea moss\n",
        "=x,500\r\n007,300\r\nsea moss,200",
        "sep=;\nKlasse;Anteil\n'=x;0,5\n7;0,3\nSea_Moss;0,2\n;\n",
        "Our mix\n\nclass\tshare\t\n=x\t50 %\t\n007\t30%\t\n sea moss \t20%\t\n",
        '=x,"5 000"\n007,3000\n"sea moss",2e3\n',
    ],
)
def test_a_table_of_priors_is_read_however_it_was_saved(tmp_path, text, encoding):
    assert priors(tmp_path, text, encoding) == pytest.approx({"=x": 0.5, "007": 0.3, "sea moss": 0.2})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("=x,1\n007,1\n", "no share for 'sea moss'"),
        ("sea mos,1\n=x,1\n007,1\n", "Did you mean 'sea moss'"),
        ("=x,1\n007,1\n7,1\nsea moss,1\n", "'007' is given twice"),
        ("=x,1\n007,0\nsea moss,1\n", "'007' the share '0'"),
        ("=x,1\n007,nan\nsea moss,1\n", "'007' the share 'nan'"),
        ("=x,1\n007,0,5\nsea moss,1\n", "just one of numbers"),
        ("=x,50%\n007,30\nsea moss,20\n", "add up to"),
        ("=x;6.705\n007;115\nsea moss;142\n", "thousands or a decimal"),
        ("path,label\na.png,007\n", "just one of numbers"),
        ("", "a column of the model's classes"),
    ],
)
def test_a_doubtful_table_of_priors_is_refused(tmp_path, text, message):
    with pytest.raises(AristotelianError, match=message):
        priors(tmp_path, text)


def test_a_share_is_a_fraction_or_a_percentage():
    assert [read_fraction(each, "It") for each in (0.9, "0,9", " 90 %")] == pytest.approx([0.9] * 3)
    assert read_recall({7: "0.5"}, CLASSES) == {"007": 0.5}
    for wrong in (90, 0, 1, "nan", "", "most"):
        with pytest.raises(AristotelianError, match="between 0 and 1"):
            read_fraction(wrong, "It")

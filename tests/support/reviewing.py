"""The awkward names in the reviewing tests' model, and the files that those tests read and write."""

import csv
from pathlib import Path

from aristotelian.classifier.model.file import load_model

CLASSES = {'=塔,"<img src=x onerror=alert(1)>': "china", "007": "flower", "NA": "digit"}
TOWER, FLOWER, DIGIT = CLASSES
# A tower among the flowers, in a folder whose name ends a script.
WRONG = "photos/007/</script><b>&amp;.png"
SMALL = ("--image-size", 56)


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def labels(path="my.model"):
    examples = load_model(Path(path)).examples
    return dict(zip(examples.names, examples.labels.tolist(), strict=True))


def changes(text):
    Path("changes.csv").write_text(text, encoding="utf-8")
    return "relabel", "my.model", "changes.csv"

"""The time of `fit` and the memory of `predict`, as whole commands: `make bench-photos FLOWERS=flower_photos`.

The model for `predict` sees 56 px, which shortens the wait and leaves all that could grow with the number of files.
"""

import shutil
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import pandas as pd
from measuring import ARISTOTELIAN, measure, publish

FITTED, PREDICTED = 100, (1000, 10_000)


def main(flowers: Path) -> None:
    photos = sorted(flowers.resolve().glob("*/*.jpg"))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for photo in photos[:: len(photos) // FITTED][:FITTED]:
            (folder / "labelled" / photo.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(photo, folder / "labelled" / photo.parent.name)
        measure([ARISTOTELIAN, "fit", "labelled", "-o", "small.model", "--image-size", 56], folder)
        fit = measure([ARISTOTELIAN, "fit", "labelled", "-o", "my.model"], folder)
        rows = [{"command": "fit", "photos": FITTED, "image_size": 224} | fit]
        for count in PREDICTED:
            (folder / str(count)).mkdir()
            for number, photo in zip(range(count), cycle(photos), strict=False):
                (folder / str(count) / f"{number}.jpg").symlink_to(photo)
            predict = measure([ARISTOTELIAN, "predict", "small.model", count], folder)
            rows.append({"command": "predict", "photos": count, "image_size": 56} | predict)
    publish("photos", pd.DataFrame(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Crops of scikit-learn's two photographs, as classes that a real backbone tells apart with ease."""

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits, load_sample_image


def crops(kind, count, seed=0):
    """`kind` is china, flower or digit."""
    random = np.random.default_rng(seed)
    if kind == "digit":
        chosen = random.choice(load_digits().images, count, replace=False)
        return [Image.fromarray((15 * digit).astype(np.uint8)).resize((64, 64)).convert("RGB") for digit in chosen]
    photo, (left, top) = Image.fromarray(load_sample_image(f"{kind}.jpg")), (150, 60) if kind == "flower" else (20, 50)
    corners = random.integers(0, 70, (count, 2)) + np.array([left, top])
    return [photo.crop((x, y, x + 280, y + 240)).resize((84, 72)) for x, y in corners]


def write_classes(folder, classes, count, seed=0):
    """`classes` maps each label to its kind."""
    for number, (label, kind) in enumerate(classes.items()):
        (folder / label).mkdir(parents=True, exist_ok=True)
        for position, image in enumerate(crops(kind, count, 100 * seed + number)):
            image.save(folder / label / f"{seed}-{position}.png")
    return folder

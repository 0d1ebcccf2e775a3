"""Each class's plain English name, by task, in the order of the sorted labels. They are model-labelled."""

NAMES = {
    "NEU steel": "crazing, inclusion, patches, pitted surface, rolled-in scale, scratches",
    "magnetic tiles": "blowhole, break, crack, no defect, uneven surface",
    "solar cells": "sound monocrystalline solar cell, defective monocrystalline solar cell, "
    "sound polycrystalline solar cell, defective polycrystalline solar cell",
    "brain MRI": "glioma, meningioma, no tumour, pituitary tumour",
    "RSSCN7 aerial": "grass, field, industry, river or lake, forest, residential area, parking lot",
    "hand signs": ", ".join(f"hand sign for {word}" for word in ("two", "three", "four", "five", "six", "seven")),
    "handwritten digits": ", ".join(f"the digit {digit}" for digit in "13589"),
    "miniImageNet, validation": "goose, white wolf, rhinoceros beetle, carton, combination lock, horizontal bar, "
    "miniskirt, poncho",
    "BloodMNIST": "basophil, eosinophil, erythroblast, immature granulocyte, lymphocyte, monocyte, neutrophil, "
    "platelet",
    "EuroSAT": "annual crop, forest, herbaceous vegetation, highway, industrial buildings, pasture, permanent crop, "
    "residential buildings, river, sea or lake",
    "HAM10000": "actinic keratosis, basal cell carcinoma, benign keratosis, dermatofibroma, melanoma, "
    "melanocytic nevus, vascular lesion",
    "BreastMNIST": "malignant, normal or benign",
    "PneumoniaMNIST": "normal, pneumonia",
    "RetinaMNIST": ", ".join(
        f"{grade} diabetic retinopathy" for grade in ("no", "mild", "moderate", "severe", "proliferative")
    ),
    "miniImageNet": "nematode, malamute, lion, bookshop, electric guitar, school bus, vase",
    "Flowers-102": "snapdragon, cape flower, wild pansy, water lily, frangipani, bougainvillea",
}


def names_of(task: str, labels: list[str]) -> list[str]:
    """Give the names of a task's sorted `labels`. Those of CIFAR and TrashNet are names already."""
    listed = NAMES.get(task) or NAMES.get(task.removesuffix(", validation"))
    return listed.split(", ") if listed else labels

"""`sweep.csv`, `all_way.csv` and `episodic.csv`."""

from aristotelian.protocols.scores import SIZE_COLUMNS
from aristotelian.report.material import Material, as_csv, summarise_episodes

_SETTING = ["study", "dataset", "backbone", "selection", "pooling", "layer", "depth", "stage", *SIZE_COLUMNS]
_SCORES = {
    "sweep": ["accuracy"],
    "all_way": ["metric", "trial", "accuracy", "balanced_accuracy", "auc", "identical_trials"],
    "episodic": ["metric", "shots", "episodes", "accuracy", "ci95", "ways", "views", "images_per_class"],
}
_CONDITIONS = ["split", "n_neighbors", "lda", "weights", "resolution", "image_size", "precision"]
_COUNTS = ["n_unlabelled", "n_labelled", "n_evaluated"]


def render(material: Material) -> dict[str, bytes]:
    scores = summarise_episodes(material.scores) if material.name == "episodic" else material.scores
    return {"csv": as_csv(scores[[*_SETTING, *_SCORES[material.name], *_CONDITIONS, *_COUNTS]])}

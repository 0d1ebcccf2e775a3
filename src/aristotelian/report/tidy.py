"""`sweep.csv`, `all_way.csv`, `episodic.csv` and `layer_episodes.csv`."""

from aristotelian.protocols.scores import SIZE_COLUMNS, commonest_class_share
from aristotelian.report.episodes import summarise_episodes
from aristotelian.report.inputs import POOL_COLUMNS, ReportInputs, as_csv

_SETTING = ["study", "dataset", "backbone", "selection", "pooling", "layer", "depth", "stage", *SIZE_COLUMNS]
_SCORES = {
    "sweep": ["accuracy"],
    "all_way": ["metric", "trial", "accuracy", "balanced_accuracy", "auc", "identical_trials"],
    "episodic": ["metric", "shots", "episodes", "accuracy", "ci95", "ways", "views", "images_per_class"],
}
_CONDITIONS = ["split", "n_neighbors", "lda", "weights", "resolution", "image_size", "precision"]
_COUNTS = ["n_unlabelled", "n_labelled", "n_evaluated"]


def render(inputs: ReportInputs) -> dict[str, bytes]:
    scores, kind = inputs.scores, inputs.name
    seed = ["seed"] if inputs.study.seeds else []
    if "episode" not in scores:
        rows = scores[[*_SETTING, *_SCORES[kind], *_CONDITIONS, *_COUNTS, *seed]]
        return {
            "csv": as_csv(rows.assign(commonest_class=commonest_class_share(scores)) if kind == "all_way" else rows)
        }
    # No layer or size is chosen for the episodes at every layer.
    setting = [column for column in _SETTING if kind == "episodic" or column not in ("selection", *SIZE_COLUMNS)]
    columns = [*setting, *_SCORES["episodic"], *_CONDITIONS, *_COUNTS, "ci95_images", *seed]
    pools = dict.fromkeys(scores.filter(POOL_COLUMNS), "Int64")
    return {"csv": as_csv(summarise_episodes(scores)[[*columns, *pools]].astype(pools))}

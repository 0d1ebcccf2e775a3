"""No evaluated image is fitted, and no test image or label bears on a choice made on validation."""

import pickle
import pkgutil

import numpy as np
import pytest
from support import standins, studies

from aristotelian import ConceptDictionary, HierarchicalEncoder
from aristotelian.datasets.store import ImageStore
from aristotelian.features import reader
from aristotelian.method import builtin
from aristotelian.method.base import Estimator
from aristotelian.method.paper import episodes
from aristotelian.protocols import alignment, sweep
from aristotelian.protocols.sampling.plan import Plan
from aristotelian.protocols.scores import load_scores
from aristotelian.protocols.selection import load_selection
from aristotelian.study.config.scope import Pair
from aristotelian.study.dag.score_nodes import scores_of

SAMPLED = [
    ("breastmnist", "sweep"),
    ("breastmnist", "all_way"),
    ("mini_imagenet", "sweep"),
    ("mini_imagenet", "episodic"),
]


def with_repeated_pictures():
    """Copies of held-out images among the training ones, and within a held-out class, as in public data."""
    arrays = standins.medmnist_arrays(classes=2)
    arrays["train_images"][:20] = np.concatenate([arrays["val_images"][:10], arrays["test_images"][:10]])
    mini = {name: pickle.loads(content) for name, content in standins.mini_imagenet_contents().items()}
    train, validation, test = (content["image_data"] for content in mini.values())
    for held_out in (validation, test):
        held_out[1::8] = held_out[0::8]
    train[:24] = np.concatenate([validation[::4], test[::4]])
    return {"medmnist/breastmnist.npz": standins.npz(arrays)} | {name: pickle.dumps(mini[name]) for name in mini}


@pytest.mark.parametrize("split", ["validation", "test"])
@pytest.mark.parametrize(("dataset", "experiment"), SAMPLED)
def test_no_evaluated_picture_is_among_the_fitted_ones(tmp_path, monkeypatch, dataset, experiment, split):
    studies.enter(tmp_path, monkeypatch, with_repeated_pictures())
    graph = studies.graph_of(
        {"selection": split, "all_way.split": split, "episodic.split": split, "episodic.queries": 2}
    )
    plan = Plan.load(studies.make(graph, graph.plan(dataset, experiment)))
    store = ImageStore(studies.make(graph, graph.store(dataset)))

    def pictures(rows):
        return {pixels.tobytes() for pixels in store.read(plan.images[rows.ravel()])}

    assert set(store.splits[plan.images[plan.evaluated.ravel()]]) == {split}
    assert pictures(plan.evaluated).isdisjoint(pictures(plan.unlabelled))
    tasks = (
        zip(plan.labelled, plan.evaluated, strict=True)
        if experiment == "episodic"
        else [(plan.labelled, plan.evaluated)]
    )
    for labelled, evaluated in tasks:
        assert pictures(evaluated).isdisjoint(pictures(labelled))


def spoil(monkeypatch, rows):
    """Overwrite the rows that a mask marks, in the one function through which every reader gets a shard."""
    read_shard = reader.read_shard

    def spoiled(path, start, *arguments):
        arrays, origin = read_shard(path, start, *arguments)
        return {name: np.where(rows[start : start + len(a), None], 7, a) for name, a in arrays.items()}, origin

    monkeypatch.setattr(reader, "read_shard", spoiled)


def only_evaluated(plan):
    """One episode's query may be another's support."""
    return np.isin(np.arange(len(plan)), np.setdiff1d(plan.evaluated, plan.labelled if plan.episodic else []))


def test_nothing_that_scores_reads_a_shard_in_another_way():
    readers = {path.stem for path in (standins.ROOT / "src").rglob("*.py") if "read_shard" in path.read_text()}
    assert readers == {"shards", "reader", "extract", "reuse"}


@pytest.mark.parametrize("experiment", ["methods", "ablations", "alignment"])
@pytest.mark.parametrize("dataset", ["breastmnist", "mini_imagenet"])
def test_no_evaluated_image_moves_anything_that_the_comparison_fits(tmp_path, monkeypatch, dataset, experiment):
    studies.enter(tmp_path, monkeypatch)
    methods = [module.name for module in pkgutil.iter_modules(builtin.__path__)]
    graph = studies.graph_of({"episodic.episodes": 2, "episodic.shots": [2], "comparison.methods": methods})
    nodes = scores_of(graph, experiment, Pair(dataset, "toy-vit"))
    paths, fitted = [studies.make(graph, node) for node in nodes], []

    def watching(original, position):
        def watched(*arguments, **options):
            fitted.append(np.asarray(arguments[position]).tobytes())
            return original(*arguments, **options)

        return watched

    for kind in Estimator._classes.values():
        if hasattr(kind, "fit"):
            monkeypatch.setattr(kind, "fit", watching(kind.fit, 1))
    monkeypatch.setattr(episodes, "fit_covariances", watching(episodes.fit_covariances, 0))
    monkeypatch.setattr(alignment, "unit_gram", watching(alignment.unit_gram, 0))

    def fits():
        fitted.clear()
        for path in paths:
            path.unlink()
        return [load_scores(studies.make(graph, node)).to_csv() for node in nodes], list(fitted)

    clean_scores, clean_fits = fits()
    spoil(monkeypatch, only_evaluated(Plan.load(nodes[0].inputs["plan"])))
    spoiled_scores, spoiled_fits = fits()
    assert spoiled_fits == clean_fits != []
    for spoiled, clean in zip(spoiled_scores, clean_scores, strict=True):
        assert (spoiled == clean) == (experiment == "alignment")


@pytest.mark.parametrize(("dataset", "experiment"), SAMPLED)
def test_no_evaluated_image_moves_anything_that_is_fitted(tmp_path, monkeypatch, dataset, experiment):
    """The protocols must keep to their plans: with the evaluated rows' features spoiled, every fit is the same."""
    studies.enter(tmp_path, monkeypatch)
    graph = studies.graph_of({"episodic.episodes": 2, "episodic.shots": [1]})
    scores = studies.make(graph, graph.scores(dataset, "toy-vit", experiment))
    plan = Plan.load(graph.plan(dataset, experiment).path)
    fitted = []

    def watch(owner, name, position):
        original = getattr(owner, name)

        def watched(*arguments):
            fitted.append(np.asarray(arguments[position]).tobytes())
            return original(*arguments)

        monkeypatch.setattr(owner, name, watched)

    for estimator in (HierarchicalEncoder, ConceptDictionary):
        watch(estimator, "fit", 1)
    for module, name in ((sweep, "principal_axes"), (sweep, "vocabulary"), (episodes, "fit_covariances")):
        watch(module, name, 0)

    def fits():
        fitted.clear()
        for path in (scores, *tmp_path.glob("data/studies/tiny/encoders/*/*/*")):
            path.unlink()
        return load_scores(studies.make(graph, str(scores)))["accuracy"].tolist(), list(fitted)

    clean_scores, clean_fits = fits()
    spoil(monkeypatch, only_evaluated(plan))
    spoiled_scores, spoiled_fits = fits()
    assert spoiled_fits == clean_fits != []
    assert spoiled_scores != clean_scores


def with_another_test_split():
    arrays = standins.medmnist_arrays(classes=2)
    # Other pictures, other labels and another count; some even recur in the training split.
    arrays["test_images"] = np.concatenate([255 - arrays["test_images"], arrays["train_images"][:9]])
    arrays["test_labels"] = (np.arange(39, dtype=np.uint8) // 5 % 3)[:, None]
    return {"medmnist/breastmnist.npz": standins.npz(arrays)} | standins.mini_imagenet_contents(seeds=(0, 1, 99))


@pytest.mark.parametrize(("selection", "unmoved"), [("validation", True), ("test", False)])
@pytest.mark.parametrize("dataset", ["breastmnist", "mini_imagenet"])
def test_the_test_split_bears_on_the_choice_only_when_asked_to(tmp_path, monkeypatch, dataset, selection, unmoved):
    outcomes = []
    for name, files in {"one": {}, "other": with_another_test_split()}.items():
        studies.enter(tmp_path / name, monkeypatch, files)
        graph = studies.graph_of({"selection": selection})
        choices = load_selection(studies.make(graph, graph.selection(dataset, "toy-vit")))
        outcomes.append((choices, load_scores(graph.scores(dataset, "toy-vit", "sweep").path).to_csv()))
    assert (outcomes[0] == outcomes[1]) == unmoved

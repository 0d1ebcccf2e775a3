"""Every built-in method is made of estimators that conform to scikit-learn, give scores and store themselves."""

import pkgutil
import subprocess
import sys
from importlib import import_module

import numpy as np
import pytest
from sklearn import clone
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from aristotelian import BlendedRidge, ConceptDictionary, FusedRidge, HierarchicalEncoder
from aristotelian.method import builtin
from aristotelian.method.base import Classifier, Encoder, Estimator
from aristotelian.method.linear.class_means import NearestCentroid, NearestMean
from aristotelian.method.linear.logistic import LogisticProbe
from aristotelian.method.linear.ridge import BalancedRidge, UncentredRidge
from aristotelian.method.linear.scaling import CentredNormalizer, Standardizer
from aristotelian.method.paper.words import RepairedWords
from aristotelian.method.selection.search import other_candidates
from aristotelian.method.spec import MethodSpec, Task
from aristotelian.method.tensors import as_tensor
from aristotelian.storage import Format

LAST = ("norm", "cls")
SPECS = [
    spec
    for module in pkgutil.iter_modules(builtin.__path__)
    for episodic in (False, True)
    for spec in import_module(f"{builtin.__name__}.{module.name}").contenders(
        Task(["block1", "norm"], ["mean", "cls"], {"block1": 6, "norm": 6}, 1, episodic)
    )
]
SPECS += [*other_candidates([LAST], LAST, 1), MethodSpec("words", [LAST], ConceptDictionary(3), RepairedWords(4, 5))]


def problem(width, classes=3):
    labels = np.array(["ant", "bee", "cat"])[np.arange(30) % classes]
    random = np.random.default_rng(0)
    features = random.normal(size=(2, 30, width)) + 2 * np.eye(width)[np.arange(30) % classes]
    return features[0], labels, features[1]


@parametrize_with_checks(
    [
        BlendedRidge(),
        BalancedRidge(),
        UncentredRidge(),
        NearestCentroid(),
        NearestMean(),
        LogisticProbe(),
        CentredNormalizer(),
    ]
)
def test_it_conforms_to_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.name)
def test_a_methods_estimators_come_back_from_a_file_with_their_settings_and_scores(spec, tmp_path):
    def stored(estimator):
        Format("test", 1).save_arrays(tmp_path / "arrays", estimator.to_arrays(), {})
        again = Estimator.from_arrays(Format("test", 1).load_arrays(tmp_path / "arrays")[0])
        assert type(again) is type(estimator)
        np.testing.assert_equal(again.get_params(), estimator.get_params())
        return again

    features, labels, queries = problem(6 * len(spec.columns))
    if spec.encoder is not None:
        assert isinstance(spec.encoder, Encoder)
        encoder = clone(spec.encoder).fit(features)
        assert stored(encoder).forward(as_tensor(queries)).numpy() == pytest.approx(encoder.transform(queries))
        features, queries = encoder.transform(features), encoder.transform(queries)
    assert isinstance(spec.classifier, Classifier)
    classifier = clone(spec.classifier).fit(features, labels)
    scores = classifier.scores(queries)
    assert (stored(classifier).scores(queries) == scores).all()
    assert stored(classifier).predict(queries).tolist() == [["ant", "bee", "cat"][best] for best in scores.argmax(1)]
    assert classifier.score(queries, labels) > 0.5


def test_a_stored_estimator_opens_in_a_process_that_has_not_imported_its_class(tmp_path):
    np.savez(tmp_path / "arrays", **BlendedRidge().fit(*problem(6)[:2]).to_arrays())
    code = "import numpy, aristotelian.method.base as base; print(base.Estimator.from_arrays(numpy.load('arrays.npz')))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "BlendedRidge()\n"


def test_arrays_of_another_kind_of_estimator_are_refused():
    arrays = HierarchicalEncoder().fit(problem(6)[0]).to_arrays()
    with pytest.raises(ValueError, match="holds a HierarchicalEncoder"):
        FusedRidge.from_arrays(arrays)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_probe_and_the_uncentred_ridge_are_scikit_learns(classes):
    features, labels, queries = problem(6, classes)
    features = Standardizer().fit_transform(features)
    probabilities = LogisticRegression(max_iter=1000).fit(features, labels).predict_proba(queries)
    assert np.exp(LogisticProbe().fit(features, labels).scores(queries)) == pytest.approx(probabilities)
    peer = RidgeClassifier(fit_intercept=False).fit(features, labels).decision_function(queries).reshape(30, -1)
    assert UncentredRidge().fit(features, labels).scores(queries)[:, -peer.shape[1] :] == pytest.approx(peer)

import numpy as np
import pytest
from hypothesis import assume, given
from scipy.spatial.distance import cdist
from scipy.stats import ortho_group
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import oracle
from support.problems import DISTANCES, classifier_settings, problems

from aristotelian import ConceptDictionary, HierarchicalEncoder


@parametrize_with_checks(
    [
        ConceptDictionary(),
        ConceptDictionary(metric="euclidean"),
        ConceptDictionary(metric="cosine"),
        ConceptDictionary(lda=False, covariance="pooled"),
    ]
)
def test_conforms_to_scikit_learn(estimator, check):
    check(estimator)


@given(problems(), classifier_settings)
def test_predicts_as_the_oracle_does(problem, settings):
    entries, labels, queries, _ = problem
    predicted = ConceptDictionary(**settings).fit(entries, labels).predict(queries)
    settings = {name.replace("lda", "use_lda"): value for name, value in settings.items()}
    assert (predicted == oracle.predict(queries, entries, labels, **settings)).all()


@given(problems() | problems(on_grid=True), classifier_settings)
def test_reordering_entries_and_renaming_classes_change_nothing(problem, settings):
    entries, labels, queries, random = problem
    # Nothing but their names tells apart two classes with the very same entries.
    contents = [str(sorted(entries[labels == label].tolist())) for label in set(labels)]
    assume(len(set(contents)) == len(contents))
    order, names = random.permutation(len(labels)), random.permutation(list("vwxyz"))
    before = ConceptDictionary(**settings).fit(entries, labels).predict(queries)
    after = ConceptDictionary(**settings).fit(entries[order], names[labels[order]]).predict(queries)
    assert (names[before] == after).all()


@given(problems(), classifier_settings)
def test_rotating_the_space_changes_nothing(problem, settings):
    entries, labels, queries, random = problem
    rotation = ortho_group.rvs(entries.shape[1], random_state=random)
    before = ConceptDictionary(**settings).fit(entries, labels).predict(queries)
    after = ConceptDictionary(**settings).fit(entries @ rotation, labels).predict(queries @ rotation)
    assert (before == after).all()


@given(problems() | problems(on_grid=True), classifier_settings)
def test_shares_have_one_winner_and_lie_within_a_vote_of_the_count(problem, settings):
    entries, labels, queries, _ = problem
    shares = ConceptDictionary(**settings).fit(entries, labels).predict_proba(queries)
    k = min(settings["n_neighbors"], len(entries))
    assert ((shares == shares.max(1, keepdims=True)).sum(1) == 1).all()
    votes = np.floor(shares * (k + 0.5) + 1e-9)
    assert (votes.sum(1) == k).all()
    assert (np.abs(shares * k - votes) < 1).all()


def test_a_tied_vote_goes_to_the_smaller_summed_distance():
    # The nearest entry is an "a", but the "b"s are nearer in sum: 5 against 10.
    dictionary = ConceptDictionary(4, "euclidean", lda=False).fit([[1], [9], [2], [3]], list("aabb"))
    assert dictionary.predict([[0]]) == ["b"]
    assert dictionary.predict_proba([[0]])[0] == pytest.approx([2 / 4.5, 2.5 / 4.5])


def test_equally_distant_entries_go_by_euclidean_distance():
    ray = np.outer([1, 2, 3, 10, 11, 12], [0.1, 0.7, 0.3])
    dictionary = ConceptDictionary(3, "cosine", lda=False).fit(ray, list("aaabbb"))
    assert dictionary.predict_proba(ray[[1, 4]] * 1.01).tolist() == [[1, 0], [0, 1]]


def test_cosine_after_a_two_class_lda_predicts_both_classes():
    labels = np.arange(60) % 2
    entries = 100 + np.random.default_rng(0).normal(size=(60, 5)) + 6 * labels[:, None]
    assert ConceptDictionary(metric="cosine").fit(entries, labels).score(entries, labels) == 1


@pytest.mark.parametrize("lda", [True, False])
@pytest.mark.parametrize("metric", DISTANCES)
@pytest.mark.parametrize("copies", [1, 7])
def test_a_class_with_no_variance_wins_its_own_queries_and_no_others(copies, metric, lda):
    centres = 10 * np.eye(3, 20)
    labels = np.repeat([0, 1, 2], [copies, 8, 30])
    noise = np.random.default_rng(0).normal(size=(2, len(labels), 20)) * (labels > 0)[:, None]
    entries, queries = centres[labels] + noise + 0.1
    predicted = ConceptDictionary(1, metric, lda).fit(entries, labels).predict(queries)
    assert ((predicted == 0) == (labels == 0)).all()


@pytest.mark.parametrize("lda", [True, False])
def test_at_the_default_k_a_class_with_no_variance_wins_only_its_own_queries(lda):
    labels = np.arange(5).repeat(8)
    noise = np.random.default_rng(0).normal(size=(2, 40, 30)) * (labels > 0)[:, None]
    entries, queries = 10 * np.eye(5, 30)[labels] + noise
    assert ((ConceptDictionary(lda=lda).fit(entries, labels).predict(queries) == 0) == (labels == 0)).all()


def test_a_class_too_small_ever_to_win_is_pointed_out():
    with pytest.warns(UserWarning, match="Class b has 3 entries.*n_neighbors to 5"):
        ConceptDictionary().fit(np.arange(11.0)[:, None], list("aaaaaaaabbb"))


@pytest.mark.parametrize("lda", [True, False])
@pytest.mark.parametrize("copies", [1, 3])
def test_with_no_variance_at_all_mahalanobis_is_euclidean(copies, lda):
    points = np.random.default_rng(0).normal(size=(44, 6))
    centres, queries = points[:4], points[4:]
    dictionary = ConceptDictionary(lda=lda).fit(centres.repeat(copies, 0), np.arange(4).repeat(copies))
    assert (dictionary.predict(queries) == cdist(queries, centres).argmin(1)).all()


def test_queries_are_judged_alone_whatever_the_step(monkeypatch):
    images, digits = load_digits(return_X_y=True)
    dictionary = ConceptDictionary().fit(images[:300], digits[:300])
    whole = dictionary.predict_proba(images[300:400])
    monkeypatch.setattr("aristotelian.method.paper.dictionary._PAIRS", 7 * 300)
    assert (dictionary.predict_proba(images[300:400]) == whole).all()


def test_the_estimators_classify_digits_in_a_pipeline():
    pipeline = make_pipeline(HierarchicalEncoder(3, n_components=32, n_words=16), ConceptDictionary())
    assert cross_val_score(pipeline, *load_digits(return_X_y=True), cv=3).mean() > 0.88


def test_a_bad_parameter_is_named():
    with pytest.raises(ValueError, match=r"'metric'.*Got 'manhattan'"):
        ConceptDictionary(metric="manhattan").fit([[0], [1]], [0, 1])

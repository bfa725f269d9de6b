import numpy as np
import pytest
from scipy.spatial.distance import cdist

from nbwlabel.labeling.model import NOISE, Model, Points


def pool(count=200, hints=None, seed=0):
    """Three classes, in a view that shows them and one of pure noise."""
    rng = np.random.default_rng(seed)
    truth = np.arange(count) % 3
    views = [0.6 * np.eye(3)[truth] + rng.normal(0, 0.15, (count, 3)), rng.normal(0, 0.4, (count, 3))]
    hints = np.zeros((count, 3)) if hints is None else np.eye(3)[hints] - 1 / 3
    return Points([view.astype(np.float32) for view in views], hints.astype(np.float32)), truth


def reference_kernel(model, first, second):
    views = zip(model.weights, first.views, second.views, strict=True)
    return 1 + sum(weight * np.exp(-cdist(a, b, "sqeuclidean")) for weight, a, b in views)


def test_the_posterior_is_that_of_a_gaussian_process():
    points, truth = pool()
    model = Model(points[:30], truth[:30])
    gram = reference_kernel(model, points[:30], points[:30]) + NOISE * np.eye(30)
    across = reference_kernel(model, points, points[:30])
    posterior = model.posterior(points)
    np.testing.assert_allclose(
        posterior.scores, across @ np.linalg.solve(gram, np.eye(3)[truth[:30]]), atol=1e-4
    )
    variance = 2 - np.diag(across @ np.linalg.solve(gram, across.T))
    np.testing.assert_allclose(posterior.variance, variance, atol=1e-4)


def test_left_out_scores_equal_a_refit_without_that_answer():
    points, truth = pool(20)
    model = Model(points, truth)
    gram = reference_kernel(model, points, points) + NOISE * np.eye(20)
    for row in range(20):
        rest = np.delete(np.arange(20), row)
        refit = gram[row, rest] @ np.linalg.solve(gram[np.ix_(rest, rest)], np.eye(3)[truth[rest]])
        np.testing.assert_allclose(model.left_out[row], refit, atol=1e-4)


def test_the_answers_choose_the_view_that_shows_the_classes():
    points, truth = pool()
    assert Model(points[:40], truth[:40]).weights[0] > 0.7


@pytest.mark.parametrize(("shift", "least", "most"), [(0, 0.6, 1), (1, 0, 0)])
def test_hints_are_believed_only_if_the_answers_bear_them_out(shift, least, most):
    points, truth = pool(hints=(np.arange(200) + shift) % 3)
    model = Model(points[:20], truth[:20])
    assert least <= model.belief <= most
    assert (model.probabilities(points).argmax(axis=1) == truth).mean() > 0.95


def test_a_class_with_no_answer_has_no_probability_whatever_the_hints_say():
    points, truth = pool(hints=np.arange(200) % 3)
    probabilities = Model(points[[0, 1, 3, 4]], truth[[0, 1, 3, 4]]).probabilities(points)
    assert not probabilities[:, 2].any()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_identical_samples_with_opposite_answers_get_even_odds():
    points, _ = pool()
    probabilities = Model(points[[0, 0]], np.array([0, 1])).probabilities(points[[0]])
    np.testing.assert_allclose(probabilities, [[0.5, 0.5, 0]], atol=1e-3)

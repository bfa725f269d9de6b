import numpy as np
from scipy.stats import norm

from nbwlabel.selection.questions import _expected_gains


def test_gains_follow_the_expected_overshoot_of_a_normal_move():
    rng = np.random.default_rng(0)
    covariance = rng.normal(size=(6, 300)).astype(np.float32)
    spread, margins, copies = (rng.uniform(0.5, 2, size).astype(np.float32) for size in (6, 300, 300))
    move = np.abs(covariance) / spread[:, None]
    z = margins / move
    exact = (move * (norm.pdf(z) - z * norm.cdf(-z))) @ copies / norm.pdf(0)
    np.testing.assert_allclose(_expected_gains(covariance, spread, margins, copies), exact, rtol=0.25)

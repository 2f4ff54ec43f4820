"""The examples' share of the say, before any label has judged the voters."""

import numpy as np
import pytest

from deap_cmgp import StreamClassifier
from deap_cmgp.stream.say import Say


def test_the_share_that_is_shown_is_the_one_that_votes():
    X = np.random.default_rng(0).normal(size=(80, 2))
    model = StreamClassifier(random_state=0).fit(X, X[:, 0] > 0)
    model.state_.say = Say()
    assert model.examples_.say == pytest.approx((0.55 + 0.05 + 0.05) / (0.45 + 0.55 + 0.05 + 0.05))

import numpy as np
import pytest

from deap_cmgp import cmgp


class Boxes(cmgp.Gaussians):
    def membership(self, gp_out):
        return 1.0 * (abs(self.standardise(gp_out)) <= 1)


class Dips(cmgp.Gaussians):
    def membership(self, gp_out):
        return 1 - super().membership(gp_out)


@pytest.mark.parametrize(
    ("shape", "classes"), [(cmgp.Gaussians, [0, 1, 1]), (Boxes, [0, 0, 1]), (Dips, [1, 0, 0])]
)
def test_a_team_predicts_with_the_membership_that_a_subclass_defines(shape, classes):
    wrappers = shape(np.array([0, 1]), np.array([0.0, 2.0]), np.array([1.5, 1.0]))
    team = cmgp.Team(["x", "x"], wrappers, 2, lambda programs, X: np.tile(X.T, (2, 1)))
    X = np.array([[0.0], [1.4], [2.5]], np.float32)  # The middle row is in both boxes.
    assert team.predict(X).tolist() == classes
    expected = wrappers.membership(np.tile(X.T, (2, 1)))
    np.testing.assert_allclose(team.memberships(X), expected, atol=1e-6)
    assert shape.__name__.removesuffix("s") in str(team)

import numpy as np
import pytest

from deap_cmgp import cmgp


def update(outcomes, learners, tests):
    outcomes = np.array(outcomes, bool)
    masks = (
        np.isin(np.arange(n), chosen)
        for n, chosen in zip(outcomes.shape, (learners, tests), strict=True)
    )
    return [np.flatnonzero(mask).tolist() for mask in cmgp.ipca(outcomes, *masks)]


@pytest.mark.parametrize(
    ("newcomer", "learners", "tests"),
    [
        ([1, 1, 0, 0], [0], [0]),  # It ties.
        ([1, 0, 0, 0], [0], [0]),  # It is dominated.
        ([1, 0, 1, 1], [0, 1], [0, 2]),  # It trades off, and one point shows that.
        ([1, 1, 0, 1], [1], [0, 3]),  # It dominates.
    ],
)
def test_ipca_entry_by_hand(newcomer, learners, tests):
    assert update([[1, 1, 0, 0], newcomer], [0], [0]) == [learners, tests]


def test_no_point_enters_when_an_archived_one_makes_the_distinction():
    assert update([[1, 0, 0], [0, 1, 1]], [0], [0, 2]) == [[0, 1], [0, 2]]


def candidates(membership):
    n = len(membership)
    wrappers = cmgp.Gaussians(np.ones(n, int), np.zeros(n), np.ones(n))
    return cmgp.Candidates(list(range(n)), wrappers, np.array(membership, float))


@pytest.mark.parametrize("seed", range(20))
def test_archives_stay_non_dominated_and_bounded(seed):
    rng = np.random.default_rng(seed)
    points = cmgp.Points(rng.normal(size=(12, 2)), np.arange(12) % 2)
    offered, archive = candidates(rng.random((60, 12))), cmgp.Archive(1, points[:0])
    cmgp.updateArchive(
        archive,
        offered,
        points,
        np.zeros(12, bool),
        None,
        max_learners=8,
        max_points=6,
        purity=None,
    )
    outcomes = (offered.membership[archive.programs] >= 0.5) == (points.y == 1)
    at_least_as_good = (outcomes[:, None] >= outcomes[None]).all(axis=2)
    np.testing.assert_array_equal(at_least_as_good, np.eye(len(outcomes)))
    assert 1 <= len(archive.programs) <= 8
    assert np.bincount(archive.points.y).max() <= 3


def test_a_new_point_replaces_its_nearest_neighbour_in_a_full_half():
    points = cmgp.Points(np.array([[0.0], [10.0], [9.0], [9.1]]), np.array([1, 1, 1, 0]))
    archive = cmgp.Archive(1, points[[0, 1, 3]], programs=[0])
    offered = candidates([[1, 1, 0, 0], [1, 1, 1, 0]])
    own = np.array([True, True, False, True])
    cmgp.updateArchive(archive, offered, points, own, None, max_points=4, purity=None)
    assert archive.programs == [1]
    assert archive.points.X.ravel().tolist() == [0, 9, 9.1]


@pytest.mark.parametrize(("purity", "kept"), [(0.9, [0]), (None, [0, 1])])
def test_the_purity_gate_keeps_out_a_learner_that_covers_everything(purity, kept):
    points = cmgp.Points(np.zeros((20, 1)), np.repeat([1, 0], 10))
    archive = cmgp.Archive(1, points[:0])
    offered = candidates([[1] * 8 + [0] * 12, [1] * 20])
    cmgp.updateArchive(archive, offered, points, np.zeros(20, bool), None, purity=purity)
    assert archive.programs == kept

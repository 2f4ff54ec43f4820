import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from deap_cmgp import stream
from deap_cmgp.stream.active.surges import surge_chance
from deap_cmgp.stream.geometry import trending
from deap_cmgp.stream.space import LEAST_RADIUS, Space


def space_of(X, is_text=None):
    none = np.zeros(X.shape[1], bool)
    return Space.of(X, none if is_text is None else np.array(is_text), none)


def test_distances_against_scipy():
    X = np.random.default_rng(0).uniform(-1, 1, (300, 7)) * np.arange(1, 8) + 50
    space, standard = space_of(X), stats.zscore(X)
    points = space.coordinates(X)
    expected = cdist(standard[:30], standard)
    np.testing.assert_allclose(
        space.distances(points[:, :30], points) * space.radius, expected, atol=1e-4
    )


@pytest.mark.parametrize("columns", [1, 4, 6])
def test_nearest_rows_against_scipy(columns):
    X = np.random.default_rng(0).uniform(-1, 1, (700, columns))
    space, standard = space_of(X), stats.zscore(X)
    points, apart = space.coordinates(X), cdist(standard, standard)
    expected = apart[:50, 50:].min(axis=1) / space.radius
    assert space.nearest(points[:, :50], points[:, 50:]) == pytest.approx(expected, abs=1e-4)
    hasty, is_far = space.nearest(points[:, :50], points[:, 50:], enough=0.6), expected > 0.6
    assert hasty[is_far] == pytest.approx(expected[is_far], abs=1e-4)
    assert (hasty[~is_far] <= 0.6).all()
    np.fill_diagonal(apart, np.inf)
    assert space.spacings(X) == pytest.approx(apart.min(axis=1), abs=1e-5)
    radius = max(np.quantile(apart.min(axis=1), 0.97), LEAST_RADIUS)
    assert space.radius == pytest.approx(radius, abs=1e-5)


def test_the_newest_rows_are_in_order_wherever_the_ring_ends():
    history = stream.History(10)
    for size in [3, 4, 5, 1, 10, 7]:
        rows = history.seen + np.arange(size)
        history.append(stream.Window(rows, rows[:, None] * 2.0, *[rows] * 7))
        for n in (1, 6, 10, 50):
            expected = np.arange(history.seen)[-min(n, 10) :]
            assert history.last(n).rows.tolist() == expected.tolist()
            assert history.newest("X", n).ravel().tolist() == (2 * expected).tolist()


def test_each_kind_of_cell_adds_what_was_worked_by_hand():
    # A number with a spread of 1, a category that differs half of the time, and a constant.
    space = space_of(np.array([[-1.0, 7, 5], [1, 8, 5]]), [False, True, False])
    others = np.array([[2, 7, 5], [1e9, 7, 5], [np.nan, 7, 5], [0, 9e9, 5], [0, 7, 5.1]])
    distances = space.distances(
        space.coordinates(np.array([[0.0, 7, 5]])), space.coordinates(others)
    )
    assert (distances[0] * space.radius) ** 2 == pytest.approx([4, 6, 6, 4, 6])


def test_a_placeholder_does_not_flatten_its_column():
    X = np.random.default_rng(0).normal(size=(1000, 1))
    X[0] = -1e30
    assert space_of(X).spreads[0] == pytest.approx(1, abs=0.1)


def test_only_a_column_that_keeps_moving_one_way_trends():
    t, noise = np.arange(1000.0), np.random.default_rng(0).normal(size=1000)
    gappy = np.where(t % 3, t, np.nan)
    X = np.c_[
        t + 20 * noise, -t, t % 400, gappy, noise, noise + 9 * (t > 500), np.sin(t / 50), 0 * t
    ]
    assert trending(X).tolist() == [True] * 4 + [False] * 4


def test_a_counter_that_wraps_a_little_too_often_stays_what_it_was():
    X = np.arange(1000.0)[:, None] % [300, 300, 100]  # They start again 3, 3 and 9 times.
    assert trending(X, np.array([True, False, True])).tolist() == [True, False, False]


@pytest.mark.parametrize("odd", [11, 14, 21, 60])
def test_surge_chance_against_scipy(odd):
    expected = stats.hypergeom.sf(odd - 1, 1200, 60, 200)
    assert surge_chance(odd, 200, 60, 1200) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("wrong", [{"lag": 2}, {"audit": np.nan}, {"capacity": 0}])
def test_a_setting_out_of_range_is_named(wrong):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} must be from"):
        stream.ActiveSettings(**wrong)


def test_three_percent_of_familiar_rows_are_novel():
    rng = np.random.default_rng(0)
    state = stream.StreamState(None, stream.Examples.of(rng.normal(size=(1000, 4)), [0] * 1000))
    novelty = stream.noveltyByDistance(state, rng.normal(size=(4000, 4)))
    assert np.mean(novelty > stream.NOVEL) == pytest.approx(0.03, abs=0.015)


def test_a_full_memory_drops_redundant_rows_and_keeps_a_rare_kind():
    rng = np.random.default_rng(0)
    X = np.vstack([[[5.0, 5.0]], rng.random((99, 2))])
    state = stream.StreamState(None, stream.Examples.of(X, [0] * 100))
    for _ in range(100):
        stream.mergeUpToCapacity(
            state, stream.Examples.of(rng.random((3, 2)), [0] * 3), capacity=100
        )
    assert 99 <= len(state.memory) <= 100
    assert state.memory.X[0].tolist() == [5, 5]


@pytest.mark.parametrize("n_new", [1, 100])
def test_a_full_memory_of_many_small_classes_takes_from_each_in_turn(n_new):
    rng, y = np.random.default_rng(0), np.arange(2000) % 100
    state = stream.StreamState(None, stream.Examples.of(y[:, None] + rng.random((2000, 2)), y))
    stream.mergeUpToCapacity(state, stream.Examples.of(y[:n_new, None] + [0.5, 0.5], y[:n_new]))
    assert set(np.bincount(state.memory.y)) == {19, 20}

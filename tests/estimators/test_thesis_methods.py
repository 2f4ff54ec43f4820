from copy import deepcopy
from functools import cache
from itertools import chain, islice

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from deap_cmgp import CMGPClassifier, StreamClassifier, experiments
from deap_cmgp.data import drifting_stream
from deap_cmgp.stream.thesis.patterns import hamming

DETECTORS = ["ent", "ent-pa", "bv-gp", "bv-pattern"]
CHANGE = 1500


def blobs(n, seed, second_centre=3):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    return rng.normal(scale=0.3, size=(n, 3)) + y[:, None] * second_centre, y


@cache
def first_fit(seed):
    """All of the thesis's methods start from the same team."""
    return StreamClassifier(None, "baseline", random_state=seed).fit(*blobs(400, seed))


def stream_of(seed, second_centre):
    parts = blobs(CHANGE, seed + 10), blobs(2000, seed + 20, second_centre)
    return map(np.concatenate, zip(*parts, strict=True))


@cache
def replay(method, seed, second_centre):
    X, y = stream_of(seed, second_centre)
    return deepcopy(first_fit(seed)).set_params(method=method).run(X, y.__getitem__), y


def accuracy_at_the_end(result, y):
    return np.mean((result.predictions == y)[-1000:])


def test_the_planted_change_defeats_a_frozen_team_in_all_but_one_seed():
    scores = [accuracy_at_the_end(*replay("baseline", seed, -3)) for seed in range(4)]
    assert scores == pytest.approx([0.5, 1, 0.5, 0.5], abs=0.03)


# The detectors that use no labels see a change only through the team's programs. Under seed 1 the
# same ones recognise the class in its new place. Under seed 3 the memberships hardly move.
@pytest.mark.parametrize(
    ("method", "late_seeds"), [("ent", []), ("ent-pa", []), ("bv-gp", [3]), ("bv-pattern", [1])]
)
def test_a_detector_fires_on_a_planted_change_and_retraining_mends_it(method, late_seeds):
    for seed in range(4):
        result, y = replay(method, seed, -3)
        is_prompt = any(CHANGE <= alarm.row < CHANGE + 250 for alarm in result.alarms)
        assert is_prompt == (seed not in late_seeds)
        assert accuracy_at_the_end(result, y) > 0.95


@pytest.mark.parametrize("method", DETECTORS)
def test_a_detector_is_mostly_quiet_without_a_change(method):
    assert sum(len(replay(method, seed, 3)[0].alarms) for seed in range(4)) <= 2


def test_bv_gp_gets_only_the_labels_of_windows_that_raised_an_alarm():
    result, _ = replay("bv-gp", 0, -3)
    windows = [row for alarm in result.alarms for row in range(alarm.row - 99, alarm.row + 1)]
    assert result.requested.tolist() == windows != []


def test_bv_pattern_sees_a_new_cluster_that_bv_gp_misses():
    table, changes = drifting_stream("new-class", seed=0, n_changes=1)
    found = {}
    for method in ("bv-gp", "bv-pattern"):
        report = experiments.replay(
            StreamClassifier(None, method, random_state=0), table, block="block"
        )
        found[method] = any(0 <= alarm.row - changes[0] < 300 for alarm in report.alarms)
    assert found == {"bv-gp": False, "bv-pattern": True}


def test_hamming_against_scipy():
    a, b = np.random.default_rng(0).random((2, 20, 9)) < 0.4
    np.testing.assert_allclose(hamming(a, b), 9 * cdist(a, b, "hamming"))


def test_the_baseline_takes_no_label_and_the_filters_take_all():
    assert len(replay("baseline", 0, -3)[0].requested) == 0
    assert replay("ent", 0, -3)[0].requested.tolist() == list(range(3500))


def test_the_thesiss_step_of_one_row_raises_false_alarms():
    def alarms(seed):
        estimator, (X, y) = CMGPClassifier("thesis", generations=4), stream_of(seed, 3)
        model = StreamClassifier(estimator, "ent", spacing=1, random_state=seed)
        model.fit(*blobs(400, seed))
        for rows in np.split(X, 35):
            yield from model.run(rows, y.take).alarms

    assert len(list(islice(chain(alarms(1), alarms(0)), 3))) == 3


def test_retraining_takes_a_quarter_of_the_generations():
    estimator = CMGPClassifier("thesis", generations=8)
    model = StreamClassifier(estimator, "bv-gp", random_state=0).fit(*blobs(400, 0))
    X, y = blobs(300, 1, second_centre=-3)
    retrains = len(model.run(X, y.__getitem__).retrains)
    assert retrains > 0
    assert model.state_.learner.evolution.generation == 8 + 2 * retrains

import random

import numpy as np
import pytest
from deap import base, tools
from sklearn.datasets import make_blobs

from deap_cmgp import cmgp, lgp, presets

X, y = make_blobs(600, centers=[(-4, 0), (0, 4), (4, 0)], random_state=0)


@pytest.fixture
def toolbox():
    toolbox = base.Toolbox()
    presets.thesis(toolbox, lgp.InstructionSet(2), random.Random(0))
    return toolbox


def test_it_learns_three_classes_in_deaps_manner(toolbox):
    population, best = toolbox.population(n=90), tools.ParetoFront()
    first = list(population)
    stats = tools.Statistics(len)
    stats.register("size", np.mean)
    team, logbook = cmgp.eaCMGP(population, toolbox, X[:400], y[:400], 20, stats, best, False)
    assert np.mean(team.predict(X[400:]) == y[400:]) > 0.9
    assert population != first
    assert len(population) <= 90
    assert len(best)
    assert logbook.select("gen") == list(range(1, 21))
    assert logbook[-1]["size"] == np.mean([len(p) for p in population])


def test_every_evaluation_goes_through_map_whatever_the_training_sets_size(toolbox):
    mapped, rows, execute = [], [], toolbox.execute

    def counting_map(task, batches):
        mapped.extend(len(programs) for programs, _ in batches)
        return map(task, batches)

    toolbox.register("map", counting_map)
    toolbox.register("execute", lambda programs, X: rows.append(len(X)) or execute(programs, X))
    many = np.tile(X, (100, 1)), np.tile(y, 100)
    _, logbook = cmgp.eaCMGP(toolbox.population(n=60), toolbox, *many, 5, verbose=False)
    assert sum(mapped) == sum(logbook.select("nevals"))
    assert max(rows) <= 3 * (50 + 50)


def test_classes_stop_one_by_one(toolbox):
    verdicts = iter([True, False, False, True, False, True])
    toolbox.register("stop", lambda *_: next(verdicts))
    _, logbook = cmgp.eaCMGP(toolbox.population(n=90), toolbox, X, y, 50, verbose=False)
    assert logbook.select("settled") == [0, 1, 2, 3]


def test_samples_are_balanced_and_follow_the_weights():
    training = cmgp.TrainingSet(np.arange(103)[:, None], [0] * 100 + [1] * 3, [1] * 100 + [3, 1, 0])
    sample = cmgp.sampleBalanced(training, size=40, rng=random.Random(0))
    assert np.bincount(sample.y).tolist() == [40, 40]
    assert np.bincount(sample.X[sample.y == 1, 0].astype(int))[100:].tolist() == [30, 10]


def test_the_gaussian_fits_the_densest_cluster_and_takes_its_centres_class():
    gp_out = np.array([[0, 20, 49, 50, 51, 80, 100]], np.float32)
    for labels in ([0, 0, 0, 1, 0, 0, 0], [1, 1, 1, 0, 1, 1, 1]):
        points = cmgp.Points(np.zeros((7, 1)), np.array(labels))
        wrapper = cmgp.wrapDensest(gp_out, points, None, np.zeros((2, 7)))
        assert wrapper.labels[0] == labels[3]
        assert (wrapper.centres[0], wrapper.widths[0]) == pytest.approx((50, np.sqrt(2 / 3)))


def test_a_constant_program_gets_a_width():
    points = cmgp.Points(np.zeros((4, 1)), np.array([0, 1, 0, 1]))
    gp_out = np.zeros((1, 4), np.float32)
    assert cmgp.wrapDensest(gp_out, points, None, np.zeros((2, 4))).membership(gp_out).min() == 1


def test_objectives_by_hand():
    membership = np.array([[1.0, 0.5, 0.8, 0.1]])
    wrapper = cmgp.Gaussians(np.array([0]), np.zeros(1), np.ones(1))
    points, demand = cmgp.Points(np.zeros((4, 1)), np.array([0, 0, 1, 0])), np.array([[0, 1, 0, 1]])
    scores = cmgp.evalObjectives(cmgp.Candidates([[None] * 3], wrapper, membership), points, demand)
    assert scores[0] == pytest.approx([0.25 + 0.64, 1, 3])


def test_the_nearest_gaussian_wins_even_where_all_memberships_are_zero():
    wrappers = cmgp.Gaussians(np.array([0, 1]), np.array([0.0, 10.0]), np.ones(2))
    team = cmgp.Team(["a", "b"], wrappers, 2, lambda programs, X: np.tile(X.T, (2, 1)))
    assert team.predict(np.array([[-900.0], [4], [6], [900]])).tolist() == [0, 0, 1, 1]

import copy

import numpy as np
import pytest
from deap import base, tools

from deap_cmgp import xcs
from deap_cmgp.xcs import steps
from deap_cmgp.xcs.sparse import WIDE


def multiplexer(n, seed):
    X = np.random.default_rng(seed).random((n, 6))
    bits = X >= 0.5
    return X, bits[np.arange(n), 2 + 2 * bits[:, 0] + bits[:, 1]].astype(int)


def trained(n, toolbox=None, **settings):
    population = xcs.Population.empty(6, 2, xcs.Settings(**settings), seed=0)
    return xcs.eaXCS(population, toolbox or base.Toolbox(), *multiplexer(n, 0), verbose=False)[0]


def by_hand(*rules, n_classes=2):
    """Rules of one feature, each as (low, high, class, prediction, fitness, experience)."""
    population = xcs.Population.empty(1, n_classes, xcs.Settings(population_size=10), seed=0)
    r, n = population.rules, len(rules)
    fields = (r.bounds[0, 0], r.bounds[1, 0], r.action, r.prediction, r.fitness, r.experience)
    for field, values in zip(fields, zip(*rules, strict=True), strict=True):
        field[:n] = values
    r.numerosity[:n], r.set_size[:n], r.counts[0] = 1, 1, n
    return population


def test_it_solves_the_real_valued_multiplexer():
    X, y = multiplexer(5000, 1)
    rewards = xcs.vote(trained(100_000), X, min_experience=1, distance=0.1)
    assert np.mean(rewards.argmax(axis=1) == y) >= 0.98


@pytest.mark.parametrize("traditional", [False, True])
def test_the_toolbox_and_compiled_drivers_agree(traditional):
    toolbox = base.Toolbox()
    toolbox.register("deletion_votes", xcs.voteDeletion)
    settings = {
        "population_size": 150,
        "mutate_class": traditional,
        "balance_deletion": not traditional,
    }
    compiled, stepped = trained(3000, **settings), trained(3000, toolbox, **settings)
    assert compiled.rules.numerosity[: len(compiled)].sum() == 150 > len(compiled)
    for a, b in zip(compiled.rules, stepped.rules, strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize("specified", [0.01, 0.17])  # The second overflows the lists.
def test_listing_the_conditions_of_a_wide_table_changes_nothing(specified):
    X = np.random.default_rng(0).random((60, WIDE)).repeat(10, axis=0)
    y, toolbox = (X[:, 0] > 0.5).astype(int), base.Toolbox()
    toolbox.register("deletion_votes", xcs.voteDeletion)  # This driver tests every input.
    settings = xcs.Settings(40, theta_ga=2, supervised=True, specified=specified, spread=1.5)
    listed, plain = (
        xcs.eaXCS(xcs.Population.empty(WIDE, 2, settings, seed=0), each, X, y, verbose=False)[0]
        for each in (base.Toolbox(), toolbox)
    )
    assert listed.rules.numerosity[: len(listed)].sum() == 40
    assert all(map(np.array_equal, listed.rules, plain.rules))
    one_by_one = [xcs.vote(listed, [x])[0] for x in X[::10]]
    assert np.any(one_by_one)
    np.testing.assert_array_equal(xcs.vote(listed, X[::10]), one_by_one)


@pytest.mark.parametrize(
    ("name", "operator"),
    [
        ("select", tools.selBest),
        ("mate", lambda a, b: (a, b)),
        ("mutate", lambda rule: (rule,)),
        ("deletion_votes", lambda population: np.ones(len(population))),
    ],
)
def test_a_registered_operator_changes_what_runs(name, operator):
    toolbox = base.Toolbox()
    toolbox.register(name, operator)
    stock, changed = trained(600, population_size=100), trained(600, toolbox, population_size=100)
    assert not np.array_equal(stock.rules.bounds, changed.rules.bounds)


def test_statistics_and_the_logbook():
    stats, best = tools.Statistics(lambda rule: rule.numerosity), tools.HallOfFame(1)
    stats.register("copies", sum)
    population = xcs.Population.empty(6, 2, xcs.Settings(population_size=60), seed=0)
    _, logbook = xcs.eaXCS(
        population, base.Toolbox(), *multiplexer(500, 0), 200, stats, best, False
    )
    assert logbook.select("gen", "copies") == ([200, 400, 500], [60, 60, 60])
    assert len(best[0]) == 6


def test_matching_against_numpy():
    rules = trained(500).experienced()
    for x in np.random.default_rng(0).choice([0, 0.3, 0.6, 1], (50, 6)).astype(np.float32):
        inside = np.clip(x, rules.bounds[0].T, rules.bounds[1].T) == x
        assert steps.match_set(rules, x).tolist() == np.flatnonzero(inside.all(axis=1)).tolist()


def test_an_update_by_hand():
    rules = by_hand((0, 1, 0, 1000, 0.5, 9), (0, 1, 0, 875, 0.5, 9)).rules
    steps.update(rules, np.arange(2), 1000.0, xcs.Settings())
    assert rules.prediction[:2] == pytest.approx([1000, 900])
    assert rules.error[:2] == pytest.approx([0, 20], abs=1e-6)
    accuracy = 0.1 * 2.0**-5
    assert rules.fitness[:2] == pytest.approx(0.4 + 0.2 * np.array([1, accuracy]) / (1 + accuracy))


@pytest.mark.parametrize(("experience", "copies"), [(21, [2]), (20, [1, 1])])
def test_only_a_proven_parent_subsumes(experience, copies):
    population = by_hand((0.1, 0.9, 0, 1000, 1, experience))
    steps.insert(population.rules, np.array([[0.2], [0.8]]), 0, (0, 0), population.settings)
    assert population.experienced().numerosity.tolist() == copies


def test_balanced_deletion_spares_the_class_with_few_rules():
    population = by_hand(*[(0, 1, 0, 1000, 1, 5)] * 3, (0, 1, 1, 1000, 1, 5))
    assert xcs.voteDeletion(population).tolist() == [9, 9, 9, 1]
    population.settings = xcs.Settings(balance_deletion=False)
    assert xcs.voteDeletion(population).tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize(("mutate_class", "classes"), [(False, {1}), (True, {0, 2})])
def test_class_mutation(mutate_class, classes):
    rules, settings = (
        by_hand((0, 1, 1, 0, 1, 0)).rules,
        xcs.Settings(mu=1, mutate_class=mutate_class),
    )
    rng = np.random.default_rng(0)
    mutants = (
        xcs.mutIntervals(xcs.Rule(rules, 0), n_classes=3, settings=settings, rng=rng)
        for _ in range(30)
    )
    assert {rule.action for (rule,) in mutants} == classes


def test_close_match_and_the_experience_filter_by_hand():
    population = by_hand((0, 0.4, 0, 1000, 0.2, 9), (0.7, 1, 1, 1000, 0.6, 2))
    assert xcs.vote(population, [[0.5]]).tolist() == [[0, 0]]
    assert xcs.vote(population, [[0.5]], distance=0.01).tolist() == [[1, 0]]
    assert xcs.vote(population, [[0.5]], distance=0.25)[0] == pytest.approx([0.25, 0.75])
    assert xcs.vote(population, [[0.8]], distance=0.25, min_experience=3).tolist() == [[1, 0]]


def test_the_traditional_test_gives_unseen_rows_the_default_and_works_on_a_copy():
    population = by_hand((0, 0.4, 0, 1000, 0.2, 9), n_classes=3)
    before = copy.deepcopy(population.rules)
    assert xcs.traditional_test(population, [[0.2], [0.9]], default_class=2).tolist() == [0, 2]
    assert all(map(np.array_equal, before, population.rules))


def test_matching_agrees_with_a_plain_test_of_every_interval():
    rng, population = np.random.default_rng(0), xcs.Population.empty(12, 2)
    rules = population.rules
    rules.counts[0] = 3000
    rules.bounds[:] = np.sort(rng.uniform(-1, 2, rules.bounds.shape), axis=0).clip(0, 1)
    rules.bounds[1, :, :3000:50], rules.bounds[0, :, :3000:50] = 1, 0
    for x in rng.uniform(-0.5, 1.5, (50, 12)).clip(0, 1).astype(np.float32):
        lower, upper = rules.bounds[:, :, :3000].transpose(0, 2, 1)
        expected = np.flatnonzero(((lower <= x) & (x <= upper)).all(axis=1))
        assert steps.match_set(rules, x).tolist() == expected.tolist()


def test_deletion_draws_in_proportion_to_the_votes():
    population, votes = xcs.Population.empty(1, 2, seed=0), np.zeros(300)
    population.rules.counts[0], population.rules.numerosity[:] = 300, 5000
    votes[[5, 127, 299]] = 1, 2, 5
    for _ in range(4000):
        steps.delete(population.rules, votes, population.rng)
    deleted = 5000 - population.rules.numerosity[:300]
    assert deleted == pytest.approx(votes * 500, rel=0.1)


def test_the_reports_deletion_is_in_proportion_to_the_rows_seen():
    population = by_hand(*[(0, 1, 0, 1000, 1, 5)] * 3, (0, 1, 1, 1000, 1, 5))
    population.rules.seen[:] = 9, 89
    assert xcs.voteByInstances(population).tolist() == [10, 10, 10, 90]


def test_the_reports_close_match_is_only_for_unmatched_rows_within_the_distance():
    population = by_hand((0, 0.4, 0, 100, 0.2, 9), (0.45, 0.6, 1, 1000, 0.6, 9))
    rows = [[0.39], [0.65], [0.9]]
    assert xcs.vote(population, rows, distance=0.1).tolist() == [[0, 1]] * 3
    literal = xcs.vote(population, rows, distance=0.1, literal=True)
    assert literal == pytest.approx(np.array([[0.1, 0], [0, 1], [0, 0]]))


@pytest.mark.parametrize(("greedy", "rules"), [(True, 1), (False, 2)])
def test_the_reports_steps_cover_only_when_nothing_matches(greedy, rules):
    population = by_hand((0, 1, 0, 1000, 1, 5))
    population.settings = population.settings._replace(greedy=greedy)
    xcs.eaXCS(population, base.Toolbox(), [[0.5]], [1], verbose=False)
    assert len(population) == rules


def test_compaction_by_hand():
    population = by_hand(
        (0, 0.2, 0, 1000, 0.9, 9), (0, 0.5, 0, 1000, 0.5, 9), (0.3, 1, 1, 700, 0.5, 9)
    )
    X = np.linspace(0, 1, 100, dtype=np.float32)[:, None]
    short = xcs.compact(population.rules, X, (X[:, 0] > 0.5).astype(int))
    assert short.bounds[:, 0].T.tolist() == [[0, 0.5], [0, 1]]
    assert short.classes.tolist() == [0, 1]
    assert (short.coverage.tolist(), short.accuracy.tolist()) == ([0.5, 0.5], [1, 1])

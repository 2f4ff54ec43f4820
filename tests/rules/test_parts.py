"""The default learner's parts, each against a plain version or a case worked by hand."""

import random
from dataclasses import replace
from functools import partial
from itertools import combinations, product
from math import inf, nan

import numpy as np
import pytest
from deap_cmgp.rules.archive import Member
from scipy.optimize import minimize
from scipy.special import comb, expit, log_expit

from deap_cmgp import cmgp, lgp, rules
from deap_cmgp.cmgp import Band, Factor, OneOf, Rule, Score
from deap_cmgp.rules import scanning
from deap_cmgp.rules.factors import columns_of
from deap_cmgp.rules.rounding import tidied
from deap_cmgp.rules.rows import Rows

ISET = lgp.InstructionSet(3, operators=["add", "sub", "mul", "div"])
A, B, C = (Factor((column,)) for column in range(3))
FREE = rules.Prices(0, 0, 0, 0, 0, ridge=0, sharpness=0, known=set(), sizes={})
KEYS = np.array([1.0, 2.0, 3.0, 4.0, nan])
SETS = [
    OneOf((A,), categories, or_missing, negated)
    for categories in [(), (1.0,), (1.0, 2.0), (2.0, 3.0)]
    for or_missing, negated in product([False, True], repeat=2)
]


def rows_of(X):
    return Rows(np.array(X, float), partial(lgp.execute, iset=ISET, dtype=float))


def formula(code):
    program = lgp.parse(code, ISET)
    return Factor(columns_of(program), program)


def task_under(score, n=1500):
    """Return rows whose labels are drawn with the probabilities that `score` gives them."""
    rng = np.random.default_rng(0)
    rows, offsets = rows_of(rng.normal(size=(n, 3))), rng.normal(0, 0.3, n)
    y = (rng.random(n) < expit(score.total(rows) - offsets)) * 1
    return rules.Task(rows, y, 1, rng.uniform(0.5, 1.5, n), offsets, score.total(rows), {})


@pytest.mark.parametrize(
    ("band", "expected"),
    [
        (Band((A,), low=2, high=6, soft=1), [0, 0.25, 0.5, 1, 1, 0.5, 0, 0]),
        (Band((A,), low=2, soft=2, if_missing=0.3), [0.25, 0.375, 0.5, 0.75, 1, 1, 1, 0.3]),
        (Band((A,), high=3.5), [1, 1, 1, 1, 0, 0, 0, 0]),
    ],
)
def test_a_bands_degrees_by_hand(band, expected):
    cells = np.array([1, 1.5, 2, 3, 4, 6, inf, nan])[:, None]
    assert band.degrees(rows_of(cells).values).tolist() == expected


def test_a_sum_with_a_ratio_by_hand():
    ratio = formula("r0 = copy(x0); r0 = r0 / x1")
    band = Band((ratio, C), (1.0, -2.0), low=0, soft=2, if_missing=0.1)
    rows = rows_of([[6, 2, 1], [0, 5, 0.5], [6, 0, 1], [nan, 2, 1], [6, 2, nan]])
    assert band.degrees(rows.values).tolist() == [0.75, 0.25, 0.1, 0.1, 0.1]


def test_a_score_by_hand():
    edge, kind = Band((B,), low=0, soft=1), OneOf((A,), (1.0, 3.0), or_missing=True)
    score = Score(-1, (Rule(4, (edge, kind)), Rule(2, (kind.opposite(),))))
    rows = rows_of([[1, 0], [2, 9], [3, 0.5], [nan, 9], [1, nan]])
    assert score.total(rows).tolist() == [1, 1, 2, 3, -1]
    assert score.columns == (1, 0, 0)


def test_a_term_is_a_mention_in_the_formula():
    iset = lgp.InstructionSet(3, operators=["add", "mul", lgp.Operator("wave", 1, np.cos)])
    code = "r1 = copy(x2); r0 = copy(x0); r0 = r0 + x1; r0 = wave(r0); r0 = r0 * r0"
    assert columns_of(lgp.parse(code, iset), iset) == (0, 1, 0, 1)


def test_and_also_has_the_truth_table_of_and():
    values = rows_of(KEYS[:, None]).values
    for first, second in product(SETS, repeat=2):
        both = first.degrees(values) * second.degrees(values)
        assert first.and_also(second).degrees(values).tolist() == both.tolist()


def test_a_turned_rule_gives_the_same_score():
    rows = rows_of(KEYS[:, None])
    edges = [Band((A,), low=2.5, soft=1, if_missing=0.2), Band((A,), high=1.5)]
    for condition in SETS + edges:
        score = Score(1, (Rule(3, (condition,)),))
        assert score.turned(0).rules[0].weight == -3
        assert score.turned(0).total(rows) == pytest.approx(score.total(rows))
    assert Score(0, (Rule(1, (Band((A,), low=0, high=1),)),)).turned(0) is None
    assert Score(0, (Rule(1, tuple(edges)),)).turned(0) is None


def two_rules(bias, first, second, low, high, soft, tilt, end, width):
    band = Band((A,), low=low, high=high, soft=soft)
    edge = Band((B, C), (1.0, tilt), high=end, soft=width)
    return Score(bias, (Rule(first, (band,)), Rule(second, (edge,))))


TRUTH = [-1, 4, -3, -0.8, 0.9, 0.5, 0.5, 0.2, 1.0]
START = [0, 1, -1, -0.5, 1.2, 0.6, 0.1, 0.0, 1.5]


@pytest.mark.parametrize(("ridge", "sharpness"), [(0, 0), (2, 3)])
def test_the_fit_reaches_the_optimum_that_scipy_finds(ridge, sharpness):
    task, prices = task_under(two_rules(*TRUTH)), replace(FREE, ridge=ridge, sharpness=sharpness)
    spreads = task.rows.standardised[2]

    def objective(score):
        margins = (score.total(task.rows) - task.offsets) * (1 - 2 * task.y)
        total = task.weights @ np.logaddexp(0, margins)
        for weight, (band,) in score.rules:
            own = [spreads[factor.columns[0]] for factor in band.factors]
            slopes = np.multiply(band.coefficients, own) / (2 * band.soft)
            total += ridge * weight**2 / 2 + sharpness * np.log(1 + slopes @ slopes) / 2
        return total

    best = minimize(lambda numbers: objective(two_rules(*numbers)), TRUTH).fun
    fit = rules.fitNumbers(two_rules(*START), task, prices, iterations=50)
    assert objective(two_rules(*START)) > best + 100
    assert objective(fit.score) == pytest.approx(best, abs=1)  # It stops when gains are small.
    assert fit.loss + fit.cost(prices) == pytest.approx(objective(fit.score), abs=0.01)


def test_the_fit_recovers_a_constant_inside_a_formula():
    def score(centre):
        factor = formula(f"r0 = copy(x0); r0 = r0 - {centre}; r0 = r0 * x1")
        return Score(-3, (Rule(6, (Band((factor,), low=0, soft=0.5),)),))

    fit = rules.fitNumbers(score(0.1), task_under(score(0.7)), FREE, iterations=50)
    assert fit.score.factors[0].constants == pytest.approx([0.7], abs=0.1)


def test_the_fit_finds_how_far_a_gap_holds():
    truth = Score(-3, (Rule(6, (Band((A,), low=0, soft=1, if_missing=0.7),)),))
    X = np.random.default_rng(1).normal(size=(3000, 1))
    X[::3] = nan
    rows, ones = rows_of(X), np.ones(len(X))
    y = (np.random.default_rng(2).random(len(X)) < expit(truth.total(rows))) * 1
    start = truth.with_rule(0, Rule(2, (Band((A,), low=0, soft=1),)))
    fitted = rules.fitNumbers(start, rules.Task(rows, y, 1, ones, 0 * ones, ones, {}), FREE).score
    assert expit(fitted.total(rows)[0]) == pytest.approx(y[::3].mean(), abs=0.02)


def gain_of(inside, g, h, sign):
    excess = g[inside].sum() - h[inside].sum() * g.sum() / h.sum()
    curvature = h[inside].sum() * h[~inside].sum() / h.sum() + scanning.STEADY
    return excess**2 / (2 * curvature) if excess * sign >= 0 else 0


@pytest.mark.parametrize("sign", [-1.0, 0.0, 1.0])
@pytest.mark.parametrize("seed", range(5))
def test_the_interval_is_the_best_of_all(seed, sign):
    rng = np.random.default_rng(seed)
    values = np.append(np.arange(scanning.PROBES), rng.integers(-1, 17, 90)).astype(float)
    values[-12:] = nan
    g, h, price = rng.normal(size=len(values)), rng.random(len(values)), 0.3
    nets = [
        gain_of((low < values) & (values < high) | (gaps & np.isnan(values)), g, h, sign)
        - price * (low > np.nanmin(values) and high < np.nanmax(values))
        for low, high in combinations(np.arange(-2.5, 18), 2)
        for gaps in (False, True)
    ]
    bins = scanning.binned(values[None], np.arange(scanning.PROBES))
    found = scanning.best_intervals(bins, np.ones((1, len(g))), np.array([sign]), g, h, price)
    net, first, end, gaps = found[0, 0]
    assert net == pytest.approx(max(nets))
    inside = np.where(np.isnan(values), gaps, (first <= bins[0]) & (bins[0] < end)) > 0
    is_band = first > 0 and end < scanning.GAPS
    assert gain_of(inside, g, h, sign) - price * is_band == pytest.approx(net)


@pytest.mark.parametrize("sign", [-1.0, 1.0])
@pytest.mark.parametrize("seed", range(5))
def test_the_set_is_the_best_of_all(seed, sign):
    # With equal curvatures, the best set of each size is sure to be among those that are scanned.
    codes, h = np.arange(70, dtype=np.int32) % 7, np.full(70, 0.25)
    g = np.random.default_rng(seed).normal(size=70)
    nets = {
        chosen: gain_of(np.isin(codes, chosen), g, h, sign) - 0.5 * np.log(comb(7, size) / 2)
        for size in range(1, 7)
        for chosen in combinations(range(7), size)
    }
    found, order = scanning.best_sets(codes, 9, np.ones((1, 70)), np.array([sign]), g, h, 0.5)
    net, size, n = found[0]
    inside, outside = order[0, : int(size)], order[0, int(size) : int(n)]
    assert net == pytest.approx(max(nets.values()))
    assert nets[tuple(sorted(inside))] == pytest.approx(net)
    assert sorted([*inside, *outside]) == list(range(7))


def test_each_region_is_searched_as_if_it_had_only_its_own_rows():
    rng = np.random.default_rng(0)
    bins = scanning.binned(rng.normal(size=(4, 300)), np.arange(scanning.PROBES))
    g, h, regions = rng.normal(size=300), rng.random(300), rng.random((3, 300)) ** 4
    signs = np.array([1.0, -1.0, 0.0])
    together = scanning.best_intervals(bins, regions, signs, g, h, 0.3)
    for region, sign, found in zip(regions, signs, together, strict=True):
        own = region > scanning.FAINT
        weighted = (g * region)[own], (h * region)[own]
        everywhere = np.ones((1, own.sum()))
        alone = scanning.best_intervals(bins[:, own].copy(), everywhere, sign[None], *weighted, 0.3)
        assert found == pytest.approx(alone[0])


@pytest.mark.parametrize("seed", range(5))
def test_a_packed_score_gives_what_its_conditions_give_one_by_one(seed):
    rng = random.Random(seed)
    rows = rows_of(np.random.default_rng(seed).choice([*KEYS, 0, -2.5, 1e300], (200, 3)))
    ratio = formula("r0 = copy(x1); r0 = r0 / x2")
    conditions = [
        *SETS,
        Band((B,), low=1.5),
        Band((C,), high=2.0, soft=1.5, if_missing=0.3),
        Band((B, C), (1.0, -0.5), low=-1.0, high=2.0, soft=0.7, if_missing=1.0),
        Band((ratio, A), (1.0, 0.25), low=1.0, soft=2.0),
    ]
    rules = [Rule(rng.gauss(), (c, *rng.sample(conditions, rng.randrange(3)))) for c in conditions]
    score = Score(0.5, tuple(rules))
    trace, active = score.trace(rows), np.array([rule.degrees(rows.values) for rule in rules])
    assert trace.degrees.tolist() == [c.degrees(rows.values).tolist() for c in score.conditions]
    assert trace.active.tolist() == active.tolist()
    assert score.total(rows) == pytest.approx(0.5 + [rule.weight for rule in rules] @ active)


def test_a_rule_on_a_column_that_is_not_there_is_refused():
    with pytest.raises(IndexError, match="not among these 2"):
        Score(0, (Rule(1, (Band((C,), low=0),)),)).total(rows_of([[1, 2]]))


def test_a_tasks_loss_and_probabilities_against_scipy():
    margins = np.r_[np.linspace(-40, 40, 199), -1e6, 1e6]
    y, weights = np.arange(len(margins)) % 2, np.linspace(0.5, 2, len(margins))
    for chosen in (slice(-2), slice(None)):
        parts = y[chosen], 1, weights[chosen], 0 * margins[chosen], margins[chosen]
        task = rules.Task(rows_of(np.zeros((len(parts[0]), 3))), *parts, {})
        assert task.probabilities == pytest.approx(expit(margins[chosen]), rel=1e-7)
        losses = -weights * log_expit(margins * (2 * y - 1))
        assert task.loss == pytest.approx(losses[chosen].sum(), rel=1e-8)


def test_a_band_that_lacks_a_factor_is_tilted_towards_it():
    def leaning_on(*more):
        band = Band((A, *more), (1.0, *[-0.6] * len(more)), low=0.0, soft=1.0)
        return Score(-3, (Rule(6, (band,)),))

    task = task_under(leaning_on(C)).under(leaning_on())
    best, *_ = rules.growBest(leaning_on(), task, FREE, [], 0)
    (band,) = best.conditions
    assert band.factors == (A, C)
    assert -1 < band.coefficients[1] < -0.3


def test_prunings_estimates_are_those_of_a_least_squares_refit():
    edges = [Band((factor,), low=0.2, soft=1) for factor in (A, B, C)]
    score = Score(0.5, (Rule(2, (edges[0], edges[1])), Rule(-1, (edges[1],)), Rule(1, (edges[2],))))
    task = task_under(score)
    roots, options = np.sqrt(task.curvatures), list(rules.pruneWeakest(score, task, FREE))
    for net, smaller in options:
        active = [np.ones(len(task)), *(rule.degrees(task.rows.values) for rule in smaller.rules)]
        rise = np.sum((roots * (smaller.total(task.rows) - task.scores)) ** 2) / 2
        if len(smaller.rules) < len(score.rules):
            least = np.linalg.lstsq((active * roots).T, task.scores * roots)[1][0] / 2
            assert -net == pytest.approx(least, rel=1e-4)
            assert rise == pytest.approx(least, rel=1e-4)
        else:
            assert 0 < rise < task.loss
    assert sorted(len(smaller.rules) for _, smaller in options) == [2, 2, 2, 3, 3]
    assert [net for net, _ in options] == sorted((net for net, _ in options), reverse=True)


@pytest.mark.parametrize("seed", range(5))
def test_the_front_is_the_teams_that_nothing_beats(seed):
    sizes = np.random.default_rng(seed).integers(0, 12, (60, 2)).tolist()
    members = [Member(terms, noise - terms, ()) for terms, noise in sizes]
    archive = cmgp.RuleArchive()
    for member in members:
        rules.updateFront(archive, member)
    unbeaten = {
        a
        for a in members
        if not any(b != a and b.terms <= a.terms and b.loss <= a.loss for b in members)
    }
    assert archive.front == sorted(unbeaten)


@pytest.mark.parametrize("seed", range(5))
def test_rounding_changes_few_predictions(seed):
    score = two_rules(*TRUTH * np.random.default_rng(seed).uniform(0.8, 1.2, len(TRUTH)))
    rows = task_under(score).rows
    rounded = tidied(score, rows)
    assert np.mean((rounded.total(rows) > 0) == (score.total(rows) > 0)) > 0.98
    for weight, (band,) in rounded.rules:
        numbers = [weight, band.low, band.high, band.soft, *band.coefficients]
        assert numbers == np.round(numbers, 2).tolist()


def test_tidying_joins_equal_rules_and_drops_idle_ones():
    rare, never, always = OneOf((A,), (1.0,)), OneOf((A,), (9.0,)), Band((A,), low=-50, soft=1)
    rules = Rule(2, (rare,)), Rule(5, (never,)), Rule(-1, (rare.opposite(),))
    score = Score(0, (*rules, Rule(0.5, (rare, always))))
    assert tidied(score, rows_of(KEYS[:4, None])) == Score(-1, (Rule(3.5, (rare,)),))


def test_a_sample_stands_for_all_the_rows():
    task = task_under(two_rules(*TRUTH), 10_000)
    sample = rules.sampleDoubtful(task, size=1000, rng=random.Random(0))
    assert len(sample) == pytest.approx(1000, rel=0.15)
    assert sample.loss == pytest.approx(task.loss, rel=0.05)
    assert sample.weights.sum() == pytest.approx(task.weights.sum(), rel=0.1)


@pytest.mark.parametrize("usual", [0.0, 0.01, 1.0])
def test_rounding_errors_are_not_the_spread_of_a_column_that_is_mostly_one_value(usual):
    X = np.random.default_rng(0).random((200, 3))
    X[:, 0] = usual + 0.5 * (np.arange(200) % 20 == 1)
    factor = Factor((0, 1), lgp.parse("r0 = copy(x0); r0 = r0 - 0.3 * x1", ISET))
    assert rows_of(X).basis(factor).spread == pytest.approx(0.5)


def test_rounding_keeps_a_rule_whose_rows_are_not_the_typical_ones():
    X = np.tile([0.0, 1.0, 0.0], (200, 1))
    X[0, 0], X[-10:, 0] = 1e-4, 1
    code = "r0 = copy(x0); r1 = copy(x1); r1 = r1 - 10.03; r0 = r0 * r1"
    band = Band((Factor((0, 1), lgp.parse(code, ISET)),), high=-4.0, soft=1.0)
    rows = rows_of(X)
    (rule,) = tidied(Score(-2.0, (Rule(5.0, (band,)),)), rows).rules
    assert rule.degrees(rows.values).tolist() == [0] * 190 + [1] * 10

"""The default learner's parts, each against a plain version or a case worked by hand."""

import random
from dataclasses import replace
from functools import partial
from itertools import combinations, product
from math import inf, nan

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import comb, expit, log_expit

from deap_cmgp import lgp, rules
from deap_cmgp.rules import Band, Factor, OneOf, Rule, Score, scanning
from deap_cmgp.rules.draft import Draft
from deap_cmgp.rules.factors import columns_of
from deap_cmgp.rules.features import Features
from deap_cmgp.rules.rounding import tidied
from deap_cmgp.rules.rows import Rows
from deap_cmgp.rules.state import Member
from deap_cmgp.rules.task import Task

ISET = lgp.InstructionSet(3, operators=["add", "sub", "mul", "div"])
EXECUTE = partial(lgp.execute, iset=ISET, dtype=float)
A, B, C = (Factor((column,)) for column in range(3))
FREE = rules.Prices(0.0, 0.0, 0.0, 0.0, ridge=0.0, sharpness=0.0)
KEYS = np.array([1.0, 2.0, 3.0, 4.0, nan])
SETS = [
    OneOf((A,), categories, or_missing, negated)
    for categories in [(), (1.0,), (1.0, 2.0), (2.0, 3.0)]
    for or_missing, negated in product([False, True], repeat=2)
]


def rows_of(X):
    return Rows(np.array(X, float), EXECUTE)


def formula(code):
    program = lgp.parse(code, ISET)
    return Factor(columns_of(program), program)


def features_of(X, text_columns=()):
    training = rules.TrainingSet(X, np.zeros(len(X), int), text_columns=text_columns)
    training.X, training.y = np.array(X, float), np.zeros(len(X))  # In their own order, with twins.
    return Features(training, EXECUTE)


def task_of(features, y, weights, offsets, scores):
    targets, rows = np.array([y, weights, offsets], np.float32), np.arange(len(y), dtype="u4")
    return Task(features, 1.0, 1, rows, targets, np.array(scores, np.float32))


def task_under(score, n=1500, X=None):
    """Return rows whose labels are drawn with the probabilities that `score` gives them."""
    rng = np.random.default_rng(0)
    features = features_of(rng.normal(size=(n, 3)) if X is None else X)
    scores, offsets = score.total(features.rows), rng.normal(0, 0.3, n)
    y = rng.random(n) < expit(scores - offsets)
    return task_of(features, y, rng.uniform(0.5, 1.5, n), offsets, scores)


def task_with(g, h, features):
    task = task_of(features, *np.zeros((4, len(g))))
    task.residuals, task.curvatures = np.array([g, h], np.float32)
    return task


def fitted(score, task, prices=FREE):
    return rules.fitNumbers(Draft.of(score, task.features), task, prices, iterations=50)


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


@pytest.mark.parametrize(("ridge", "sharpness"), [(0.0, 0.0), (2.0, 3.0)])
def test_the_fit_reaches_the_optimum_that_scipy_finds(ridge, sharpness):
    task, prices = task_under(two_rules(*TRUTH)), replace(FREE, ridge=ridge, sharpness=sharpness)
    y, weights, offsets = task.targets

    def objective(score):
        total = weights @ np.logaddexp(0, (score.total(task.features.rows) - offsets) * (1 - 2 * y))
        for vote, (band,) in score.rules:
            spreads = [task.features[factor.columns[0]].spread for factor in band.factors]
            slopes = np.multiply(band.coefficients, spreads) / (2 * band.soft)
            total += ridge * (3 * np.hypot(3, vote) - 9) + sharpness * np.log1p(slopes @ slopes) / 2
        return total

    best = minimize(lambda numbers: objective(two_rules(*numbers)), TRUTH).fun
    fit = fitted(two_rules(*START), task, prices)
    assert objective(two_rules(*START)) > best + 100
    assert objective(fit.score()) == pytest.approx(best, abs=1)  # It stops when gains are small.
    assert fit.loss + prices.of(fit) == pytest.approx(objective(fit.score()), abs=0.01)


def test_the_fit_recovers_a_constant_inside_a_formula():
    def score(centre):
        factor = formula(f"r0 = copy(x0); r0 = r0 - {centre}; r0 = r0 * x1")
        return Score(-3, (Rule(6, (Band((factor,), low=0, soft=0.5),)),))

    fit = fitted(score(0.1), task_under(score(0.7)))
    assert fit.score().factors[0].constants == pytest.approx([0.7], abs=0.1)


def test_the_fit_finds_how_far_a_gap_holds():
    truth = Score(-3, (Rule(6, (Band((A,), low=0, soft=1, if_missing=0.7),)),))
    X = np.random.default_rng(1).normal(size=(3000, 1))
    X[::3] = nan
    features, ones = features_of(X), np.ones(len(X))
    y = np.random.default_rng(2).random(len(X)) < expit(truth.total(features.rows))
    start = Score(-3, (Rule(2, (Band((A,), low=0, soft=1),)),))
    score = fitted(start, task_of(features, y, ones, 0 * ones, ones)).score()
    assert expit(score.total(features.rows)[0]) == pytest.approx(y[::3].mean(), abs=0.02)


def test_the_fit_keeps_a_ramp_within_the_values_that_occur():
    X = np.random.default_rng(1).uniform(0, 10, (1500, 1))
    wide = Score(-8, (Rule(16, (Band((A,), low=5, soft=20),)),))
    fit = fitted(wide, task := task_under(wide, X=X))
    (edge,) = fit.score().conditions
    assert X.min() - 1e-6 <= edge.low - edge.soft < edge.low + edge.soft <= X.max() + 1e-6
    assert fit.loss <= task.loss


def gain_of(inside, g, h, sign):
    excess = g[inside].sum() - h[inside].sum() * g.sum() / h.sum()
    curvature = h[inside].sum() * h[~inside].sum() / h.sum() + scanning.EXTRA_CURVATURE
    return excess**2 / (2 * curvature) if excess * sign >= 0 else -inf


@pytest.mark.parametrize("sign", [-1.0, 0.0, 1.0])
@pytest.mark.parametrize("seed", range(5))
def test_the_interval_beats_every_edge_and_finds_a_planted_band(seed, sign):
    rng = np.random.default_rng(seed)
    values = rng.integers(5, size=300).astype(np.float32)
    values[-30:] = nan
    h, everywhere = rng.random(300), np.ones((1, 300), np.float32)
    for planted in (0, sign or 1):
        g = rng.normal(size=300) + planted * (abs(values - 1.5) < 1)
        task = task_with(g, h, features_of(values[:, None]))
        found = scanning.scan(task, values[None], everywhere, np.array([sign]), 0.3, None)
        (first, end, gaps), bins, net = found.choices[0, 0], found.bins[0], found.gains[0, 0]
        inside = np.where(np.isnan(values), gaps, (first <= bins) & (bins < end)) > 0
        is_band = first > 0 and end < scanning.GAPS
        assert gain_of(inside, g, h, sign) - 0.3 * is_band == pytest.approx(net, rel=1e-4)
        for cut, gaps in product(values[found.probes], (False, True)):
            for edge in (values > cut, values < cut):
                rival = gain_of(edge | gaps & np.isnan(values), g, h, sign)
                assert not edge.any() or rival <= net + 1e-4
    assert set(values[:-30][inside[:-30]]) == {1, 2}


@pytest.mark.parametrize("sign", [-1.0, 1.0])
@pytest.mark.parametrize("seed", range(5))
def test_the_set_is_the_best_of_all(seed, sign):
    # With equal curvatures, the best set of each size is sure to be among those that are scanned.
    codes, h = np.arange(70) % 7, np.full(70, 0.25)
    g = np.random.default_rng(seed).normal(size=70)
    nets = {
        chosen: gain_of(np.isin(codes, chosen), g, h, sign) - 0.5 * np.log(comb(7, size) / 2)
        for size in range(1, 7)
        for chosen in combinations(range(7), size)
    }
    task, ones = task_with(g, h, features_of(codes[:, None], [0])), np.ones((1, 70), np.float32)
    found = scanning.scan(task, ones[:0], ones, np.array([sign]), 0, 0.5)
    size, n, _ = found.choices[0, 0]
    assert found.gains[0, 0] == pytest.approx(max(nets.values()), rel=1e-5)
    assert max(nets, key=nets.get) == tuple(sorted(found.orders[0, :size]))
    assert sorted(found.orders[0, :n]) == list(range(7))


def test_a_region_weights_the_rows_of_its_search():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(4, 300)).astype(np.float32)
    g, h, regions = rng.normal(size=300), rng.random(300), rng.uniform(-1, 1, (3, 300)).clip(0)
    task, signs = task_with(g, h, features_of(numbers.T)), np.array([1.0, -1.0, 0.0])
    found = scanning.scan(task, numbers, regions.astype(np.float32), signs, 0, None)
    for r, v in product(range(3), range(4)):
        (first, end, _), bins = found.choices[r, v], found.bins[v] - scanning.BINS * v
        gain = gain_of((first <= bins) & (bins < end), g * regions[r], h * regions[r], signs[r])
        assert found.gains[r, v] == pytest.approx(gain, rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_score_and_its_draft_give_what_the_conditions_give_one_by_one(seed):
    rng = random.Random(seed)
    features = features_of(np.random.default_rng(seed).choice([*KEYS, 0, -2.5], (200, 3)))
    ratio, rows = formula("r0 = copy(x1); r0 = r0 / x2"), features.rows
    conditions = [
        *SETS,
        Band((B,), low=1.5),
        Band((C,), high=2.0, soft=1.5, if_missing=0.3),
        Band((B, C), (1.0, -0.5), low=-1.0, high=2.0, soft=0.7, if_missing=1.0),
        Band((ratio, A), (1.0, 0.25), low=1.0, soft=2.0),
    ]
    own = [Rule(rng.gauss(), (c, *rng.sample(conditions, rng.randrange(3)))) for c in conditions]
    score, active = Score(0.5, tuple(own)), np.array([rule.degrees(rows.values) for rule in own])
    expected, draft = 0.5 + [rule.weight for rule in own] @ active, Draft.of(score, features)
    assert score.active(rows).tolist() == active.tolist()
    assert score.total(rows) == pytest.approx(expected)
    assert draft.score().total(rows) == pytest.approx(expected)
    task = task_of(features, *np.zeros((4, 200)))
    for each in (draft, *map(draft.turned, filter(draft.is_reversible, draft.rules))):
        assert task.under(each).scores == pytest.approx(expected, abs=1e-4)


ABOVE, HIGHER = Band((A,), low=0, soft=1), Band((A,), low=1, soft=0.5)
OTHER, WITHIN = Band((B,), low=0, soft=1), Band((A,), low=-1, high=1, soft=0.5)


@pytest.mark.parametrize(
    ("own", "is_repeat"),
    [
        ([(1, (ABOVE,)), (2, (HIGHER,))], True),
        ([(1, (ABOVE,)), (-2, (HIGHER.opposite(),))], True),
        ([(1, (ABOVE, HIGHER))], True),
        ([(1, (ABOVE, OTHER)), (-1, (OTHER, HIGHER))], True),
        ([(1, (SETS[4],)), (-1, (SETS[4].opposite(),))], True),
        ([(1, (ABOVE,)), (-2, (HIGHER,))], False),
        ([(1, (ABOVE, HIGHER.opposite()))], False),
        ([(1, (ABOVE,)), (1, (WITHIN,)), (1, (OTHER,)), (1, (ABOVE, OTHER))], False),
        ([(1, (ABOVE, OTHER)), (1, (ABOVE.opposite(), OTHER.opposite()))], False),
    ],
)
def test_a_score_that_repeats_itself_has_no_price(own, is_repeat):
    draft = Draft.of(Score(0, tuple(Rule(*each) for each in own)), task_under(Score(), 50).features)
    assert (FREE.of(draft) == inf) == is_repeat


def test_the_price_of_a_form_by_hand():
    features = features_of(np.arange(30).reshape(10, 3) % 5, [2])
    band = Band((formula("r0 = copy(x0); r0 = r0 / x1"),), low=1, high=2, soft=0.1)
    draft = Draft.of(Score(0, (Rule(1, (band, OneOf((C,), (1.0, 2.0)))),)), features)
    prices = replace(FREE, term=1.0, operation=10.0, second_end=100.0, naming=1000.0)
    assert prices.of(draft) == pytest.approx(3 + 10 + 100 + 1000 * np.log(comb(5, 2) / 2))


def test_a_rule_on_a_column_that_is_not_there_is_refused():
    with pytest.raises(IndexError, match="not among these 2"):
        Score(0, (Rule(1, (Band((C,), low=0),)),)).total(rows_of([[1, 2]]))


def test_a_tasks_loss_and_residuals_against_scipy():
    margins = np.r_[np.linspace(-40, 40, 199), -1e6, 1e6].astype(np.float32).astype(float)
    y, weights = np.arange(len(margins)) % 2, np.arange(len(margins)) % 3 + 0.5
    for chosen in (slice(-2), slice(None)):
        task = task_of(None, y[chosen], weights[chosen], 0 * y[chosen], margins[chosen])
        assert task.residuals == pytest.approx((weights * (y - expit(margins)))[chosen], abs=1e-6)
        losses = -weights * log_expit(margins * (2 * y - 1))
        assert task.loss == pytest.approx(losses[chosen].sum(), rel=1e-8)


def test_a_band_that_lacks_a_factor_is_tilted_towards_it():
    def leaning_on(*more):
        band = Band((A, *more), (1.0, *[-0.6] * len(more)), low=0.0, soft=1.0)
        return Score(-3, (Rule(6, (band,)),))

    task = task_under(leaning_on(C))
    draft = Draft.of(leaning_on(), task.features)
    larger = rules.growBest(draft, task.under(draft), FREE, [])
    (band,) = min(larger, key=lambda each: task.under(each).loss).score().conditions
    assert band.factors == (A, C)
    assert -1 < band.coefficients[1] < -0.3


def test_pruning_ranks_and_mends_the_votes_as_least_squares_would():
    edges = [Band((factor,), low=0.2, soft=1) for factor in (A, B, C)]
    score = Score(0.5, (Rule(2, (edges[0], edges[1])), Rule(-1, (edges[1],)), Rule(1, (edges[2],))))
    task = task_under(score)
    drafts = rules.pruneWeakest(Draft.of(score, task.features), task, FREE, tries=9)
    roots, rows, rises = np.sqrt(task.curvatures), task.features.rows, []
    for smaller in (draft.score() for draft in drafts):
        active = [np.ones(len(task)), *(rule.degrees(rows.values) for rule in smaller.rules)]
        design, wanted = (active * roots).T, task.scores * roots
        least = np.sum((design @ np.linalg.lstsq(design, wanted)[0] - wanted) ** 2)
        rises.append(np.sum((roots * smaller.total(rows) - wanted) ** 2))
        assert rises[-1] == pytest.approx(least, rel=1e-3)
    assert sorted(len(draft.rules) for draft in drafts) == [2, 2, 2, 3, 3]
    assert rises == pytest.approx(sorted(rises), rel=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_front_is_the_teams_that_nothing_beats(seed):
    sizes = np.random.default_rng(seed).integers(0, 12, (60, 2)).tolist()
    members = [Member(terms, noise - terms, ()) for terms, noise in sizes]
    front = []
    for member in members:
        rules.updateFront(front, member)
    unbeaten = {
        a
        for a in members
        if not any(b != a and b.terms <= a.terms and b.loss <= a.loss for b in members)
    }
    assert front == sorted(unbeaten)


@pytest.mark.parametrize("seed", range(5))
def test_rounding_changes_few_predictions(seed):
    score = two_rules(*TRUTH * np.random.default_rng(seed).uniform(0.8, 1.2, len(TRUTH)))
    rows = task_under(score).features.rows
    rounded = tidied(score, rows)
    assert np.mean((rounded.total(rows) > 0) == (score.total(rows) > 0)) > 0.98
    for weight, (band,) in rounded.rules:
        numbers = [weight, band.low, band.high, band.soft, *band.coefficients]
        assert numbers == np.round(numbers, 2).tolist()


def test_tidying_drops_a_faint_rule_and_keeps_a_small_coefficient():
    rows, tilted = task_under(Score()).features.rows, Band((A, B), (1.0, 0.0004), low=1, soft=1)
    ((vote, (band,)),) = tidied(Score(0, (Rule(3, (tilted,)), Rule(-0.12, (OTHER,)))), rows).rules
    assert (vote, band.coefficients) == (3, (1, 0.0004))


def test_a_sample_stands_for_all_the_rows():
    task = task_under(two_rules(*TRUTH), 10_000)
    sample = rules.sampleDoubtful(task, size=1000)
    assert len(sample) == pytest.approx(1000, rel=0.15)
    assert sample.loss == pytest.approx(task.loss, rel=0.05)
    assert sample.targets[1].sum() == pytest.approx(task.targets[1].sum(), rel=0.1)


def test_rounding_keeps_a_rule_whose_rows_are_not_the_typical_ones():
    X = np.tile([0.0, 1.0, 0.0], (200, 1))
    X[0, 0], X[-10:, 0] = 1e-4, 1
    code = "r0 = copy(x0); r1 = copy(x1); r1 = r1 - 10.03; r0 = r0 * r1"
    band = Band((Factor((0, 1), lgp.parse(code, ISET)),), high=-4.0, soft=1.0)
    rows = rows_of(X)
    (rule,) = tidied(Score(-2.0, (Rule(5.0, (band,)),)), rows).rules
    assert rule.degrees(rows.values).tolist() == [0] * 190 + [1] * 10

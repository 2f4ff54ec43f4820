"""The default learner claims no more than the evidence, and prints nothing that trips a reader."""

import re
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.utils.class_weight import compute_sample_weight

from deap_cmgp import CMGPClassifier, rules
from deap_cmgp.data import load_kdd99

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
X = rng.normal(size=(400, 6))
y = (X[:, 0] + X[:, 1] + rng.normal(size=400) > 0.7) * 1


def fitted(X, y, weights=None, seed=0, **settings):
    return CMGPClassifier(random_state=seed, **settings).fit(X, y, weights)


def printed(*table):
    return str(fitted(*table).team_)


def named(model):
    return set(np.flatnonzero(model.feature_importances_).tolist())


@pytest.mark.parametrize("shape", [(30, 10), (200, 20), (1000, 50)])
def test_noise_gives_no_rule_and_the_print_says_so(shape):
    empty = 0
    for seed in range(30):
        table = np.random.default_rng(seed).normal(size=shape)
        model = fitted(table, np.arange(len(table)) % 2, seed=seed)
        assert ("Nothing was found" in str(model.team_)) == (not model.team_.terms)
        empty += not model.team_.terms and model.predict_proba(table).max() < 0.55
    assert empty >= 24


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
def test_30_real_rows_with_a_plain_pattern_get_their_rule(load):
    table, labels = load(return_X_y=True)
    for seed in range(5):
        A, B, a, b = train_test_split(
            table, labels, train_size=30, stratify=labels, random_state=seed
        )
        assert fitted(A, a).score(B, b) > 0.75


def test_the_print_says_when_the_classes_are_taken_to_be_equally_common():
    assert "equally common" in printed(X, y)
    assert "equally common" not in str(fitted(X, y, class_weight=None).team_)


@pytest.mark.parametrize("factor", [0.1, 10, 10.5, 1000])
@pytest.mark.parametrize(
    "weights",
    [np.ones(400), 1 + np.arange(400) % 3, rng.lognormal(size=400)],
    ids=["equal", "whole", "real"],
)
def test_the_scale_of_the_weights_changes_nothing(weights, factor):
    assert printed(X, y, weights * factor) == printed(X, y, weights)


def test_repeating_the_table_changes_nothing():
    assert printed(np.tile(X, (10, 1)), np.tile(y, 10)) == printed(X, y)


@pytest.mark.parametrize(
    "weights", [compute_sample_weight("balanced", y), rng.integers(1, 500, 400) / 100]
)
def test_weights_that_only_look_like_counts_add_no_evidence(weights):
    assert fitted(X, y, weights).team_.terms <= 1 + fitted(X, y).team_.terms


@pytest.mark.parametrize("kind", ["levels", "measurements"])
def test_ordinary_weights_find_little_in_noise(kind):
    rng = np.random.default_rng(0)
    table = rng.integers(5, size=(300, 8)) if kind == "levels" else rng.normal(size=(300, 8))
    labels = np.arange(300) < 30
    for weights in (
        np.r_[1.01, np.ones(299)],
        rng.uniform(0.5, 1.5, 300).round(2),
        compute_sample_weight("balanced", labels),
        np.where(np.arange(300) % 3, 1, 10),
    ):
        assert fitted(table, np.arange(300) % 2, weights).team_.terms <= 3


def test_one_row_that_recurs_very_often_takes_no_evidence_from_the_others():
    table = np.r_[X, np.zeros((5000, 6))]
    weights = np.random.default_rng(0).uniform(0.9, 1.1, len(table))
    assert fitted(table, table[:, 0] > 0.5, weights).score(X, X[:, 0] > 0.5) > 0.98


def test_a_lookup_of_many_categories_is_learned_from_their_counts():
    kinds = np.random.default_rng(0).integers(200, size=4000)
    table = pd.DataFrame({"kind": [f"k{kind}" for kind in kinds]})
    assert fitted(table, kinds % 2).score(table, kinds % 2) > 0.99


@pytest.mark.parametrize("share", [0.2, 0.6])
@pytest.mark.parametrize("placeholder", [1e9, np.inf])
def test_a_common_placeholder_hides_no_limit(share, placeholder):
    table = X.copy()
    table[: int(share * len(X)), 0] = placeholder
    model = fitted(table, table[:, 0] > 0.5)
    assert model.score(table, table[:, 0] > 0.5) > 0.99
    assert named(model) == {0}


def test_unions_of_rules_that_share_conditions_are_learned():
    recalls = []
    for seed in range(12):
        rng, n_levels = np.random.default_rng(seed), 2 + seed % 2
        cells = rng.integers(n_levels, size=(2700, 10))
        groups = [rng.choice(10, 3, replace=False) for _ in range(4 * n_levels - 5)]
        labels = np.any([(cells[:, group] == 0).all(axis=1) for group in groups], axis=0)
        table = pd.DataFrame(np.array(list("abc"))[cells])
        predicted = fitted(table[:700], labels[:700]).predict(table[700:])
        recalls.append(balanced_accuracy_score(labels[700:], predicted))
    assert np.mean(recalls) > 0.97


def test_rows_that_happen_to_be_equal_each_count_and_so_do_their_counts():
    rng = np.random.default_rng(1)
    table = rng.integers(2, size=(200_000, 4))
    labels = rng.random(len(table)) < 0.4 + 0.08 * table[:, 0] + 0.08 * table[:, 1] * table[:, 2]
    model = fitted(table, labels)
    assert named(model) == {0, 1, 2}
    distinct, counts = np.unique(np.c_[table, labels], axis=0, return_counts=True)
    for weights in (counts, counts / 7):
        assert printed(distinct[:, :-1], distinct[:, -1] > 0, weights) == str(model.team_)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ([2, 2, 4, 6], [1, 1, 2, 3]),
        ([0.7, 0.7, 0.7, 0.7 * 6007], [1, 1, 1, 6007]),
        ([0.3, 0.3, 0.3, 0.9], [1, 1, 1, 3]),
        ([1, 1, 2**0.5, 2**0.5], None),
    ],
)
def test_the_worth_of_each_row_by_hand(weights, expected):
    training = rules.TrainingSet(np.arange(4)[:, None], [0, 1, 0, 1], weights)
    kish = np.multiply(weights, np.sum(weights) / np.sum(np.square(weights)))
    assert sorted(training.counts) == pytest.approx(expected or kish)


def test_large_counts_are_reduced_by_their_greatest_common_divisor():
    counts = np.random.default_rng(0).integers(3000, 900_000, 32)
    cells = np.array(list(product((0, 1), repeat=5)))
    training = rules.TrainingSet(cells[:, 1:], cells[:, 0], counts * 0.37)
    assert sorted(training.counts) == pytest.approx(sorted(counts // np.gcd.reduce(counts)))


def test_a_small_tables_identifiers_are_not_memorised():
    table = pd.DataFrame({"name": [f"n{i}" for i in range(40)], "x": X[:40, 0] + X[:40, 1]})
    assert named(fitted(table, y[:40])) == {1}


def test_a_few_attacks_give_few_false_positives(data_home):
    table, labels = load_kdd99(distinct=True, data_home=data_home)
    is_attack, rates = np.asarray(labels != "normal"), []
    for seed in range(300):  # A few draws of seven make most of the mean.
        rng = np.random.default_rng(seed)
        normal, attacks = (rng.choice(np.flatnonzero(is_attack == c), 3000, False) for c in (0, 1))
        rows = np.r_[normal[:1000], attacks[:7]]
        model = fitted(table.iloc[rows], is_attack[rows])
        rates.append(
            [model.predict(table.iloc[rest]).mean() for rest in (normal[1000:], attacks[7:])]
        )
    false_positives, recall = np.mean(rates, axis=0)
    assert false_positives < 0.01
    assert recall > 0.78


def test_seeds_agree_on_their_columns():
    table, labels = load_breast_cancer(return_X_y=True)
    sets = [named(fitted(table, labels, seed=seed)) for seed in range(5)]
    assert np.mean([len(a & b) / len(a | b) for a, b in combinations(sets, 2)]) >= 0.7


@pytest.mark.parametrize("seed", range(3))
def test_a_product_of_four_columns_is_found(seed):
    table = np.random.default_rng(seed).normal(size=(4000, 10))
    labels = table[:, :4].prod(axis=1) > 0
    model = fitted(table[:3000], labels[:3000], seed=seed)
    assert model.score(table[3000:], labels[3000:]) > 0.97
    assert named(model) == {0, 1, 2, 3}


def test_no_rule_names_a_rare_value_of_a_column_that_has_very_many():
    who = [f"user{i // 3}@example.org" for i in range(600)]
    labels = np.arange(600) // 3 % 2
    model = fitted(pd.DataFrame({"who": who, "x": labels + rng.normal(size=600)}), labels)
    assert named(model) == {1}


def counts_table():
    rng = np.random.default_rng(2)
    table = rng.poisson(rng.lognormal(1, 1.2, (1500, 8)))
    return table, rng.poisson(np.log1p(table[:, :4]).sum(axis=1)) > 6


@pytest.fixture(scope="module", params=[counts_table, load_wine, load_breast_cancer, load_digits])
def model_and_table(request):
    table, labels = (
        request.param() if request.param is counts_table else request.param(return_X_y=True)
    )
    return fitted(table, labels, thrift=0.5, operators=["add"]), table


def test_no_two_rules_of_a_class_test_one_thing_in_one_direction(model_and_table):
    for team in model_and_table[0].team_.front:
        for score in team.scores:
            texts = [team.wording.rule(rule) for rule in score.rules]
            without_numbers = [re.sub(r"(?<![x\d])-?\d[\d.]*", "", text) for text in texts]
            assert len(set(without_numbers)) == len(texts)


def test_a_ramp_runs_only_through_values_that_occur(model_and_table):
    model, table = model_and_table
    scores = [score for team in model.team_.front for score in team.scores]
    bands = [c for score in scores for c in score.conditions]
    plain = [c for c in bands if len(c.factors) == 1 and c.factors[0].program is None]
    assert plain
    for band in plain:
        cells = table[:, band.factors[0].columns[0]]
        for end in filter(np.isfinite, (band.low, band.high)):
            assert cells.min() - 1e-9 <= end - band.soft <= end + band.soft <= cells.max() + 1e-9


def test_no_vote_is_faint_and_no_coefficient_is_0(model_and_table):
    team = model_and_table[0].team_
    assert min(abs(rule.weight) for _, rule in team.rules) > 0.2
    assert not re.search(r"[ (]0 \*", str(team))

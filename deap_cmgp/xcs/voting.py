"""Classifying with a trained population: the paper's test phase, and the traditional one."""

import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from deap_cmgp.compiled import kernel
from deap_cmgp.xcs import steps
from deap_cmgp.xcs.algorithm import checked_rows, covered_match_set
from deap_cmgp.xcs.population import REWARD, Population, Rules, Settings
from deap_cmgp.xcs.sparse import Lists, empty_lists, matching


def vote(
    population: Population,
    X: ArrayLike,
    *,
    min_experience: int = 0,
    distance: float | None = None,
    literal: bool = False,
) -> np.ndarray:
    """Return the reward that each class can expect on each row, from 0 to 1. Nothing is changed.

    Supervised rules all speak for their class, so there each class gets its share of their fitness.

    Args:
        population: The trained rules.
        X: Rows scaled to [0, 1].
        min_experience: The paper's filter: rules with less experience have no vote.
        distance: The paper's close match. On a row for which no class expects half the reward,
            the rules that speak for a class vote if they lie within this distance of the row; if
            none does, the nearest votes. With None, only matching rules vote.
        literal: The close match as the paper words it: only on a row that no rule matches, and
            only within `distance`.
    """
    rules, n_classes = population.experienced(min_experience), population.n_classes
    rows, is_shared = checked_rows(X, rules), population.settings.supervised
    # Flow data repeats itself, and a row costs far more to match than to sort.
    _, firsts, twins = np.unique(rows.view(f"V{rows.shape[1] * 4}").ravel(), True, True)
    rows = rows[firsts]
    lists = empty_lists(rules, is_shared, len(rows))
    rewards = _matched_rewards(rules, lists, rows, n_classes, is_shared)
    advocates = rules.take(np.flatnonzero(rules.prediction > REWARD / 2))
    if distance is not None and advocates.size:
        unseen = rewards.max(axis=1) <= (0 if literal or is_shared else 0.5)
        rewards[unseen] = _close_rewards(advocates, rows[unseen], n_classes, distance, literal)
    return rewards[twins]


def ballots(
    rules: Rules, x: np.ndarray, is_shared: bool, distance: float | None, literal: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rules that vote on one row, their parts of `vote`, and whether each matches."""
    voters = steps.match_set(rules, x)
    groups, fitness = rules.action[voters] * (not is_shared), rules.fitness[voters]
    rewards = rules.prediction[voters] / REWARD * fitness / np.bincount(groups, fitness)[groups]
    is_seen = np.bincount(rules.action[voters], rewards) > (0 if literal or is_shared else 0.5)
    advocates = voters[:0] if is_seen.any() else np.flatnonzero(rules.prediction > REWARD / 2)
    if distance is None or not len(advocates):
        return voters, rewards, np.ones(len(voters))
    lower, upper = rules.bounds[:, :, advocates]
    squares = np.square(x[:, None] - x[:, None].clip(lower, upper)).sum(axis=0)
    is_close = squares <= max(distance**2, squares.min() * (not literal))
    voters = advocates[is_close]
    fitness = rules.fitness[voters] / rules.fitness[voters].sum()
    return voters, rules.prediction[voters] / REWARD * fitness, squares[is_close] == 0


def traditional_test(
    population: Population, X: ArrayLike, default_class: int, *, min_experience: int = 0
) -> np.ndarray:
    """Return the classes that the traditional test phase gives, on a copy of the population.

    Unseen rows are covered as in training, by rules that are never evaluated and that push out
    trained ones. A row that no evaluated rule matches gets `default_class`.

    Args:
        population: The trained rules.
        X: Numbers from 0 to 1, of shape (rows, inputs).
        default_class: The class of a row that no rule speaks for.
        min_experience: Rules with less have no vote.
    """
    rules, rng = copy.deepcopy((population.rules, population.rng))
    rows, lists = checked_rows(X, rules), empty_lists(rules, False, 0)
    n_classes, settings = population.n_classes, population.settings
    classes = _test_with_covering(rules, lists, rows, n_classes, settings, rng, min_experience)
    return np.where(classes < 0, default_class, classes)


@kernel
def _matched_rewards(
    rules: Rules, lists: Lists, X: np.ndarray, n_classes: int, is_shared: bool
) -> np.ndarray:
    rewards, fitness = np.zeros((len(X), n_classes)), np.empty(n_classes)
    for row in range(len(X)):
        fitness.fill(0)
        for i in matching(rules, lists, X[row]):
            rewards[row, rules.action[i]] += rules.prediction[i] * rules.fitness[i]
            fitness[rules.action[i]] += rules.fitness[i]
        total = fitness.sum()
        for label in range(n_classes):
            if fitness[label]:
                rewards[row, label] /= REWARD * (total if is_shared else fitness[label])
    return rewards


@kernel
def _close_rewards(
    rules: Rules, X: np.ndarray, n_classes: int, distance: float, literal: bool
) -> np.ndarray:
    rewards, n = np.zeros((len(X), n_classes)), len(rules.action)
    for row in range(len(X)):
        squares = np.zeros(n, np.float32)
        for feature in range(X.shape[1]):
            lower, upper = rules.bounds[0, feature], rules.bounds[1, feature]
            value = X[row, feature]
            for i in range(n):
                gap = max(lower[i] - value, value - upper[i], np.float32(0))
                squares[i] += gap * gap
        close = np.flatnonzero(squares <= max(distance**2, 0.0 if literal else squares.min()))
        total = REWARD * rules.fitness[close].sum()
        for j in close:
            rewards[row, rules.action[j]] += rules.prediction[j] * rules.fitness[j] / total
    return rewards


@kernel
def _test_with_covering(
    rules: Rules,
    lists: Lists,
    X: np.ndarray,
    n_classes: int,
    settings: Settings,
    rng: Any,
    min_experience: int,
) -> np.ndarray:
    classes = np.full(len(X), -1)
    for row in range(len(X)):
        matches = covered_match_set(rules, lists, X[row], -1, n_classes, settings, rng)
        voters = matches[rules.experience[matches] >= min_experience]
        if len(voters) and rules.experience[voters].max() > 0:
            classes[row] = np.argmax(steps.prediction_array(rules, voters, n_classes))
    return classes

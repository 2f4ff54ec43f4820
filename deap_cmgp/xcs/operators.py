"""The GA's operators. Each has one body, which runs both compiled and from a toolbox."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import base
from numba.extending import register_jitable

from deap_cmgp.compiled import summing_kernel
from deap_cmgp.xcs.population import REWARD, USED, Population, Rules, Settings
from deap_cmgp.xcs.supervised import mutate_around


class RuleFitness(base.Fitness):
    """A rule's accuracy-based fitness."""

    weights = (1.0,)


class Rule(list[tuple[float, float]]):
    """A copy of one rule as a DEAP individual: a `(low, high)` pair for each feature.

    Args:
        rules: The population's rules.
        slot: Which of them.
        row: The row that is being learned, which the rule matches. None is the rule's centre.
    """

    def __init__(self, rules: Rules, slot: int, row: np.ndarray | None = None) -> None:
        super().__init__(zip(*rules.bounds[:, :, slot].tolist(), strict=True))
        self.slot, self.row = slot, rules.bounds[:, :, slot].mean(axis=0) if row is None else row
        self.fitness = RuleFitness((float(rules.fitness[slot]),))
        self.action = int(rules.action[slot])
        self.prediction = float(rules.prediction[slot])
        self.error = float(rules.error[slot])
        self.experience = int(rules.experience[slot])
        self.numerosity = int(rules.numerosity[slot])

    @property
    def bounds(self) -> np.ndarray:
        """The condition as an array: lower bounds, then upper."""
        return np.array(self, float).T.copy()

    @bounds.setter
    def bounds(self, bounds: np.ndarray) -> None:
        self[:] = zip(*bounds.tolist(), strict=True)


@register_jitable
def spin(weights: np.ndarray, rng: Any) -> int:
    """Return an index with a chance proportional to its weight."""
    wheel = np.cumsum(weights)
    return min(int(np.searchsorted(wheel, rng.random() * wheel[-1], side="right")), len(wheel) - 1)


@register_jitable
def swap_intervals(first: np.ndarray, second: np.ndarray, rng: Any) -> None:
    """Exchange the intervals between two random points."""
    a, b = int(rng.random() * (first.shape[1] + 1)), int(rng.random() * (first.shape[1] + 1))
    for feature in range(min(a, b), max(a, b)):
        for side in range(2):
            kept = first[side, feature]
            first[side, feature], second[side, feature] = second[side, feature], kept


@register_jitable
def mutated(
    bounds: np.ndarray, action: int, x: np.ndarray, n_classes: int, settings: Settings, rng: Any
) -> int:
    """Change some of the bounds in place, and return the class, which may have changed too."""
    if settings.supervised:
        mutate_around(bounds, x, settings, rng)
        return action
    for feature in range(bounds.shape[1]):
        for side in range(2):
            if rng.random() < settings.mu:
                bounds[side, feature] += settings.mutation_step * (2 * rng.random() - 1)
    if settings.mutate_class and rng.random() < settings.mu:
        return (action + 1 + int(rng.random() * (n_classes - 1))) % n_classes
    return action


@summing_kernel
def deletion_votes(rules: Rules, n_classes: int, settings: Settings) -> np.ndarray:
    """Return each rule's slice of the deletion wheel."""
    n = rules.counts[USED]
    votes, total_fitness, total_copies = np.empty(n), 0.0, 0
    for i in range(n):
        total_fitness += rules.fitness[i]
        total_copies += rules.numerosity[i]
    mean_fitness, least_experience = total_fitness / total_copies, int(settings.theta_del)
    for i in range(n):
        copies = np.float64(np.int32(rules.numerosity[i]))  # Only 32 bits convert in vectors.
        weakness = mean_fitness * copies / max(rules.fitness[i], 1e-9)
        is_weak = (rules.experience[i] > least_experience) & (settings.delta * weakness > 1)
        votes[i] = rules.set_size[i] * copies * (weakness if is_weak else 1.0)
    if settings.balance_deletion and settings.by_instances:
        for i in range(n):
            votes[i] *= rules.seen[rules.action[i]] + 1
    elif settings.balance_deletion:
        # A rule that expects no reward speaks for no class. Such rules form one more group.
        groups, sizes = np.empty(n, np.uint32), np.zeros(n_classes + 1, np.int64)
        for i in range(n):
            groups[i] = (rules.prediction[i] > REWARD / 2) * (1 + rules.action[i])
        for i in range(n):
            sizes[groups[i]] += rules.numerosity[i]
        crowding = sizes.astype(np.float64) ** 2
        for i in range(n):
            votes[i] *= crowding[groups[i]]
    return votes


def selFitness(action_set: Sequence[Rule], k: int, *, rng: Any = random) -> list[Rule]:
    """Draw `k` parents by roulette on fitness.

    Args:
        action_set: The rules that may breed.
        k: How many to draw, with replacement.
        rng: The source of random numbers.
    """
    fitness = np.array([rule.fitness.values[0] for rule in action_set])
    return [action_set[spin(fitness, rng)] for _ in range(k)]


def cxIntervals(rule1: Rule, rule2: Rule, *, rng: Any = random) -> tuple[Rule, Rule]:
    """Two-point crossover of whole intervals.

    Args:
        rule1: A parent, changed in place.
        rule2: The other.
        rng: The source of random numbers.
    """
    first, second = rule1.bounds, rule2.bounds
    swap_intervals(first, second, rng)
    rule1.bounds, rule2.bounds = first, second
    return rule1, rule2


def mutIntervals(
    rule: Rule, *, n_classes: int, settings: Settings, rng: Any = random
) -> tuple[Rule]:
    """Move each bound with chance `settings.mu`, and the class too if `settings.mutate_class`.

    Args:
        rule: Changed in place.
        n_classes: How many classes there are.
        settings: XCS's parameters.
        rng: The source of random numbers.
    """
    bounds = rule.bounds
    rule.action = mutated(bounds, rule.action, rule.row, n_classes, settings, rng)
    rule.bounds = bounds
    return (rule,)


def voteDeletion(population: Population) -> np.ndarray:
    """Return each rule's deletion vote, which is high if it is weak or one of a crowd.

    Args:
        population: Its `settings` say how the classes are balanced.
    """
    return deletion_votes(population.rules, population.n_classes, population.settings)


def voteByInstances(population: Population) -> np.ndarray:
    """Return the report's own deletion votes: in proportion to the rows seen of a rule's class.

    Args:
        population: Its `settings` for balance are not used.
    """
    settings = population.settings._replace(balance_deletion=True, by_instances=True)
    return deletion_votes(population.rules, population.n_classes, settings)

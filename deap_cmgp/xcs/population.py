"""XCS's settings, and its population of rules."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

REWARD = 1000.0
SPARE = 2  # Two children join before deletion makes room for them.
_LEAST = {"population_size": 10, "beta": 1e-6, "alpha": 1e-6, "epsilon_0": 1e-6}
_SHARES = ("beta", "alpha", "chi", "mu", "delta", "specified")


class Settings(NamedTuple):
    """XCS's parameters, named as in Butz and Wilson, and the readings of the paper.

    Attributes:
        population_size: N, the most rules, counting copies.
        beta: The learning rate.
        alpha: With `nu`, how fast accuracy falls once the error passes `epsilon_0`.
        epsilon_0: An error below this counts as none.
        nu: See `alpha`.
        theta_ga: The mean number of steps that an action set waits between runs of the GA.
        chi: The chance of crossover.
        mu: The chance that each bound, or the class, mutates.
        mutation_step: The farthest that a mutation moves a bound.
        spread: The farthest that a covering rule reaches to each side of its row.
        theta_del: The experience from which low fitness raises a rule's deletion vote.
        delta: Low is less than this share of the mean fitness.
        theta_sub: The experience from which a rule may subsume others.
        mutate_class: The traditional mutation of a rule's class. The paper turns it off.
        balance_deletion: The paper's deletion, which spares the classes that have few rules.
        by_instances: The paper's own words for that: it spares the classes that were seldom seen.
        greedy: The paper's steps as written: always name the best class, and cover only a row that
            no rule matches.
        supervised: Use the label in full, as UCS does. Every matching rule learns from every row,
            and only the true class is covered and bred.
        specified: The chance that a supervised covering rule has a condition on each input.
    """

    population_size: int = 8000
    beta: float = 0.2
    alpha: float = 0.1
    epsilon_0: float = 10.0
    nu: float = 5.0
    theta_ga: float = 25.0
    chi: float = 0.8
    mu: float = 0.04
    mutation_step: float = 0.1
    spread: float = 0.4
    theta_del: float = 20.0
    delta: float = 0.1
    theta_sub: float = 20.0
    mutate_class: bool = False
    balance_deletion: bool = True
    by_instances: bool = False
    greedy: bool = False
    supervised: bool = False
    specified: float = 1.0

    def checked(self) -> "Settings":
        """Return the settings in the types that compiled code expects, if all are valid."""
        for name, value in self._asdict().items():
            least, most = _LEAST.get(name, 0), 1 if name in _SHARES else 2**31 - 1
            is_number = isinstance(value, int | float | np.number | np.bool)
            if not (is_number and least <= value <= most):
                raise ValueError(f"{name} must be a number from {least} to {most}, got {value!r}")
        typed: list[Any] = [type(usual)(v) for usual, v in zip(Settings(), self, strict=True)]
        return Settings(*typed)


class Rules(NamedTuple):
    """Macro-classifiers as arrays. The last axis is the rule, so that matching vectorises.

    Attributes:
        bounds: The conditions, of shape (2, features, rules): lower bounds, then upper.
        action: The class that each names.
        prediction: The reward that it expects for naming it.
        error: The mean error of that expectation.
        fitness: Its accuracy relative to the others in its action sets.
        set_size: The mean size of those action sets.
        experience: How many it has been in.
        numerosity: How many copies it stands for.
        timestamp: The step at which the GA last ran on one of its action sets.
        counts: How many slots are in use, and how many steps have been taken.
        seen: How many rows of each class there have been.
    """

    bounds: np.ndarray
    action: np.ndarray
    prediction: np.ndarray
    error: np.ndarray
    fitness: np.ndarray
    set_size: np.ndarray
    experience: np.ndarray
    numerosity: np.ndarray
    timestamp: np.ndarray
    counts: np.ndarray
    seen: np.ndarray

    @property
    def size(self) -> int:
        """How many slots are in use."""
        return int(self.counts[USED])

    def take(self, slots: np.ndarray) -> "Rules":
        """Return a copy that holds only some of the rules.

        Args:
            slots: Their positions.
        """
        arrays = (np.ascontiguousarray(array[..., slots]) for array in self[:PER_RULE])
        return Rules._make([*arrays, np.array([len(slots), self.counts[STEPS]]), self.seen])


USED, STEPS = 0, 1
PER_RULE = Rules._fields.index("counts")


@dataclass
class Population:
    """All that XCS remembers: pass it to `eaXCS` again to go on. Inputs are scaled to [0, 1]."""

    settings: Settings
    n_classes: int
    rules: Rules
    rng: np.random.Generator

    @classmethod
    def empty(
        cls,
        n_features: int,
        n_classes: int,
        settings: Settings | None = None,
        seed: int | None = None,
    ) -> "Population":
        """Return a population with no rules yet.

        Args:
            n_features: How many inputs a row has.
            n_classes: How many classes there are.
            settings: None is the defaults.
            seed: One seed gives one result.
        """
        settings = (settings or Settings()).checked()
        slots = settings.population_size + SPARE
        reals, whole = np.zeros((4, slots)), np.zeros((4, slots), np.int64)
        bounds = np.zeros((2, n_features, slots), np.float32)
        counts, seen = np.zeros(2, np.int64), np.zeros(n_classes, np.int64)
        rules = Rules._make([bounds, whole[0], *reals, *whole[1:], counts, seen])
        return cls(settings, n_classes, rules, np.random.default_rng(seed))

    def __len__(self) -> int:
        return self.rules.size

    def check(self) -> None:
        """Raise unless the arrays agree with each other and with the settings."""
        rules, slots = self.rules, self.settings.checked().population_size + SPARE
        shapes = rules.bounds.shape[::2], {each.shape for each in rules[1:PER_RULE]}
        fits = shapes == ((2, slots), {(slots,)}) and rules.counts.shape == (2,)
        if not (fits and 0 <= len(self) <= slots - SPARE):
            raise ValueError("the rules do not fit the population size")
        used = self.experienced()
        if ((used.action < 0) | (used.action >= self.n_classes) | (used.numerosity < 1)).any():
            raise ValueError("every rule needs a known class and at least one copy")

    def widen(self, like: list[int]) -> None:
        """Add an indicator input for each of `like`. Rules that refuse a 1 there refuse it here.

        Args:
            like: For each new input, an old one.
        """
        bounds = self.rules.bounds
        added = np.stack([np.zeros_like(bounds[0, like]), bounds[1, like]])
        self.rules = self.rules._replace(bounds=np.ascontiguousarray(np.hstack([bounds, added])))

    def experienced(self, least: int = 0) -> Rules:
        """Return a copy of the rules with at least this experience: the paper's filter.

        Args:
            least: The number of action sets that a rule must have been in.
        """
        return self.rules.take(np.flatnonzero(self.rules.experience[: len(self)] >= least))

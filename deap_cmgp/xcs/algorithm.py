"""XCS's one online pass, driven from a toolbox or wholly compiled."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from deap import base, tools
from numpy.typing import ArrayLike

from deap_cmgp.common.logbook import logged
from deap_cmgp.compiled import kernel
from deap_cmgp.toolboxes import warn_of_unused
from deap_cmgp.xcs import operators, steps
from deap_cmgp.xcs.operators import Rule
from deap_cmgp.xcs.population import STEPS, USED, Population, Rules, Settings
from deap_cmgp.xcs.sparse import UNLISTED, Lists, empty_lists, matching

REPLACEABLE = ("select", "mate", "mutate", "deletion_votes")
SYNONYMS = {"crossover": "mate", "parents": "select", "delete": "deletion_votes"}


def iterXCS(
    population: Population, toolbox: base.Toolbox, X: ArrayLike, y: ArrayLike, every: int = 1000
) -> Iterator[dict[str, float]]:
    """Learn from each row once, in order, and yield a record after `every` rows.

    Args:
        population: Changed in place.
        toolbox: Any operators to replace, as for `eaXCS`.
        X: Numbers from 0 to 1, of shape (rows, inputs).
        y: Their classes.
        every: The rows for each record.
    """
    rows, labels = checked_rows(X, population.rules), np.asarray(y)
    if labels.shape != (len(rows),) or not np.isin(labels, np.arange(population.n_classes)).all():
        raise ValueError(f"y must give each row a class from 0 to {population.n_classes - 1}")
    if population.settings.population_size < 2 * population.n_classes:
        raise ValueError(f"population_size is too small for {population.n_classes} classes")
    if (added := population.n_classes - len(population.rules.seen)) > 0:
        population.rules = population.rules._replace(seen=np.pad(population.rules.seen, (0, added)))
    warn_of_unused(toolbox, "XCS", REPLACEABLE, SYNONYMS)
    is_stock = not any(hasattr(toolbox, name) for name in REPLACEABLE)
    for start in range(0, len(rows), every):
        part = rows[start : start + every], labels[start : start + every].astype(np.int64)
        if is_stock:
            rules, settings, rng = population.rules, population.settings, population.rng
            lists = empty_lists(rules, settings.supervised, len(part[1]))
            right = _learn_compiled(rules, lists, *part, population.n_classes, settings, rng)
        else:
            right = _learn(population, _completed(toolbox, population), *part)
        yield {
            "gen": int(population.rules.counts[STEPS]),
            "nevals": len(part[1]),
            "accuracy": right / len(part[1]),
            "rules": len(population),
        }


def eaXCS(
    population: Population,
    toolbox: base.Toolbox,
    X: ArrayLike,
    y: ArrayLike,
    every: int = 1000,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    verbose: bool = __debug__,
) -> tuple[Population, tools.Logbook]:
    """Learn in one pass from rows scaled to [0, 1], whose classes are numbered from 0.

    The toolbox may hold `select(action_set, k)`, `mate(rule1, rule2)`, `mutate(rule)` and
    `deletion_votes(population)`. What it lacks is the stock operator, and when it lacks all four
    the whole pass runs compiled. `stats` and `halloffame` see the population as `Rule`s.

    Args:
        population: Changed in place.
        toolbox: Any operators to replace.
        X: Numbers from 0 to 1, of shape (rows, inputs).
        y: Their classes.
        every: The rows for each record.
        stats: Compiled into each record of the logbook.
        halloffame: Updated before each record.
        verbose: Whether to print each record.

    Returns:
        The population, and a logbook with a record for each `every` rows. `gen` counts steps, and
        `accuracy` is that of the predictions made just before each row was learned.
    """
    rules: list[Rule] = []

    def records() -> Iterator[dict[str, float]]:
        for record in iterXCS(population, toolbox, X, y, every):
            if stats is not None or halloffame is not None:
                rules[:] = [Rule(population.rules, slot) for slot in range(len(population))]
            yield record

    return population, logged(records(), rules, stats, halloffame, verbose)


def reconfigure(population: Population, settings: Settings) -> None:
    """Give a population other settings. If it must shrink, rules leave by the usual deletion."""
    settings = settings.checked()
    no_lists = empty_lists(population.rules, False, 0)
    _make_room(population.rules, no_lists, population.n_classes, settings, population.rng)
    kept = population.experienced()
    rules = Population.empty(kept.bounds.shape[1], population.n_classes, settings).rules
    for new, old in zip(rules, kept, strict=True):
        new[..., : old.shape[-1]] = old
    population.rules, population.settings = rules, settings


def checked_rows(X: ArrayLike, rules: Rules) -> np.ndarray:
    """Return `X` as compiled code takes it, if it suits `rules`."""
    rows, n_features = np.ascontiguousarray(X, np.float32), rules.bounds.shape[1]
    if rows.ndim != 2 or rows.shape[1] != n_features:
        raise ValueError(f"X must have shape (rows, {n_features}), got {rows.shape}")
    if not ((rows >= 0) & (rows <= 1)).all():
        raise ValueError("X must be scaled to [0, 1]; XCSClassifier takes any table")
    return rows


def _completed(toolbox: base.Toolbox, population: Population) -> base.Toolbox:
    stock, rng = base.Toolbox(), population.rng
    stock.register("select", operators.selFitness, rng=rng)
    stock.register("mate", operators.cxIntervals, rng=rng)
    shared = {"n_classes": population.n_classes, "settings": population.settings}
    stock.register("mutate", operators.mutIntervals, rng=rng, **shared)
    stock.register("deletion_votes", operators.voteDeletion)
    vars(stock).update(vars(toolbox))
    return stock


def _learn(population: Population, toolbox: base.Toolbox, X: np.ndarray, y: np.ndarray) -> int:
    rules, settings, rng = population.rules, population.settings, population.rng

    def make_room() -> None:
        while steps.excess(rules, settings) > 0:
            votes = np.asarray(toolbox.deletion_votes(population), float)
            if votes.shape != (len(population),):
                raise ValueError(f"got {votes.shape} deletion votes for {len(population)} rules")
            steps.delete(rules, votes, rng)

    def breed(niche: np.ndarray, x: np.ndarray) -> None:
        parents = toolbox.select([Rule(rules, slot, x) for slot in niche.tolist()], 2)
        first, second = parents[0], parents[-1]  # A niche of one rule may yield just one.
        children = copy.copy(first), copy.copy(second)
        if rng.random() < settings.chi:
            children = toolbox.mate(*children)
        for child in children:
            (child,) = toolbox.mutate(child)
            if len(child) != len(x) or not 0 <= child.action < population.n_classes:
                raise ValueError("a child needs an interval for each feature, and a known class")
            steps.insert(rules, child.bounds, child.action, (first.slot, second.slot), settings)

    right = 0
    for x, label in zip(X, y, strict=True):
        matches = steps.match_set(rules, x)
        if len(missing := _missing(rules, matches, label, population.n_classes, settings)):
            for action in missing:
                steps.cover(rules, x, action, settings, rng)
                make_room()
            matches = steps.match_set(rules, x)
        best, niche = steps.act(rules, matches, label, population.n_classes, settings, rng)
        right += int(best == label)
        if len(niche):
            breed(niche, x)
            make_room()
    return right


@kernel
def _learn_compiled(
    rules: Rules,
    lists: Lists,
    X: np.ndarray,
    y: np.ndarray,
    n_classes: int,
    settings: Settings,
    rng: Any,
) -> int:
    """`_learn` with the stock operators."""
    right = 0
    for row in range(len(y)):
        matches = covered_match_set(rules, lists, X[row], y[row], n_classes, settings, rng)
        best, niche = steps.act(rules, matches, y[row], n_classes, settings, rng)
        right += best == y[row]
        if len(niche):
            fitness = rules.fitness[niche]
            a, b = niche[operators.spin(fitness, rng)], niche[operators.spin(fitness, rng)]
            first = rules.bounds[:, :, a].astype(np.float64)
            second = rules.bounds[:, :, b].astype(np.float64)
            if rng.random() < settings.chi:
                operators.swap_intervals(first, second, rng)
            for child in (first, second):
                action = operators.mutated(child, rules.action[a], X[row], n_classes, settings, rng)
                steps.insert(rules, child, action, (a, b), settings)
            _make_room(rules, lists, n_classes, settings, rng)
    return right


@kernel
def covered_match_set(
    rules: Rules,
    lists: Lists,
    x: np.ndarray,
    label: int,
    n_classes: int,
    settings: Settings,
    rng: Any,
) -> np.ndarray:
    """Return the match set, after covering what it lacks. A `label` of -1 is unknown."""
    matches = matching(rules, lists, x)
    missing = _missing(rules, matches, label, n_classes, settings)
    for action in missing:
        steps.cover(rules, x, action, settings, rng)
        _make_room(rules, lists, n_classes, settings, rng)
    return matching(rules, lists, x) if len(missing) else matches


@kernel
def _missing(
    rules: Rules, matches: np.ndarray, label: int, n_classes: int, settings: Settings
) -> np.ndarray:
    is_missing = np.full(n_classes, not (settings.greedy and len(matches) > 0))
    if settings.supervised and label >= 0:
        is_missing = np.arange(n_classes) == label
    for i in matches:
        is_missing[rules.action[i]] = False
    return np.flatnonzero(is_missing)


@kernel
def _make_room(rules: Rules, lists: Lists, n_classes: int, settings: Settings, rng: Any) -> None:
    while steps.excess(rules, settings) > 0:
        slot = steps.delete(rules, operators.deletion_votes(rules, n_classes, settings), rng)
        if slot >= 0 and len(lists[0]):  # The last rule has moved there.
            lists[0][slot] = lists[0][rules.counts[USED]] = UNLISTED

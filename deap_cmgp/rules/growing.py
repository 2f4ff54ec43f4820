"""Ways to make a draft one step larger: a new rule, one more condition, or one more factor."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from math import inf
from typing import NamedTuple

import numpy as np

from deap_cmgp.rare_values import UNNAMED
from deap_cmgp.rules import ramps
from deap_cmgp.rules.draft import SET, SLOPE, VOTE, Draft, Entry, ramp_entries
from deap_cmgp.rules.factors import Factor
from deap_cmgp.rules.model import OneOf
from deap_cmgp.rules.prices import Prices
from deap_cmgp.rules.scanning import EXTRA_CURVATURE, scan
from deap_cmgp.rules.task import Task
from deap_cmgp.rules.tracing import trace


class Move(NamedTuple):
    """An estimate of what a change would gain less its price, and what makes the changed draft."""

    net: float
    make: Callable[..., Draft]


def growBest(
    draft: Draft,
    task: Task,
    prices: Prices,
    formulas: Sequence[Factor],
    *,
    max_conditions: int = 3,
    max_factors: int = 4,
    tries: int = 3,
) -> list[Draft]:
    """Return the larger drafts that score tests find most promising. They are not fitted yet.

    Args:
        draft: The rules to add to.
        task: The rows, under those rules.
        prices: What each part costs.
        formulas: Evolved factors, which are tried beside the columns.
        max_conditions: The most conditions in a rule.
        max_factors: The most factors in a condition's sum.
        tries: How many moves to return. The best narrower rule is also tried beside its original.
    """
    search = _Search(draft, task, prices, formulas, max_conditions)
    kinds = (
        search.conditions(0, 1, 2 * tries),
        search.conditions(1, len(search.regions), 2 * tries),
        search.tilts(max_factors, 2 * tries),
    )
    # The estimates are rough, so no one kind gets every try.
    moves = _best([move for kind in kinds for move in _best(kind)[: max(1, tries - 1)]])
    least = -prices.term if draft.rules else -inf
    larger = (move.make() for move in moves if move.net > least)
    chosen = list(islice((each for each in larger if prices.of(each) < inf), tries))
    # A narrowed rule may be needed as it was, too.
    branches = [move.make(beside=True) for move in _best(kinds[1])[:1] if move.net > prices.term]
    return chosen + [each for each in branches if prices.of(each) < inf]


def _best(moves: Sequence[Move]) -> list[Move]:
    return sorted(moves, key=lambda move: -move.net)


def _highest(nets: np.ndarray, n: int) -> list[tuple[int, int]]:
    """Return the row and the column of a matrix's `n` highest finite values."""
    order = (-nets).argsort(axis=None, kind="stable")[:n].tolist()
    return [divmod(k, nets.shape[1]) for k in order if nets.item(k) > -inf]


class _Search:
    """Score tests of every feature against a task's residuals.

    Attributes:
        places: The features that are numbers. The columns of categories are counted after them.
        costs: The price of each.
        regions: How far each row lies where a condition may go. The first is that of a new rule.
            Then come the rules, and the other sides of those that are one edge or set.
    """

    def __init__(
        self, draft: Draft, task: Task, prices: Prices, formulas: Sequence[Factor], most: int
    ) -> None:
        self.draft, self.task, self.prices, features = draft, task, prices, draft.features
        evolved = features.of_factors(
            [each for each in formulas if len(each.columns) <= prices.max_terms]
        )
        self.places = features.numeric + evolved
        costs = features.sizes[self.places] * (prices.term, prices.operation, prices.naming)
        self.costs = np.append(costs.sum(axis=1), [prices.term] * len(features.keys))
        self.numbers = features.on(self.places, task.rows)
        self.held, self.sums = trace(draft, task.rows)

        rules = [rule for rule in draft.rules if len(rule.conditions) < most]
        self.narrowed = rules + list(filter(draft.is_reversible, rules))
        self.n_unturned = len(rules)
        starts, turned = [0] + [rule.start for rule in self.narrowed], slice(1 + len(rules), None)
        self.regions, signs = self.held.take(starts, 0), np.sign(draft.code[2].take(starts))
        self.regions[0], signs[0] = 1, 0
        self.regions[turned], signs[turned] = 1 - self.regions[turned], -signs[turned]
        self.found = scan(task, self.numbers, self.regions, signs, prices.second_end, prices.naming)

    def conditions(self, first: int, end: int, n: int) -> list[Move]:
        """Return the best `n` conditions for some of the regions."""
        found, task, nets = self.found, self.task, self.found.gains[first:end] - self.costs
        pairs = [(first + r, v) for r, v in _highest(nets, n)]
        moves = [
            Move(nets[r - first, v], partial(self._with_set, r, v))
            for r, v in pairs
            if v >= len(self.places)
        ]
        if pairs := [(r, v) for r, v in pairs if v < len(self.places)]:
            scanned = self.numbers, found.bins, found.choices, found.probes, self.regions
            slopes, shapes = (task.residuals, task.curvatures), np.empty((len(pairs), 6))
            # One Newton step foresees about half of a gain, so half the price is charged.
            ramps.soften(np.array(pairs), *scanned, *slopes, self.prices.sharpness / 2, shapes)
            for (r, v), (gain, *shape) in zip(pairs, shapes.tolist(), strict=True):
                is_band = shape[1] - shape[0] < inf
                net = gain - self.costs[v] - self.prices.second_end * is_band
                moves.append(Move(net, partial(self._with_ramp, r, v, shape)))
        return moves

    def _with_ramp(self, region: int, v: int, shape: list[float], beside: bool = False) -> Draft:
        low, high, soft, vote, mean = shape
        terms, if_missing = [(self.places[v], 1.0)], float(self.found.choices[region, v, 2])
        entries = ramp_entries(self.draft.features, terms, low, high, soft, if_missing)
        if region:
            return self._narrowed(region, entries, beside)
        return self.draft.with_rule(entries, vote, mean)

    def _with_set(self, region: int, v: int, beside: bool = False) -> Draft:
        features, task, k = self.draft.features, self.task, v - len(self.places)
        (column, keys), order = list(features.keys.items())[k], self.found.orders[region]
        size, n, _ = self.found.choices[region, v].tolist()
        ranked = keys[order[features.starts[k] :][:n]].tolist()
        place = features.of_set(_one_of(column, ranked[:size], ranked[size:]))
        if region:
            return self._narrowed(region, [(SET, place, 0.0)], beside)
        (degrees,), g, h = features.on([place], task.rows), task.residuals, task.curvatures
        centred = degrees - (mean := float((h * degrees).sum() / h.sum()))
        vote = float((g * centred).sum() / ((h * centred**2).sum() + EXTRA_CURVATURE))
        return self.draft.with_rule([(SET, place, 0.0)], vote, mean)

    def _narrowed(self, region: int, entries: list[Entry], beside: bool) -> Draft:
        rule = self.narrowed[region - 1]
        draft = self.draft.turned(rule) if region > self.n_unturned else self.draft
        narrowed = draft.with_condition(rule, entries)
        if not beside:
            return narrowed
        original = [(VOTE, 0, 0.0), *draft.entries[rule.start + 1 : rule.end]]
        return narrowed.replaced(len(narrowed), len(narrowed), original, rule.start)

    def tilts(self, most: int, n: int) -> list[Move]:
        """Return the best `n` ways to add a feature to a sum of under `most`."""
        draft, task, kinds = self.draft, self.task, self.draft.code[0].tolist()
        sums = [(rule, a, b) for rule in draft.rules for a, b in rule.conditions]
        sums = [(rule, a, b) for rule, a, b in sums if 0 < kinds[a:b].count(SLOPE) < most]
        heads = np.array([a for _, a, _ in sums], np.int64)
        gains, slopes, means = found = np.empty((3, len(sums), len(self.places)))
        rows = task.residuals, task.curvatures, np.empty((3, len(task)), np.float32)
        ramps.tilt(draft.code, heads, self.held, self.sums, self.numbers, *rows, found)
        nets, moves = gains - self.costs[: len(self.places)], []
        for i, v in _highest(nets, n):
            (rule, a, b), place = sums[i], self.places[v]
            if set(draft.features[place].columns).isdisjoint(draft.columns_in(a, b)):
                make = partial(draft.with_factor, rule, (a, b), place, slopes[i, v], means[i, v])
                moves.append(Move(nets[i, v], make))
        return moves


def _one_of(column: int, inside: list[float], outside: list[float]) -> OneOf:
    """Return the condition that holds for the categories `inside`, naming the shorter side."""
    side = min(inside, outside, key=lambda keys: (UNNAMED in keys, len(keys)))
    listed = tuple(sorted(key for key in side if key == key))
    return OneOf((Factor((column,)),), listed, len(listed) < len(side), side is outside)

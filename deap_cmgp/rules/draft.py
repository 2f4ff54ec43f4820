"""A class's rules while they are learned: one flat array, with a column for each number.

The first column is the START of the score. Each rule is a VOTE, and then its conditions. A
condition is a SET of categories, or a RAMP and then its parts. A ramp's own number is the shift in

    u = shift + the sum of each SLOPE times its feature,

and it holds by `0.5 + u`, kept between 0 and 1. With a HEIGHT it is a band, and holds by
`height - |u|`. A GAP says how far it holds where a feature is missing. A CONSTANT multiplies a
formula's derivative, and so stands for a change to that constant.
"""

from collections.abc import Sequence
from functools import cached_property
from math import copysign, inf
from typing import NamedTuple

import numpy as np

from deap_cmgp.rules.features import Features
from deap_cmgp.rules.model import Band, Condition, OneOf, Rule, Score

START, VOTE, SET, RAMP, HEIGHT, GAP, SLOPE, CONSTANT = range(8)

FIRST_VOTE = 4.0  # The most that a new rule starts with, since Newton's first step overshoots.

Entry = tuple[float, float, float]
"""A kind, a feature's place or 0, and a number."""


class Span(NamedTuple):
    """The columns of a draft that make one rule, and those of each of its conditions."""

    start: int
    end: int
    conditions: list[tuple[int, int]]


class Draft:
    """One class's score, in the form that the steps `grow`, `prune` and `fit` work on.

    Args:
        features: What its conditions test.
        code: The kinds, the features' places and the numbers: (3, numbers).
        changed: Where the one rule starts that a step has just changed, or 0.

    Attributes:
        loss: Its summed log loss on the rows that it was last fitted on.
    """

    def __init__(self, features: Features, code: np.ndarray, changed: int = 0) -> None:
        self.features, self.code, self.changed, self.loss = features, code, changed, inf

    def __len__(self) -> int:
        return self.code.shape[1]

    @classmethod
    def of(cls, score: Score, features: Features) -> "Draft":
        """Return the draft of a score. `features` gains any formula or set that it lacks."""
        entries: list[Entry] = [(START, 0, score.bias)]
        for vote, conditions in score.rules:
            entries.append((VOTE, 0, vote))
            for condition in conditions:
                entries += _entries(condition, features)
        return cls(features, np.array(entries).T.copy())

    @cached_property
    def entries(self) -> list[Entry]:
        """The columns of `code`."""
        return self.code.T.tolist()

    @cached_property
    def rules(self) -> list[Span]:
        """Where each rule and each condition lies."""
        rules: list[Span] = []
        kinds, conditions = self.code[0].tolist(), list[tuple[int, int]]()
        rule_end = end = len(kinds)
        for i in range(end - 1, 0, -1):
            if kinds[i] == VOTE:
                rules.append(Span(i, rule_end, conditions[::-1]))
                rule_end, end, conditions = i, i, []
            elif kinds[i] <= RAMP:
                conditions.append((i, end))
                end = i
        return rules[::-1]

    @cached_property
    def columns(self) -> list[int]:
        """The table's columns that it mentions, once for each mention: the terms."""
        return self.columns_in(0, len(self))

    @property
    def form(self) -> tuple[int, list[int]]:
        """What changes with every step, but not with a fit."""
        return len(self.rules), sorted(self.columns)

    def columns_in(self, start: int, end: int) -> list[int]:
        """Return the terms that `code[:, start:end]` mentions."""
        tested = (int(f) for kind, f, _ in self.entries[start:end] if kind in (SET, SLOPE))
        return [column for place in tested for column in self.features[place].columns]

    def replaced(self, start: int, end: int, entries: Sequence[Entry], changed: int = 0) -> "Draft":
        """Return a copy with `entries` in place of `code[:, start:end]`, and its own `changed`."""
        middle = np.array(entries).reshape(-1, 3).T
        code = np.concatenate([self.code[:, :start], middle, self.code[:, end:]], axis=1)
        return Draft(self.features, np.ascontiguousarray(code), changed)

    def with_rule(self, condition: list[Entry], vote: float, mean: float) -> "Draft":
        """Return a copy with one more rule. The start makes up for the `mean` by which it holds."""
        vote = min(max(vote, -FIRST_VOTE), FIRST_VOTE)
        draft = self.replaced(len(self), len(self), [(VOTE, 0, vote), *condition], len(self))
        draft.code[2, 0] -= vote * mean
        return draft

    def with_condition(self, rule: Span, condition: list[Entry]) -> "Draft":
        """Return a copy with one more condition in a rule. Two sets of one column become one."""
        for start, end in rule.conditions:
            if self.entries[start][0] == SET == condition[0][0]:
                old = self.features[int(self.entries[start][1])].source
                new = self.features[int(condition[0][1])].source
                if old.factors == new.factors:
                    both = SET, self.features.of_set(old.and_also(new)), 0.0
                    return self.replaced(start, end, [both], rule.start)
        return self.replaced(rule.end, rule.end, condition, rule.start)

    def with_factor(
        self, rule: Span, ramp: tuple[int, int], place: int, slope: float, mean: float
    ) -> "Draft":
        """Return a copy with a feature added to a ramp's sum. The shift makes up for its `mean`."""
        (_, _, shift), *parts = self.entries[slice(*ramp)]
        slope = min(max(slope, -0.5), 0.5)
        if self.features[place].has_gaps and all(kind != GAP for kind, _, _ in parts):
            parts.insert(parts[0][0] == HEIGHT, (GAP, 0, 0.5))
        entries = [(RAMP, 0, shift - slope * mean), *parts, *_term(self.features, place, slope)]
        return self.replaced(*ramp, entries, rule.start)

    def turned(self, rule: Span) -> "Draft":
        """Return the same score, with a rule's one edge or set reversed."""
        code, head = self.code.copy(), rule.start + 1
        code[2, 0] += code[2, rule.start]
        code[2, rule.start : rule.end] *= -1
        if code[0, head] == SET:
            condition = self.features[int(code[1, head])].source
            code[1, head] = self.features.of_set(condition.opposite())
        elif code[0, head + 1] == GAP:
            code[2, head + 1] += 1
        return Draft(self.features, code)

    def is_reversible(self, rule: Span) -> bool:
        """Say whether a rule is one edge or one set."""
        kinds = self.code[0, rule.start : rule.end].tolist()
        return len(rule.conditions) == 1 and HEIGHT not in kinds

    def score(self) -> Score:
        """Return its rules in the table's own units."""
        entries, rules = self.entries, []
        for start, _, spans in self.rules:
            conditions = (_condition(entries[a:b], self.features) for a, b in spans)
            rules.append(Rule(entries[start][2], tuple(conditions)))
        return Score(entries[0][2], tuple(rules))


def ramp_entries(
    features: Features,
    terms: Sequence[tuple[int, float]],
    low: float,
    high: float,
    soft: float,
    if_missing: float,
) -> list[Entry]:
    """Return a band or an edge on a sum of features, which are given with their coefficients."""
    steepness = (0.5 if low > -inf else -0.5) / soft
    entries: list[Entry]
    if low == -inf or high == inf:
        entries = [(RAMP, 0, -steepness * (high if low == -inf else low))]
    else:
        height = 0.5 + steepness * (high - low) / 2
        entries = [(RAMP, 0, -steepness * (low + high) / 2), (HEIGHT, 0, height)]
    if any(features[place].has_gaps for place, _ in terms):
        entries.append((GAP, 0, if_missing))
    for place, coefficient in terms:
        entries += _term(features, place, steepness * coefficient)
    return entries


def _term(features: Features, place: int, slope: float) -> list[Entry]:
    """Return one feature of a sum, with room for its constants to change."""
    constants = [(CONSTANT, each, 0.0) for each in features.of_constants(place)]
    return [(SLOPE, place, slope), *constants]


def _entries(condition: Condition, features: Features) -> list[Entry]:
    if isinstance(condition, OneOf):
        return [(SET, features.of_set(condition), 0.0)]
    factors, coefficients, low, high, soft, if_missing = condition
    terms, centre = [], 0.0
    for place, coefficient in zip(features.of_factors(factors), coefficients, strict=True):
        terms.append((place, coefficient * features[place].spread))
        centre += coefficient * features[place].centre
    soft = soft or 1e-6 * abs(terms[0][1])
    return ramp_entries(features, terms, low - centre, high - centre, soft, if_missing)


def _condition(entries: list[Entry], features: Features) -> Condition:
    """Undo `_entries`."""
    (kind, place, shift), *parts = entries
    if kind == SET:
        return features[int(place)].source
    factors, slopes, changes, own = [], [], dict[int, list[float]](), {GAP: 0.0}
    for kind, place, number in parts:
        if kind == SLOPE:
            feature = features[int(place)]
            factors.append(feature.source)
            # At a slope of 0 the ends would be infinite.
            slopes.append(copysign(max(abs(number), 1e-30), number) / feature.spread)
            shift -= slopes[-1] * feature.centre
        elif kind == CONSTANT:
            change = number / features[int(place)].spread / slopes[-1]
            changes.setdefault(len(factors) - 1, []).append(change)
        else:
            own[int(kind)] = number
    for k, moves in changes.items():
        if any(moves):
            factors[k] = factors[k].with_constants(factors[k].constants + moves)
    middle, soft = -shift / slopes[0], 0.5 / abs(slopes[0])
    if HEIGHT in own:
        reach = (2 * own[HEIGHT] - 1) * soft
        low, high = middle - reach, middle + reach
    else:
        low, high = (middle, inf) if slopes[0] > 0 else (-inf, middle)
    coefficients = tuple([slope / slopes[0] for slope in slopes])
    return Band(tuple(factors), coefficients, low, high, soft, own[GAP])

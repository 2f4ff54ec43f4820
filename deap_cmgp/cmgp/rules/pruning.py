"""Ways to make a score one step smaller: without a rule, a condition or a factor."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from deap_cmgp import lgp
from deap_cmgp.cmgp.rules.model import Band, Rule, Score, Values, replaced
from deap_cmgp.cmgp.rules.prices import Prices
from deap_cmgp.cmgp.rules.running import Trace
from deap_cmgp.cmgp.rules.task import Task


def pruneWeakest(score: Score, task: Task, prices: Prices) -> Iterator[tuple[float, Score]]:
    """Yield smaller scores, the most promising first. They are not fitted yet.

    Each comes with an estimate of the price that it saves less the loss that it adds, if the rules'
    weights make up for the change as far as they can.

    Args:
        score: The score to take from.
        task: The rows, under that score.
        prices: What each part costs.
    """
    if not score.rules:
        return
    values, h, trace = task.rows.values, task.curvatures, score.trace(task.rows)
    active = np.vstack([np.ones(len(task)), trace.active])
    weights = np.array([score.bias, *(rule.weight for rule in score.rules)])
    inverse = np.linalg.inv(active * h @ active.T + (prices.ridge + 1e-6) * np.eye(len(active)))

    # Taking a rule's weight to 0 has a closed form: that of Hassibi and Stork's brain surgeon.
    options: list[tuple[int, Rule | None]] = [(i, None) for i in range(len(score.rules))]
    steps = (inverse * weights / np.diag(inverse)).T[1:]
    rises = (weights**2 / (2 * np.diag(inverse)))[1:]
    if simpler := list(_simpler(score, trace, values)):
        indexes, rules = zip(*simpler, strict=True)
        changes = Score(0, rules).active(task.rows) - trace.active.take(indexes, 0)
        changes *= weights[1:].take(indexes)[:, None]
        overlaps = changes * h @ active.T
        made_up = overlaps @ inverse
        options, steps = options + simpler, np.vstack([steps, made_up])
        rises = np.append(rises, (changes**2 @ h - np.sum(overlaps * made_up, axis=1)) / 2)

    mentions = Counter(score.columns)
    nets = [_saving(score.rules[i], rule, mentions, prices) for i, rule in options] - rises
    for option in np.argsort(-nets, kind="stable").tolist():
        bias, *moved = (weights - steps[option]).tolist()
        rules = tuple(Rule(w, rule.conditions) for w, rule in zip(moved, score.rules, strict=True))
        index, rule = options[option]
        kept = rule and Rule(moved[index], rule.conditions)
        yield float(nets[option]), Score(bias, replaced(rules, index, kept))


def _saving(old: Rule, new: Rule | None, mentions: Counter[int], prices: Prices) -> float:
    saved, lost = sum(map(prices.of_condition, old.conditions)), old.columns
    if new:
        for condition in new.conditions:
            saved -= prices.of_condition(condition)
        for column in new.columns:
            lost.remove(column)
    return saved + prices.of_columns([c for c in lost if lost.count(c) == mentions[c]])


def _simpler(score: Score, trace: Trace, values: Values) -> Iterator[tuple[int, Rule]]:
    """Yield each rule's position with each way to shorten it."""
    for (index, position, band), numbers, degrees in zip(
        score.places, trace.numbers, trace.degrees, strict=True
    ):
        rule = score.rules[index]
        if len(rule.conditions) > 1:
            yield index, rule.with_condition(position, None)
        if not isinstance(band, Band):
            continue
        for shorter in _with_shorter_programs(band, values):
            yield index, rule.with_condition(position, shorter)
        if len(band.factors) > 1:
            (on_ramp,) = ((degrees > 0) & (degrees < 1) & (numbers == numbers)).nonzero()
            for i, factor in enumerate(band.factors):
                mean = float(values(factor)[on_ramp].sum()) / max(1, len(on_ramp))
                yield index, rule.with_condition(position, _without(band, i, mean))


def _with_shorter_programs(band: Band, values: Values) -> Iterator[Band]:
    """Yield the band without each column of a program, and with its ends at the same ranks."""
    for index, factor in enumerate(band.factors):
        columns = sorted(set(factor.columns)) if isinstance(factor.program, lgp.Program) else []
        for column in columns if len(columns) > 1 else ():
            shorter = band._replace(factors=replaced(band.factors, index, factor.without(column)))
            numbers = np.array([band.number(values), shorter.number(values)])
            old, new = np.sort(numbers[:, ~np.isnan(numbers).any(axis=0)])
            if len(old) < 2:
                continue
            end = band.high if band.low == -np.inf else band.low
            ends = np.interp([band.low, band.high, end - band.soft, end + band.soft], old, new)
            low, high = np.where(np.isinf([band.low, band.high]), [band.low, band.high], ends[:2])
            if (soft := float(ends[3] - ends[2]) / 2) > 0:
                yield shorter._replace(low=float(low), high=float(high), soft=soft)


def _without(band: Band, index: int, mean: float) -> Band:
    """Return a band with a factor fixed at its mean, and a first coefficient of 1 again."""
    coefficients = replaced(band.coefficients, index, None)
    lead, moved = coefficients[0] or 1e-100, band.shifted(-band.coefficients[index] * mean)
    low, high = sorted((moved.low / lead, moved.high / lead))
    scaled = (1.0, *(coefficient / lead for coefficient in coefficients[1:]))
    factors = replaced(band.factors, index, None)
    return Band(factors, scaled, low, high, band.soft / abs(lead), band.if_missing)

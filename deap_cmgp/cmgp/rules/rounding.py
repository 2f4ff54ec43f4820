"""A score as it is printed and run: its numbers rounded to what matters."""

from math import floor, inf, log10

import numpy as np

from deap_cmgp.cmgp.rules.model import Band, Condition, Rule, Score
from deap_cmgp.cmgp.rules.rows import Rows

FINE = 0.1  # A number is rounded to a step that moves a ramp by at most this share of `soft`.
FAR, MORE = 0.2, 12  # While a row's degree moves by more than this, up to so many digits are added.
NEARLY = 0.05  # A degree this near to 0 or to 1 makes no difference worth printing.


def tidied(score: Score, rows: Rows) -> Score:
    """Return a score that predicts nearly the same on `rows`, and is easier to read.

    Numbers are rounded, equal rules are joined, and what never matters is dropped. A rule of one
    condition is turned to name the rarer side, so that a gap or a new category gets the score of
    the commoner.
    """
    for index, rule in enumerate(score.rules):
        if np.mean(rule.degrees(rows.values)) > 0.5:
            score = score.turned(index) or score
    bias, rules = score.bias, list[Rule]()
    for rule in score.rules:
        rounded = (_rounded(condition, rows) for condition in rule.conditions)
        kept = Rule(rule.weight, tuple(c for c in rounded if c.degrees(rows.values).min() < 1))
        if not kept.conditions:
            bias += rule.weight
        elif kept.degrees(rows.values).any():
            twins = [other for other in rules if other.conditions == kept.conditions]
            rules = [other for other in rules if other not in twins]
            rules.append(Rule(sum(each.weight for each in (kept, *twins)), kept.conditions))
    rules = [Rule(weight, rule.conditions) for rule in rules if (weight := round(rule.weight, 1))]
    return Score(round(bias, 1) + 0.0, tuple(sorted(rules, key=lambda rule: -abs(rule.weight))))


def _to_step(number: float, step: float) -> float:
    """Round to the largest power of ten that is no more than `step`."""
    return round(float(number), -floor(log10(step))) + 0.0 if abs(number) < inf else number


def _rounded(band: Condition, rows: Rows) -> Condition:
    if not isinstance(band, Band):
        return band
    # A step suits the typical row, and a rule may be about the others. So each result is checked.
    degrees = band.degrees(rows.values)
    options = (_rounded_to(band, rows, FINE * band.soft / 10**digits) for digits in range(MORE))
    return next((b for b in options if np.abs(b.degrees(rows.values) - degrees).max() <= FAR), band)


def _rounded_to(band: Band, rows: Rows, step: float) -> Band:
    before = band.number(rows.values)
    is_known, factors, coefficients = ~np.isnan(before), [], []
    for factor, coefficient in zip(band.factors, band.coefficients, strict=True):
        _, (_, *constants), _, (spread, *spreads) = rows.basis(factor)
        if constants:
            steps = step / (abs(coefficient) or 1) / np.array(spreads)
            factor = factor.with_constants(list(map(_to_step, constants, steps)))
        factors.append(factor)
        coefficients.append(_to_step(coefficient, min(step / spread, abs(coefficient) or 1)))
    rounded = band._replace(factors=tuple(factors), coefficients=(1.0, *coefficients[1:]))
    numbers = rounded.number(rows.values)[is_known]
    if not len(numbers):
        return band
    # Rounding a coefficient moves the whole sum, so the ends move with it.
    rounded = rounded.shifted(float(np.nan_to_num(np.median(numbers - before[is_known]))))
    low, high = _to_step(rounded.low, step), _to_step(rounded.high, step)
    if_missing = 0.0 if is_known.all() else round(band.if_missing, 1)
    rounded = rounded._replace(
        low=low, high=high, soft=_to_step(band.soft, step), if_missing=if_missing
    )
    return _sharpened(_one_ended(rounded, numbers), numbers, rows)


def _one_ended(band: Band, numbers: np.ndarray) -> Band:
    """Open a band's end if no row comes near it."""
    if not band.is_edge and numbers.min() >= band.low + band.soft:
        return band._replace(low=-inf)
    if not band.is_edge and numbers.max() <= band.high - band.soft:
        return band._replace(high=inf)
    return band


def _sharpened(band: Band, numbers: np.ndarray, rows: Rows) -> Band:
    """Make an end sharp if it only parts two neighbouring whole numbers."""
    if band.soft > 1 or (numbers % 1).any():
        return band
    low, high = (floor(end) + 0.5 if abs(end) < inf else end for end in (band.low, band.high))
    sharp = band._replace(low=low, high=high, soft=0.0)
    is_same = np.abs(sharp.degrees(rows.values) - band.degrees(rows.values)).max() <= NEARLY
    return sharp if is_same else band

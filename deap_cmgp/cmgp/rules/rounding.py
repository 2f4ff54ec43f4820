"""A score as it is printed and run: its numbers rounded to what matters."""

from functools import reduce
from math import floor, inf, isfinite, log10

import numpy as np

from deap_cmgp.cmgp.rules.model import Band, Condition, Rule, Score, ramps
from deap_cmgp.cmgp.rules.rows import Rows, middle

FINE = 0.1  # A number is rounded to a step that moves a ramp by at most this share of `soft`.
FAR, MORE = 0.2, 12  # While a row's degree moves by more than this, up to so many digits are added.
NEARLY = 0.05  # A degree this near to 0 or to 1 makes no difference worth printing.


def tidied(score: Score, rows: Rows) -> Score:
    """Return a score that predicts nearly the same on `rows`, and is easier to read.

    Numbers are rounded, equal rules are joined, and what never matters is dropped. A rule of one
    condition is turned to name the rarer side, so that a gap or a new category gets the score of
    the commoner.
    """
    for index, share in enumerate(score.active(rows).mean(axis=1).tolist()):
        if share > 0.5:
            score = score.turned(index) or score
    bias, rules = score.bias, list[Rule]()
    for rule in score.rules:
        rounded = (_rounded(condition, rows) for condition in rule.conditions)
        kept = [(condition, degrees) for condition, degrees in rounded if degrees.min() < 1]
        conditions = tuple(condition for condition, _ in kept)
        if not kept:
            bias += rule.weight
        elif reduce(np.multiply, (degrees for _, degrees in kept)).any():
            twins = [other for other in rules if other.conditions == conditions]
            rules = [other for other in rules if other not in twins]
            rules.append(Rule(sum(each.weight for each in (rule, *twins)), conditions))
    rules = [Rule(weight, rule.conditions) for rule in rules if (weight := round(rule.weight, 1))]
    return Score(round(bias, 1) + 0.0, tuple(sorted(rules, key=lambda rule: -abs(rule.weight))))


def _to_step(number: float, step: float) -> float:
    """Round to the largest power of ten that is no more than `step`."""
    return round(float(number), -floor(log10(step))) + 0.0 if abs(number) < inf else number


def _rounded(band: Condition, rows: Rows) -> tuple[Condition, np.ndarray]:
    """Return a condition with few digits, and how far it holds on each row."""
    if not isinstance(band, Band):
        return band, band.degrees(rows.values)
    before = band.number(rows.values)
    degrees, is_known = ramps(before, *band[2:]), before == before
    # A step suits the typical row, and a rule may be about the others. So each result is checked.
    for digits in range(MORE if is_known.any() else 0):
        step = FINE * band.soft / 10**digits
        rounded, numbers = _with_rounded_sum(band, before, is_known, rows, step)
        known = numbers[is_known]
        if_missing = 0.0 if len(known) == len(numbers) else round(band.if_missing, 1)
        low, high, soft = (_to_step(each, step) for each in rounded[2:5])
        rounded = _one_ended(Band(*rounded[:2], low, high, soft, if_missing), known)
        rounded, held = _sharpened(rounded, numbers, known)
        if np.abs(held - degrees).max() <= FAR:
            return rounded, held
    return band, degrees


def _with_rounded_sum(
    band: Band, before: np.ndarray, is_known: np.ndarray, rows: Rows, step: float
) -> tuple[Band, np.ndarray]:
    """Return a band with its coefficients and constants rounded, and the number that it tests."""
    if len(band.factors) == 1 and band.factors[0].program is None:
        return band, before
    factors, coefficients = [], []
    for factor, coefficient in zip(band.factors, band.coefficients, strict=True):
        (_, *constants), _, (spread, *spreads) = zip(*rows.basis(factor).parts, strict=True)
        if constants:
            steps = step / (abs(coefficient) or 1) / np.array(spreads)
            factor = factor.with_constants(list(map(_to_step, constants, steps)))
        factors.append(factor)
        coefficients.append(_to_step(coefficient, min(step / spread, abs(coefficient) or 1)))
    rounded = Band(tuple(factors), (1.0, *coefficients[1:]), *band[2:])
    numbers = rounded.number(rows.values)
    # Rounding a coefficient moves the whole sum, so the ends move with it.
    move = middle((numbers - before)[is_known])
    return rounded.shifted(move if isfinite(move) else 0.0), numbers


def _one_ended(band: Band, numbers: np.ndarray) -> Band:
    """Open a band's end if no row comes near it."""
    if not band.is_edge and numbers.min() >= band.low + band.soft:
        return band._replace(low=-inf)
    if not band.is_edge and numbers.max() <= band.high - band.soft:
        return band._replace(high=inf)
    return band


def _sharpened(band: Band, numbers: np.ndarray, known: np.ndarray) -> tuple[Band, np.ndarray]:
    """Make an end sharp if it only parts two neighbouring whole numbers. Return its degrees too."""
    degrees = ramps(numbers, *band[2:])
    if band.soft > 1 or known[0] % 1 or (np.floor(known) != known).any():
        return band, degrees
    low, high = (floor(end) + 0.5 if abs(end) < inf else end for end in (band.low, band.high))
    sharp = band._replace(low=low, high=high, soft=0.0)
    held = ramps(numbers, *sharp[2:])
    return (sharp, held) if np.abs(held - degrees).max() <= NEARLY else (band, degrees)

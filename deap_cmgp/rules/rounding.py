"""A score as it is printed and run: its numbers rounded to what matters."""

from math import floor, inf, log10

import numpy as np

from deap_cmgp.lgp import Mode
from deap_cmgp.lgp import operators as op
from deap_cmgp.rules.factors import Factor
from deap_cmgp.rules.model import Band, Condition, Rule, Score, ramps
from deap_cmgp.rules.rows import Rows

# A number is rounded to a step that moves a ramp by at most this share of `soft`.
ROUNDING_STEP = 0.1
MIN_VOTE = 0.25  # A smaller vote is dropped, if it is also under a tenth of the largest.


def tidied(score: Score, rows: Rows) -> Score:
    """Return a score that predicts nearly the same on `rows`, and is easier to read.

    Numbers are rounded, and faint votes dropped. A rule of one condition is turned to name the
    rarer side, so that a gap or a new category gets the score of the commoner; unless it would
    then read like another rule.
    """
    shares = score.active(rows).mean(axis=1).tolist()
    for index, share in enumerate(shares):
        if turned := score.turned(index):
            others = [_reading(rule) for i, rule in enumerate(score.rules) if i != index]
            is_repeat, would_repeat = (_reading(s.rules[index]) in others for s in (score, turned))
            if is_repeat or (share > 0.5 and not would_repeat):
                score, shares[index] = turned, 1 - share
    bias, rules = score.bias, []
    least = min(MIN_VOTE, max((abs(rule.weight) for rule in score.rules), default=0) / 10)
    for (vote, conditions), share in zip(score.rules, shares, strict=True):
        if abs(vote) > least and round(vote, 1):
            rules.append(Rule(round(vote, 1), tuple([_rounded(c, rows) for c in conditions])))
        else:
            bias += vote * share
    return Score(round(bias, 1) + 0.0, tuple(sorted(rules, key=lambda rule: -abs(rule.weight))))


def _reading(rule: Rule) -> list[object]:
    """Return what a reader sees first in each condition: its subject, and which ends it has."""
    return [
        ({f.columns for f in c.factors}, c.low > -inf, c.high < inf) if isinstance(c, Band) else c
        for c in rule.conditions
    ]


def _digits(step: float) -> int:
    """Return the decimals of the largest power of ten that is no more than `step`."""
    return -floor(log10(min(max(step, 1e-300), 1e300)))


def _rounded(band: Condition, rows: Rows) -> Condition:
    if not isinstance(band, Band):
        return band
    numbers = band.number(rows.values)
    if not len(known := numbers[numbers == numbers]):
        return band
    if len(band.factors) > 1 or len(band.factors[0].constants):
        band = _with_rounded_sum(band, numbers, rows)
    digits = _digits(ROUNDING_STEP * band.soft)
    low, high, soft = (round(each, digits) + 0.0 for each in band[2:5])
    # The fit kept the ramps within the values that occur, and so must this.
    room = min(min(end - known.min(), known.max() - end) for end in (low, high) if abs(end) < inf)
    if soft * (1 - 2 * ROUNDING_STEP) < room < soft:
        soft = round(floor(round(room * 10**digits, 6)) / 10**digits, digits)
    if_missing = 0.0 if len(known) == len(numbers) else round(band.if_missing, 1)
    return _sharpened(Band(*band[:2], low, high, soft, if_missing), known)


def _with_rounded_sum(band: Band, numbers: np.ndarray, rows: Rows) -> Band:
    """Round a band's coefficients and constants as far as the rows on its ramps allow, or all."""
    distances = np.minimum(abs(numbers - band.low), abs(numbers - band.high))
    for most in (band.soft, inf):
        if (is_near := distances <= most).any():
            rounded = _rounded_for(Rows(rows.X[is_near], rows.execute), band, numbers[is_near])
            changes = rounded.degrees(rows.values) - ramps(numbers, *band[2:])
            if np.abs(changes).max() <= 2 * ROUNDING_STEP:
                return rounded
    return band


def _rounded_for(near: Rows, band: Band, before: np.ndarray) -> Band:
    def step(slopes: np.ndarray) -> float:
        return 4 * ROUNDING_STEP * band.soft / float(np.ptp(slopes) or np.abs(slopes).max() or 1)

    factors, coefficients = [], []
    for factor, coefficient in zip(band.factors, band.coefficients, strict=True):
        size = min(step(near.values(factor)), abs(coefficient))  # So that none rounds to 0.
        coefficients.append(round(coefficient, _digits(size)))
        steps = [step(coefficient * slopes) for slopes in near.derivatives(factor)]
        factors.append(_with_rounded_constants(factor, steps) if steps else factor)
    rounded = Band(tuple(factors), tuple(coefficients), *band[2:])
    # Rounding a coefficient moves the whole sum, so the ends move with it.
    move = float(np.mean(rounded.number(near.values) - before))
    return rounded.shifted(move)


def _with_rounded_constants(factor: Factor, steps: list[float]) -> Factor:
    """Only a constant that is added may round to 0, and it is then not printed."""
    constants, instructions = [], (each for each in factor.program if each.number is not None)
    for constant, step, own in zip(factor.constants.tolist(), steps, instructions, strict=True):
        modes = [argument.mode for argument in own.arguments]
        is_added = own.opcode in (op.ADD, op.SUB) and Mode.CONSTANT in modes
        constants.append(round(constant, _digits(step if is_added else min(step, abs(constant)))))
    return factor.with_constants(np.add(constants, 0.0))


def _sharpened(band: Band, known: np.ndarray) -> Band:
    """Make the ends sharp if they only part neighbouring whole numbers."""
    if band.soft > 1 or known[0] % 1 or (np.floor(known) != known).any():
        return band
    low, high = (floor(end) + 0.5 if abs(end) < inf else end for end in (band.low, band.high))
    sharp = band._replace(low=low, high=high, soft=0.0)
    changes = ramps(known, *sharp[2:]) - ramps(known, *band[2:])
    return sharp if np.abs(changes).max() <= ROUNDING_STEP else band

"""A draft on some rows: how far each of its parts holds, and how the score depends on each.

The arrays have a row for each of the draft's numbers, and a column for each of the table's rows.
`held` has the score at START, a rule's degrees at its VOTE, a condition's at its SET or RAMP, and a
feature's values at its SLOPE or CONSTANT. `sums` has each ramp's u.
"""

from typing import Any

import numpy as np

from deap_cmgp.compiled import bare_kernel, copy_into, fill, inlined
from deap_cmgp.rules.draft import GAP, HEIGHT, RAMP, SET, SLOPE, VOTE, Draft

Array = np.ndarray
ZERO: Any = np.float32(0)  # With a plain 0 or 1, a loop would run in double precision.
HALF: Any = np.float32(0.5)
ONE: Any = np.float32(1)


def trace(draft: Draft, rows: Array) -> tuple[Array, Array]:
    """Return `held` and `sums` on some rows of the training set."""
    held, sums = np.empty((2, len(draft), len(rows)), np.float32)
    run(draft.code, draft.features.values, rows, 0, held, sums)
    return held, sums


def scores_of(draft: Draft, rows: Array) -> Array:
    """Return the score on some rows of the training set."""
    return trace(draft, rows)[0][0].copy()


@bare_kernel
def run(code: Array, values: Array, rows: Array, only: int, held: Array, sums: Array) -> None:
    """Fill `held` and `sums`. With no `rows`, the features are there already.

    If `only` is not 0, then so is every rule but the one that starts there.
    """
    kinds, numbers, score = code[0], code[2], held[0]
    for i in range(len(kinds) * (len(rows) > 0)):
        if kinds[i] == SET or kinds[i] >= SLOPE:
            source, target = values[int(code[1, i])], held[i]
            for j in range(len(rows)):
                target[j] = source[rows[j]]
    fill(score, numbers[0])
    rule = 1
    while rule < len(kinds):
        end, product = end_of(kinds, rule), held[rule]
        if only == 0 or only == rule:
            fill(product, ONE)
            for head in range(rule + 1, end):
                if kinds[head] == RAMP:
                    run_ramp(kinds, numbers, head, held, sums[head], held[head])
                if kinds[head] <= RAMP:
                    multiply(product, held[head])
        _add_multiple(score, numbers[rule], product)
        rule = end


@inlined
def end_of(kinds: Array, start: int) -> int:
    """Return where the rule or the condition ends that begins at `start`."""
    end, last = start + 1, VOTE if kinds[start] == VOTE else RAMP
    while end < len(kinds) and kinds[end] > last:
        end += 1
    return end


@inlined
def run_ramp(
    kinds: Array, numbers: Array, head: int, held: Array, u: Array, degrees: Array
) -> None:
    """Set the `u` and the `degrees` of the ramp that starts at `head`."""
    is_band, height, on_gap = kinds[head + 1] == HEIGHT, HALF, ZERO
    fill(u, numbers[head])
    for i in range(head + 1, end_of(kinds, head)):
        if kinds[i] == HEIGHT:
            height = np.float32(numbers[i])
        elif kinds[i] == GAP:
            on_gap = np.float32(numbers[i])
        else:
            _add_multiple(u, numbers[i], held[i])
    for j in range(len(u)):
        degree = np.float32(height + (-abs(u[j]) if is_band else u[j]))
        degrees[j] = min(max(degree, ZERO), ONE) if degree == degree else on_gap


@inlined
def differentiate(
    code: Array, head: int, held: Array, sums: Array, rest: Array, out: Array
) -> None:
    """Set the score's derivative in a ramp's degrees (`rest`), and in its u (`out`)."""
    kinds, rule, u, degrees = code[0], head, sums[head], held[head]
    while kinds[rule] != VOTE:
        rule -= 1
    fill(rest, code[2, rule])
    for other in range(rule + 1, end_of(kinds, rule)):
        if kinds[other] <= RAMP and other != head:
            multiply(rest, held[other])
    is_band = kinds[head + 1] == HEIGHT
    copy_into(out, rest)
    for j in range(len(out)):
        # A row at the very end of a ramp would gain nothing by moving past it.
        is_on_ramp = (abs(degrees[j] - HALF) < np.float32(0.499)) & (u[j] == u[j])
        out[j] = (-out[j] if is_band & (u[j] > 0) else out[j]) if is_on_ramp else ZERO


@inlined
def multiply(product: Array, row: Array) -> None:
    """Multiply one row by another, in place."""
    for j in range(len(product)):
        product[j] *= row[j]


@inlined
def _add_multiple(total: Array, factor: float, row: Array) -> None:
    single = np.float32(factor)
    for j in range(len(total)):
        total[j] += single * row[j]

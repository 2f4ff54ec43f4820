"""Fitting a draft's numbers together: votes, limits, slopes and constants."""

from typing import Any

import numpy as np

from deap_cmgp.compiled import bare_kernel, copy_into, fill, inlined, summing_inlined
from deap_cmgp.lgp.marquardt import solver
from deap_cmgp.rules.draft import CONSTANT, GAP, HEIGHT, RAMP, SET, SLOPE, VOTE, Draft
from deap_cmgp.rules.prices import Prices, price_numbers
from deap_cmgp.rules.task import Task, log_loss
from deap_cmgp.rules.tracing import ZERO, differentiate, end_of, run

MIN_IMPROVEMENT = 0.1  # A smaller change in the loss and the price is not worth making.

Array = np.ndarray


def fitNumbers(draft: Draft, task: Task, prices: Prices, *, iterations: int = 30) -> Draft:
    """Lower the loss, plus the price of large votes and steep ramps, by Levenberg-Marquardt.

    Ramps are kept within the values that their features take.

    Args:
        draft: Where to start. If a step has just changed one of its rules, then only the votes of
            the others are fitted, which is much quicker.
        task: The rows.
        prices: Their `ridge` and `sharpness` are used.
        iterations: The most steps.
    """
    fitted = _fitted(draft, task, prices, iterations)
    if CONSTANT in fitted.code[0]:  # A formula need not be linear in its constants.
        fitted = _fitted(Draft.of(fitted.score(), draft.features), task, prices, iterations)
    return fitted


def _fitted(draft: Draft, task: Task, prices: Prices, iterations: int) -> Draft:
    code, features, size = draft.code.copy(), draft.features, len(draft)
    # Padded, since the last few rows of a loop are its slowest. Spare rows follow the numbers'.
    jacobian = np.zeros((size + 5, -(-len(task) // 32) * 32), np.float32)
    room = (
        np.empty((2, size, len(task)), np.float32),
        np.empty((2, len(task)), np.float32),
        jacobian,
    )
    by_number = np.empty(size, np.int64), np.zeros((3, size)), np.empty((2, size + 1, size + 4))
    data = features.values, features.ranges, task.rows, task.targets
    settings = float(prices.ridge), float(prices.sharpness), iterations
    fitted = Draft(features, code)
    # A ramp at its bounds can stall the steps, so the votes are then fitted by themselves.
    for only in (draft.changed, size):
        fitted.loss = _fit(code, only, *data, *settings, *room, *by_number)
    return fitted


@inlined
def _measure(problem: Any, trial: Array) -> float:
    code, only, free, values, ranges, rows, targets, ridge, sharpness = problem[0]
    held, sums, slopes, _, stiffness = problem[1]
    for k in range(len(free)):
        code[2, free[k]] = trial[k]
    value = 0.0
    for head in range(code.shape[1]):
        if code[0, head] == RAMP and not _keep_within_bounds(code, head, ranges):
            value += 1e6  # No later step could bring a ramp back that has left every row.
    for k in range(len(free)):
        trial[k] = code[2, free[k]]
    run(code, values, rows[:0], only, held, sums)
    value += price_numbers(code, ridge, sharpness, stiffness)
    return value + log_loss(held[0], targets, slopes)


@inlined
def _keep_within_bounds(code: Array, head: int, ranges: Array) -> bool:
    """Cut a ramp to the values that u can take.

    Return False if it lies wholly outside them.
    """
    kinds, numbers, end = code[0], code[2], end_of(code[0], head)
    least = most = numbers[head]
    for i in range(head + 1, end):
        if kinds[i] == SLOPE:
            a, b = numbers[i] * ranges[int(code[1, i]), 0], numbers[i] * ranges[int(code[1, i]), 1]
            least, most = least + min(a, b), most + max(a, b)
        elif kinds[i] == GAP:
            numbers[i] = min(max(numbers[i], 0.0), 1.0)
    is_band = kinds[head + 1] == HEIGHT
    reach = max(numbers[head + 1], 1.0) if is_band else 0.5
    least, most = max(least, -reach), min(most, reach)
    width, needed = most - least, 2.0 if is_band else 1.0  # So that it holds fully somewhere.
    if not width > 1e-6:
        return False
    numbers[head] -= (least + most) / 2
    for i in range(head, end):
        numbers[i] /= 1.0 if kinds[i] == GAP else min(width / needed, 1.0)
    if is_band:
        numbers[head + 1] = max(width / 2, 1.0)
    return True


@inlined
def _linearise(problem: Any, numbers: Array, equations: Array) -> None:
    code, free, (held, sums, slopes, jacobian, stiffness) = problem[0][0], problem[0][2], problem[1]
    kinds, size, n, head, shift = code[0], len(free), held.shape[1], 0, 0
    residuals, curvatures, scaled = jacobian[-3], jacobian[-2], jacobian[-1]
    for k in range(size):  # Each row of the Jacobian is the score's derivative in one number.
        i, row, rest, by_u = free[k], jacobian[k, :n], scaled[:n], jacobian[shift, :n]
        if i == 0:
            fill(row, 1.0)
        elif kinds[i] == VOTE:
            copy_into(row, held[i])
        elif kinds[i] == RAMP:
            head, shift = i, k
            differentiate(code, head, held, sums, rest, row)
        elif kinds[i] == HEIGHT:
            for j in range(n):
                row[j] = -by_u[j] if sums[head, j] > 0 else by_u[j]
        elif kinds[i] == GAP:
            for j in range(n):
                row[j] = rest[j] if np.isnan(sums[head, j]) else ZERO
        else:
            for j in range(n):
                change = by_u[j] * held[i, j]
                row[j] = change if by_u[j] else ZERO
    copy_into(residuals[:n], slopes[0])
    copy_into(curvatures[:n], slopes[1])
    for a in range(size + 1):
        for j in range(len(scaled) * (a < size)):
            scaled[j] = jacobian[a, j] * curvatures[j]
        for b in range(0, min(a + 1, size), 4):
            _four_dot_products(scaled if a < size else residuals, jacobian, b, equations[a])
    for a in range(size):
        equations[a, a] += stiffness[free[a]] + 0.01  # A number that no row holds still is steady.
        equations[size, a] -= stiffness[free[a]] * numbers[a]


@summing_inlined
def _four_dot_products(row: Array, others: Array, b: int, products: Array) -> None:
    p = q = r = s = ZERO
    for j in range(len(row)):
        p, q = p + row[j] * others[b, j], q + row[j] * others[b + 1, j]
        r, s = r + row[j] * others[b + 2, j], s + row[j] * others[b + 3, j]
    products[b], products[b + 1], products[b + 2], products[b + 3] = p, q, r, s


_minimise = solver(_measure, _linearise)


@bare_kernel
def _fit(
    code: Array,
    only: int,
    values: Array,
    ranges: Array,
    rows: Array,
    targets: Array,
    ridge: float,
    sharpness: float,
    iterations: int,
    traces: Array,
    slopes: Array,
    jacobian: Array,
    free: Array,
    vectors: Array,
    matrices: Array,
) -> float:
    """Fit `code` in place, and return its loss. The arrays from `traces` on are room to work in."""
    kinds, size, end = (
        code[0],
        0,
        end_of(code[0], only) if 0 < only < len(code[0]) else len(code[0]),
    )
    for i in range(len(kinds)):
        if kinds[i] <= VOTE or (only < i < end and kinds[i] != SET):
            free[size], vectors[0, size], size = i, code[2, i], size + 1
    run(code, values, rows, np.int64(0), traces[0], traces[1])  # A plain 0 would compile it twice.
    problem = (
        (code, only, free[:size], values, ranges, rows, targets, ridge, sharpness),
        (traces[0], traces[1], slopes, jacobian, vectors[2]),
    )
    _minimise(problem, vectors[:, :size], matrices, 0.05, iterations, MIN_IMPROVEMENT, 0.0)
    for k in range(size):
        code[2, free[k]] = vectors[0, k]
    run(code, values, rows[:0], only, traces[0], traces[1])
    return log_loss(traces[0, 0], targets, slopes)

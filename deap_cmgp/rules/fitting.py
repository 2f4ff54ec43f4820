"""Fitting a draft's numbers together: votes, limits, slopes and constants."""

import numpy as np

from deap_cmgp.compiled import bare_kernel, copy_into, fill, inlined, summing_inlined
from deap_cmgp.lgp.marquardt import solver
from deap_cmgp.rules.draft import CONSTANT, GAP, HEIGHT, RAMP, SLOPE, VOTE, Draft
from deap_cmgp.rules.prices import Prices, price_numbers
from deap_cmgp.rules.task import Task, log_loss
from deap_cmgp.rules.tracing import ZERO, differentiate, end_of, run, trace

MIN_IMPROVEMENT = 0.1  # A smaller change in the loss and the price is not worth making.

Array = np.ndarray
_NO_ROWS = np.empty(0, np.uint32)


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
    fit = _Fit(fitted := Draft(draft.features, draft.code.copy()), task, prices)
    kinds, first = draft.code[0].tolist(), draft.changed
    votes = [i for i, kind in enumerate(kinds) if kind <= VOTE]
    ramps = range(first, end_of(kinds, first) if first else len(kinds))
    fit.improve(sorted(votes + [i for i in ramps if kinds[i] >= RAMP]), first, iterations)
    run(fit.code, draft.features.values, _NO_ROWS, 0, fit.held, fit.sums)
    # A ramp at its bounds can stall the steps, so the votes are then fitted by themselves.
    fit.improve(votes, len(kinds), iterations)
    fitted.loss = fit.loss(len(kinds))
    return fitted


class _Fit:
    """A draft that is fitted in place, with the arrays that each step reuses."""

    def __init__(self, draft: Draft, task: Task, prices: Prices) -> None:
        size, self.code, self.features = len(draft), draft.code, draft.features
        self.targets, self.prices = task.targets, (float(prices.ridge), float(prices.sharpness))
        self.held, self.sums = trace(draft, task.rows)
        self.slopes, self.stiffness = np.empty((2, len(task)), np.float32), np.empty(size)
        # Padded, since the last few rows of a loop are its slowest. Spare rows follow the numbers'.
        self.jacobian = np.zeros((size + 5, -(-len(task) // 32) * 32), np.float32)

    def improve(self, free: list[int], only: int, iterations: int) -> None:
        """Fit the `free` numbers. Unless `only` is 0, no ramp moves but in the rule there."""
        self.only, self.free, size = only, np.array(free), len(free)
        numbers, matrices = self.code[2].take(self.free), np.empty((2, size + 1, size + 4))
        _minimise(self, (numbers, numbers.copy()), matrices, 0.05, iterations, MIN_IMPROVEMENT, 0.0)
        self.code[2].put(self.free, numbers)

    def loss(self, only: int) -> float:
        run(self.code, self.features.values, _NO_ROWS, only, self.held, self.sums)
        return log_loss(self.held[0], self.targets, self.slopes)

    def measure(self, trial: Array) -> float:
        # No later step could bring a ramp back that has left every row.
        penalty = 1e6 * _set_numbers(self.code, self.free, trial, self.features.ranges)
        price = price_numbers(self.code, *self.prices, self.stiffness)
        return penalty + price + self.loss(self.only)

    def linearise(self, numbers: Array, equations: Array) -> None:
        _differentiate(self.code, self.free, self.held, self.sums, self.jacobian)
        _set_equations(self.jacobian, self.slopes, self.free, self.stiffness, numbers, equations)


_minimise = solver(_Fit.measure, _Fit.linearise)


@bare_kernel
def _set_numbers(code: Array, free: Array, trial: Array, ranges: Array) -> int:
    """Write `trial` into `code`, keep both within bounds, and count the ramps that cannot be."""
    for k in range(len(free)):
        code[2, free[k]] = trial[k]
    lost = 0
    for head in range(code.shape[1]):
        lost += code[0, head] == RAMP and not _keep_within_bounds(code, head, ranges)
    for k in range(len(free)):
        trial[k] = code[2, free[k]]
    return lost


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


@bare_kernel
def _differentiate(code: Array, free: Array, held: Array, sums: Array, jacobian: Array) -> None:
    """Set a row of the Jacobian to the score's derivative in each free number."""
    kinds, n, head, shift = code[0], held.shape[1], 0, 0
    for k in range(len(free)):
        i, row, rest, by_u = free[k], jacobian[k, :n], jacobian[-1, :n], jacobian[shift, :n]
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


@bare_kernel
def _set_equations(
    jacobian: Array, slopes: Array, free: Array, stiffness: Array, numbers: Array, equations: Array
) -> None:
    """Set the lower triangle of Gauss and Newton's Hessian, and below it the downward gradient."""
    size, n = len(free), slopes.shape[1]
    residuals, curvatures, scaled = jacobian[-3], jacobian[-2], jacobian[-1]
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

"""The Levenberg-Marquardt steps behind `fitNumbers`.

The numbers are the bias, the rules' weights, and then each band's own: a slope for each row of its
basis, a shift, a height if it has two ends, and its degree on a gap if it meets any. `layout` has a
row for each condition: its kind, its rule, its first row in the basis, how many it has there, where
its numbers start, and whether it meets gaps.
"""

import numpy as np

from deap_cmgp.cmgp.rules.logistic import summed_loss
from deap_cmgp.compiled import bare_kernel, copy_into, fill, inlined, summing_inlined

FIXED, EDGE, BAND = range(3)  # A fixed condition has no numbers, and its basis is its degrees.
ENOUGH = 0.1  # A step that gains less ends the fit.
FIRST_DAMPING, TRIALS = 0.04, 5  # So many steps in a row may fail, each more damped than the last.
GROUP = 4  # Entries of the Hessian that are summed in one pass.
LANES = 64  # The rows are padded to a multiple of this, since a loop's last few are its slowest.

Array = np.ndarray
Targets = tuple[Array, Array, Array]  # Each row's offset, whether it is in the class, its weight.


def minimise(
    numbers: Array,
    layout: Array,
    basis: Array,
    n_rules: int,
    targets: Targets,
    prices: tuple[float, float],
    iterations: int,
) -> tuple[float, Array, Array]:
    """Improve `numbers` in place. Return their loss, and each rule's price of ramps and degrees."""
    size, n = len(numbers), basis.shape[1]
    active, penalties = np.empty((n_rules, n)), np.empty(n_rules)
    # The last rows hold each row's residual and curvature, and spare room.
    jacobian = np.zeros((size + GROUP, -(-n // LANES) * LANES), np.float32)
    by_row = np.empty((2, len(layout), n)), np.empty(n), jacobian
    by_number = np.zeros((2, size)), np.empty((2, size + 1, size + GROUP))
    problem = numbers, layout, basis, *targets, *prices, iterations
    return _descend(*problem, active, penalties, *by_row, *by_number), penalties, active


@bare_kernel
def _descend(
    numbers: Array,
    layout: Array,
    basis: Array,
    offsets: Array,
    in_class: Array,
    weights: Array,
    ridge: float,
    sharpness: float,
    iterations: int,
    active: Array,
    penalties: Array,
    conditions: Array,
    chances: Array,
    jacobian: Array,
    vectors: Array,
    matrices: Array,
) -> float:
    """Take the steps, and return the loss. The arrays from `conditions` on are room to work in."""
    trial, stiffness, equations, factor = vectors[0], vectors[1], matrices[0], matrices[1]
    best, damping, failures = np.inf, FIRST_DAMPING, TRIALS
    while True:
        if failures == TRIALS:  # At first, and again once no step is any better.
            copy_into(trial, numbers)
        _forward(trial, layout, basis, offsets, conditions, active, chances)
        loss = summed_loss(chances, in_class, weights)
        value = loss + _penalty(trial, layout, ridge, sharpness, penalties, stiffness)
        if failures == TRIALS or value < best:
            copy_into(numbers, trial)
            if iterations <= 0 or not best - value >= ENOUGH:
                return loss
            best, damping, failures, iterations = value, damping / 4, 0, iterations - 1
            _differentiate(numbers, layout, basis, conditions, active, jacobian)
            _linearise(numbers, stiffness, jacobian, chances, in_class, weights, equations)
        else:
            damping, failures = damping * 8, failures + 1
        _step(numbers, layout, equations, damping, factor, trial)


@inlined
def _forward(
    numbers: Array,
    layout: Array,
    basis: Array,
    offsets: Array,
    conditions: Array,
    active: Array,
    margins: Array,
) -> None:
    """Set each condition's degrees and slopes in u, each rule's degrees, and the log odds."""
    n = len(margins)
    for c in range(len(layout)):
        kind, rule, first, k, at, has_gaps = layout[c]
        u, slope = conditions[0, c], conditions[1, c]
        if kind == FIXED:
            copy_into(u, basis[first])
        else:
            fill(u, numbers[at + k])
            for j in range(k):
                _add_multiple(u, numbers[at + j], basis[first + j])
            height = numbers[at + k + 1] if kind == BAND else 0.5
            on_gap = numbers[at + k + 1 + (kind == BAND)] if has_gaps else 0.0
            for i in range(n):
                sign = -1.0 if (kind == BAND) & (u[i] > 0) else 1.0
                degree = height + sign * u[i]
                slope[i] = sign if (degree > 0) & (degree < 1) else 0.0
                u[i] = min(max(degree, 0.0), 1.0) if degree == degree else on_gap
        if c and layout[c - 1, 1] == rule:
            _multiply(active[rule], u)
        else:
            copy_into(active[rule], u)
    fill(margins, numbers[0])
    for rule in range(-1, len(active)):
        weight, row = (numbers[1 + rule], active[rule]) if rule >= 0 else (-1.0, offsets)
        _add_multiple(margins, weight, row)


@inlined
def _add_multiple(total: Array, factor: float, row: Array) -> None:
    for i in range(len(total)):
        total[i] += factor * row[i]


@inlined
def _multiply(product: Array, row: Array) -> None:
    for i in range(len(row)):
        product[i] *= row[i]


@inlined
def _penalty(
    numbers: Array, layout: Array, ridge: float, sharpness: float, of_ramps: Array, stiffness: Array
) -> float:
    """Return the price of large weights and steep ramps, and set its curvature.

    `of_ramps` gets each rule's part of the second.
    """
    penalty = 0.0
    for rule in range(len(of_ramps)):
        stiffness[1 + rule], of_ramps[rule] = ridge, 0.0
        penalty += ridge * numbers[1 + rule] * numbers[1 + rule] / 2
    for c in range(len(layout)):
        if layout[c, 0] != FIXED:
            at, end, steepness = layout[c, 4], layout[c, 4] + layout[c, 3], 1.0
            for j in range(at, end):
                steepness += numbers[j] * numbers[j]
            price = sharpness * np.log(steepness) / 2
            of_ramps[layout[c, 1]] += price
            penalty += price
            for j in range(at, end):
                stiffness[j] = sharpness / steepness
    return penalty


@inlined
def _differentiate(
    numbers: Array, layout: Array, basis: Array, conditions: Array, active: Array, jacobian: Array
) -> None:
    """Set the derivative of each row's score with respect to each number."""
    n = basis.shape[1]
    rest = jacobian[-1, :n]  # A rule's weight, times its other conditions.
    fill(jacobian[0], 1.0)
    for rule in range(len(active)):
        copy_into(jacobian[1 + rule, :n], active[rule])
    for c in range(len(layout)):
        kind, rule, first, k, at, has_gaps = layout[c]
        if kind == FIXED:
            continue
        fill(rest, numbers[1 + rule])
        for other in range(len(layout)):
            if other != c and layout[other, 1] == rule:
                _multiply(rest, conditions[0, other])
        slope, shift = conditions[1, c], jacobian[at + k]
        for i in range(n):
            shift[i] = rest[i] * slope[i]
        for j in range(k):
            for i in range(n):
                change = shift[i] * basis[first + j, i]
                jacobian[at + j, i] = change if shift[i] else 0.0
        for i in range(n * (kind == BAND)):
            jacobian[at + k + 1, i] = shift[i] * slope[i]
        for j in range(k * has_gaps):
            on_gap = jacobian[at + k + 1 + (kind == BAND)]
            for i in range(n):
                on_gap[i] = rest[i] if np.isnan(basis[first + j, i]) else on_gap[i] * (j > 0)


@inlined
def _linearise(
    numbers: Array,
    stiffness: Array,
    jacobian: Array,
    chances: Array,
    in_class: Array,
    weights: Array,
    equations: Array,
) -> None:
    """Set the lower triangle of Gauss and Newton's Hessian, and below it the downward gradient."""
    size = len(numbers)
    residuals, curvatures, scaled = jacobian[size], jacobian[size + 1], jacobian[size + 2]
    for i in range(len(chances)):
        residuals[i] = weights[i] * (in_class[i] - chances[i])
        curvatures[i] = weights[i] * max(chances[i] * (1 - chances[i]), 1e-7)
    for a in range(size + 1):
        for i in range(len(scaled)):
            scaled[i] = jacobian[a, i] * (curvatures[i] if a < size else np.float32(1))
        for b in range(0, min(a + 1, size), GROUP):
            _dot_products(scaled, jacobian, b, equations[a])
    for a in range(size):
        equations[a, a] += stiffness[a]
        equations[size, a] -= stiffness[a] * numbers[a]


@summing_inlined
def _dot_products(row: Array, others: Array, b: int, products: Array) -> None:
    p = q = r = s = np.float32(0)
    for i in range(len(row)):
        p, q = p + row[i] * others[b, i], q + row[i] * others[b + 1, i]
        r, s = r + row[i] * others[b + 2, i], s + row[i] * others[b + 3, i]
    products[b], products[b + 1], products[b + 2], products[b + 3] = p, q, r, s


@inlined
def _step(
    numbers: Array, layout: Array, equations: Array, damping: float, upper: Array, trial: Array
) -> None:
    """Solve by Cholesky's method, with the diagonal enlarged. LAPACK's bits vary with threads."""
    size = len(numbers)
    for a in range(size):  # The last column does the forward substitution.
        row = upper[a, a : size + 1]
        for b in range(len(row)):
            row[b] = equations[a + b, a]
        row[0] += damping * (row[0] + 0.1)
        for k in range(a):
            _add_multiple(row, -upper[k, a], upper[k, a:])
        row[0] = np.sqrt(max(row[0], 1e-12))
        for b in range(1, len(row)):
            row[b] /= row[0]
    for a in range(size - 1, -1, -1):
        for k in range(a + 1, size):
            upper[a, size] -= upper[a, k] * upper[k, size]
        upper[a, size] /= upper[a, a]
        trial[a] = numbers[a] + upper[a, size]
    for c in range(len(layout)):
        is_band, height = layout[c, 0] == BAND, layout[c, 4] + layout[c, 3] + 1
        if is_band:
            trial[height] = max(trial[height], 1.0)  # So that it holds fully somewhere.
        if layout[c, 5]:
            trial[height + is_band] = min(max(trial[height + is_band], 0.0), 1.0)

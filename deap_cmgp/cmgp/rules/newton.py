"""The compiled Levenberg-Marquardt steps behind `fitNumbers`.

The numbers are the bias, the rules' weights, and then each band's own: a slope for each row of its
basis, a shift, a height if it has two ends, and its degree on a gap if it meets any. `layout` has a
row for each condition: its kind, its rule, its first row in the basis, how many it has there, where
its numbers start, and whether it meets gaps.
"""

import numpy as np

from deap_cmgp.compiled import kernel, summing_kernel

FIXED, EDGE, BAND = range(3)  # A fixed condition has no numbers, and its basis is its degrees.
ENOUGH = 0.1  # A step that gains less ends the fit.

Array = np.ndarray
Targets = tuple[Array, Array, Array]  # Each row's offset, whether it is in the class, its weight.


@kernel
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
    n, size = len(targets[0]), len(numbers)
    degrees, slopes = np.empty((len(layout), n)), np.empty((len(layout), n))
    active, chances, stiffness = np.empty((n_rules, n)), np.empty(n), np.zeros(size)
    jacobian, hessian = np.empty((size, n), np.float32), np.empty((size, size))
    trial, gradient, penalties = numbers.copy(), np.empty(size), np.empty(n_rules)
    best, loss, damping = np.inf, np.inf, 0.04
    steps = failures = 0
    while failures < 5:
        _forward(trial, layout, basis, degrees, slopes, active)
        new_loss = _loss(trial, active, targets, chances)
        value = new_loss + _penalty(trial, layout, prices, penalties, stiffness)
        if value < best:
            is_done = steps == iterations or best - value < ENOUGH
            best, loss, damping, steps, failures = value, new_loss, damping / 4, steps + 1, 0
            for k in range(size):
                numbers[k] = trial[k]
            if is_done:
                break
            _differentiate(numbers, layout, basis, degrees, slopes, active, jacobian)
            _normal_equations(jacobian, chances, targets, gradient, hessian)
            for k in range(size):
                gradient[k] -= stiffness[k] * numbers[k]
                hessian[k, k] += stiffness[k]
        else:
            damping, failures = damping * 8, failures + 1
        step = _solve(hessian, gradient, damping)
        for k in range(size):
            trial[k] = numbers[k] + step[k]
        _constrain(trial, layout)
    if failures:
        _forward(numbers, layout, basis, degrees, slopes, active)
        _penalty(numbers, layout, prices, penalties, stiffness)
    return loss, penalties, active


@kernel
def _forward(
    numbers: Array, layout: Array, basis: Array, degrees: Array, slopes: Array, active: Array
) -> None:
    """Set how far each condition holds, its slope in u, and how far each rule holds."""
    n = degrees.shape[1]
    active.fill(1)
    for c in range(len(layout)):
        kind, rule, first, k, at, has_gaps = layout[c]
        u, slope = degrees[c], slopes[c]
        for i in range(n):
            u[i] = basis[first, i] if kind == FIXED else numbers[at + k]
        if kind != FIXED:
            for j in range(k):
                factor = numbers[at + j]
                for i in range(n):
                    u[i] += factor * basis[first + j, i]
            height = numbers[at + k + 1] if kind == BAND else 0.5
            on_gap = numbers[at + k + 1 + (kind == BAND)] if has_gaps else 0.0
            for i in range(n):
                sign = -1.0 if kind == BAND and u[i] > 0 else 1.0
                degree = height + sign * u[i]
                slope[i] = sign if (degree > 0) & (degree < 1) else 0.0
                u[i] = min(max(degree, 0.0), 1.0) if degree == degree else on_gap
        for i in range(n):
            active[rule, i] *= u[i]


@summing_kernel
def _loss(numbers: Array, active: Array, targets: Targets, chances: Array) -> float:
    """Return the summed log loss, and set the class's probability on each row."""
    offsets, in_class, weights = targets
    for i in range(len(offsets)):
        chances[i] = numbers[0] - offsets[i]
    for rule in range(len(active)):
        weight = numbers[1 + rule]
        for i in range(len(offsets)):
            chances[i] += weight * active[rule, i]
    loss = 0.0
    for i in range(len(offsets)):
        margin = chances[i]
        odds = np.exp(-np.float32(abs(margin)))
        softplus = max(margin, 0.0) + np.log(np.float32(1) + odds)
        loss += weights[i] * (softplus - in_class[i] * margin)
        chances[i] = (1.0 if margin > 0 else odds) / (1.0 + odds)
    return loss


@kernel
def _penalty(
    numbers: Array, layout: Array, prices: tuple[float, float], of_ramps: Array, stiffness: Array
) -> float:
    """Return the price of large weights and steep ramps, and set its curvature.

    `of_ramps` gets each rule's part of the second.
    """
    (ridge, sharpness), penalty = prices, 0.0
    of_ramps.fill(0)
    for k in range(1, 1 + len(of_ramps)):
        stiffness[k] = ridge
        penalty += ridge * numbers[k] ** 2 / 2
    for kind, rule, _, k, at, _ in layout:
        if kind != FIXED:
            steepness = 1.0
            for j in range(at, at + k):
                steepness += numbers[j] ** 2
            of_ramps[rule] += sharpness * np.log(steepness) / 2
            for j in range(at, at + k):
                stiffness[j] = sharpness / steepness
    return penalty + of_ramps.sum()


@kernel
def _constrain(numbers: Array, layout: Array) -> None:
    for kind, _, _, k, at, has_gaps in layout:
        if kind == BAND:
            numbers[at + k + 1] = max(numbers[at + k + 1], 1.0)  # So that it holds fully somewhere.
        if has_gaps:
            on_gap = at + k + 1 + (kind == BAND)
            numbers[on_gap] = min(max(numbers[on_gap], 0.0), 1.0)


@kernel
def _differentiate(
    numbers: Array,
    layout: Array,
    basis: Array,
    degrees: Array,
    slopes: Array,
    active: Array,
    jacobian: Array,
) -> None:
    """Set the derivative of each row's score with respect to each number."""
    n = jacobian.shape[1]
    rest = np.empty(n)  # A rule's weight, times its other conditions.
    for rule in range(-1, len(active)):
        for i in range(n):
            jacobian[1 + rule, i] = active[rule, i] if rule >= 0 else 1.0
    for c in range(len(layout)):
        kind, rule, first, k, at, has_gaps = layout[c]
        if kind == FIXED:
            continue
        rest.fill(numbers[1 + rule])
        for other in range(len(layout)):
            if other != c and layout[other, 1] == rule:
                for i in range(n):
                    rest[i] *= degrees[other, i]
        is_gap = np.zeros(n * has_gaps, np.bool_)
        for j in range(k):
            for i in range(n):
                change = rest[i] * slopes[c, i]
                jacobian[at + j, i] = change * basis[first + j, i] if change else 0.0
            for i in range(len(is_gap)):
                is_gap[i] |= basis[first + j, i] != basis[first + j, i]
        for i in range(n):
            jacobian[at + k, i] = rest[i] * slopes[c, i]
        for i in range(n * (kind == BAND)):
            jacobian[at + k + 1, i] = rest[i] * abs(slopes[c, i])
        for i in range(len(is_gap)):
            jacobian[at + k + 1 + (kind == BAND), i] = rest[i] * is_gap[i]


@summing_kernel
def _normal_equations(
    jacobian: Array, chances: Array, targets: Targets, gradient: Array, hessian: Array
) -> None:
    """Set the loss's gradient, and the lower triangle of Gauss and Newton's Hessian."""
    (_, in_class, weights), (size, n) = targets, jacobian.shape
    residuals, curvatures, scaled = np.empty((3, n), np.float32)
    for i in range(n):
        residuals[i] = weights[i] * (in_class[i] - chances[i])
        curvatures[i] = weights[i] * max(chances[i] * (1 - chances[i]), 1e-7)
    for a in range(size):
        total = np.float32(0)
        for i in range(n):
            total += jacobian[a, i] * residuals[i]
            scaled[i] = jacobian[a, i] * curvatures[i]
        gradient[a] = total
        for b in range(a + 1):
            total = np.float32(0)
            for i in range(n):
                total += scaled[i] * jacobian[b, i]
            hessian[a, b] = total


@summing_kernel
def _solve(hessian: Array, gradient: Array, damping: float) -> Array:
    """Solve by Cholesky's method, with the diagonal enlarged. LAPACK's bits vary with threads."""
    size = len(gradient)
    lower, step = np.zeros((size, size)), gradient.copy()
    for a in range(size):
        for b in range(a + 1):
            total = hessian[a, b] + damping * (hessian[a, b] + 0.1) * (a == b)
            for k in range(b):
                total -= lower[a, k] * lower[b, k]
            lower[a, b] = np.sqrt(max(total, 1e-12)) if a == b else total / lower[b, b]
        for k in range(a):
            step[a] -= lower[a, k] * step[k]
        step[a] /= lower[a, a]
    for a in range(size - 1, -1, -1):
        step[a] /= lower[a, a]
        for k in range(a):
            step[k] -= lower[a, k] * step[a]
    return step

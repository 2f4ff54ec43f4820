"""Levenberg and Marquardt's method. Programs and rules are both fitted by it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from deap_cmgp.compiled import bare_kernel, copy_into, inlined

Array = np.ndarray


def solver(measure: Callable[..., float], linearise: Callable[..., None]) -> Callable[..., float]:
    """Return the method for one kind of problem, for Python or a kernel to call.

    Args:
        measure: `(problem, numbers)` gives the value to lower, or infinity to refuse the numbers.
            It may first move them within their bounds.
        linearise: `(problem, numbers, equations)` follows a `measure` of the same numbers. It sets
            the lower triangle of Gauss and Newton's Hessian, and below it the downward gradient.
    """

    @inlined
    def minimise(
        problem: Any,
        vectors: Any,
        matrices: Array,
        damping: float,
        steps: int,
        least_gain: float,
        least_share: float,
    ) -> float:
        """Improve the numbers in `vectors[0]`, and return their value.

        It ends after `steps` trials, or once a trial changes the value by no more than `least_gain`
        plus `least_share` of it. The second vector and the two matrices are room to work in.
        """
        trial, numbers, equations, best = vectors[0], vectors[1], matrices[0], np.inf
        for step in range(steps + 1):
            value = measure(problem, trial)
            is_better = step == 0 or value < best
            is_last = step == steps or abs(best - value) <= least_gain + least_share * best < np.inf
            if is_better:
                numbers, trial, best = trial, numbers, value
            if is_last:
                break
            if is_better:
                linearise(problem, numbers, equations)
            damping *= 0.2 if is_better else 10.0
            _solve(numbers, equations, damping, matrices[1], trial)
        copy_into(vectors[0], numbers)
        return best

    return minimise


@bare_kernel
def _solve(numbers: Array, equations: Array, damping: float, upper: Array, trial: Array) -> None:
    """Step by Cholesky's method, with the diagonal enlarged. LAPACK's bits vary with threads."""
    size = len(numbers)
    for a in range(size):  # The last column does the forward substitution.
        row = upper[a, a : size + 1]
        for b in range(len(row)):
            row[b] = equations[a + b, a]
        row[0] *= 1 + damping
        for k in range(a):
            factor, above = upper[k, a], upper[k, a:]
            for b in range(len(row)):
                row[b] -= factor * above[b]
        # A number that does nothing, or only what earlier ones do, stays as it is.
        scale = 1 / np.sqrt(row[0]) if row[0] > 1e-11 * equations[a, a] else 0.0
        for b in range(len(row)):
            row[b] *= scale
    for a in range(size - 1, -1, -1):
        for k in range(a + 1, size):
            upper[a, size] -= upper[a, k] * upper[k, size]
        upper[a, size] = upper[a, size] / upper[a, a] if upper[a, a] else 0.0
        trial[a] = numbers[a] + upper[a, size]

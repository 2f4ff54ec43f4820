"""The compiled loops that compare rows of a `Space`."""

from typing import Any

import numpy as np

from deap_cmgp.compiled import bare_kernel, fill, inlined

GROUP = 8  # Rows that take their turn at the same coordinates, while those are in the cache.


@bare_kernel
def add_differences(
    some: np.ndarray,
    others: np.ndarray,
    used: np.ndarray,
    limits: np.ndarray,
    relevance: np.ndarray,
    table: np.ndarray,
) -> None:
    last = len(used) - 1
    for k in range(0, len(used), 4):  # Four at a time saves passes over `table`.
        a, b, c, d = used[k], used[min(k + 1, last)], used[min(k + 2, last)], used[min(k + 3, last)]
        most = limits[a], limits[b] * (b > a), limits[c] * (c > b), limits[d] * (d > c)
        weights = relevance[a], relevance[b], relevance[c], relevance[d]
        w, x, y, z = others[a], others[b], others[c], others[d]
        for i in range(len(table)):
            here, total = (some[a, i], some[b, i], some[c, i], some[d, i]), table[i]
            for j in range(len(total)):
                first, second = _gap(here[0] - w[j], most[0]), _gap(here[1] - x[j], most[1])
                third, fourth = _gap(here[2] - y[j], most[2]), _gap(here[3] - z[j], most[3])
                half = total[j] + (weights[0] * first + weights[1] * second)
                total[j] = half + (weights[2] * third + weights[3] * fourth)


@inlined
def _gap(difference: float, most: float) -> float:
    return abs(difference) if abs(difference) < most else most


@bare_kernel
def add_squares(
    some: np.ndarray,
    others: np.ndarray,
    ceilings: np.ndarray,
    selves: np.ndarray,
    radius: float,
    enough: float,
    spare: np.ndarray,
    table: np.ndarray,
    least: np.ndarray,
) -> None:
    """Set all distances in radii if `table` has rows, and else each row's `least`.

    `selves` may say where each of `some` is among the `others`, so that it is passed over.
    """
    fill(least, np.inf)
    block = others.shape[1] if len(table) else spare.shape[1]
    for top in range(0, len(least), GROUP):
        bottom, totals = min(top + GROUP, len(least)), table[top:] if len(table) else spare
        for first in range(0, others.shape[1], max(block, 1)):
            n = min(block, others.shape[1] - first)
            for i in range(top, bottom):
                fill(totals[i - top, :n], 0.0)
            for c in range(0, len(others), 4):  # Four at a time saves passes over `totals`.
                for i in range(top, bottom):
                    if least[i] > enough:
                        _add_four(some[:, i], others, ceilings, c, first, totals[i - top, :n])
            for i in range(top, bottom):
                total = totals[i - top, :n]
                if len(table):
                    for j in range(n):
                        total[j] = np.sqrt(total[j]) * np.float32(1 / radius)
                elif least[i] > enough:
                    if len(selves) and 0 <= selves[i] - first < n:
                        total[selves[i] - first] = np.inf
                    least[i] = _least(total, least[i])
    for i in range(len(least)):
        least[i] = np.sqrt(least[i]) / radius


@inlined
def _least(numbers: np.ndarray, so_far: float) -> Any:
    # The bits of positive numbers are in the same order, and their minimum vectorises.
    bits = np.float32(so_far).view(np.int32)
    for j in range(len(numbers)):
        bits = min(bits, np.float32(numbers[j]).view(np.int32))
    return np.int32(bits).view(np.float32)


@inlined
def _add_four(
    point: np.ndarray,
    others: np.ndarray,
    ceilings: np.ndarray,
    a: int,
    first: int,
    total: np.ndarray,
) -> None:
    """Add the squares of four coordinates from `a` on. One that is past the last adds nothing."""
    last = len(others) - 1
    b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
    most = ceilings[a], ceilings[b] * (b > a), ceilings[c] * (c > b), ceilings[d] * (d > c)
    here = point[a], point[b], point[c], point[d]
    w, x, y, z = others[a, first:], others[b, first:], others[c, first:], others[d, first:]
    for j in range(len(total)):
        pair = _square(here[0] - w[j], most[0]) + _square(here[1] - x[j], most[1])
        total[j] += pair + (_square(here[2] - y[j], most[2]) + _square(here[3] - z[j], most[3]))


@inlined
def _square(difference: float, most: float) -> float:
    return difference * difference if difference * difference < most else most

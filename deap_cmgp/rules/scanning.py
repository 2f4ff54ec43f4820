"""Score tests: which interval of a number, or set of categories, would lower the loss most.

Each searches several `regions` at once. A region says how far each row lies in it. If its sign is
1 or -1, only a choice whose rows want a higher, or a lower, score than its others counts.
"""

from typing import NamedTuple

import numpy as np

from deap_cmgp.compiled import bare_kernel, inlined
from deap_cmgp.rules.task import Task

PROBES = 16  # Rows whose values are tried as limits.
GAPS = 2 * PROBES + 1  # The bins are below, at and above each probe, and then this one.
BINS = GAPS + 1
EXTRA_CURVATURE = 1.0  # Added to each curvature, so that a few rows promise no huge gain.

Array = np.ndarray


class Scan(NamedTuple):
    """The best choice for each region, on each number and then each column of categories.

    Attributes:
        gains: What it would gain, less the price of a second end or of naming the set. Minus
            infinity if there is no choice.
        choices: An interval's first bin, the one past its last, and 1 if the gaps belong to it. Or
            how many categories are in the set, and how many the region has.
        bins: Each row's bin.
        orders: For each region, each column's categories, with those of the set first.
        probes: The rows whose values part the bins.
    """

    gains: Array
    choices: Array
    bins: Array
    orders: Array
    probes: Array


def best_gains(task: Task, numbers: Array) -> Array:
    """Return what the best interval of each of `numbers` would gain as a new rule."""
    everywhere = np.ones((1, len(task)), np.float32)
    return scan(task, numbers, everywhere, np.zeros(1), 1.0, None).gains[0].clip(0)


def scan(
    task: Task,
    numbers: Array,
    regions: Array,
    signs: Array,
    second_end: float,
    naming: float | None,
) -> Scan:
    """Search `numbers` (numbers, rows), and with a price for `naming` the categories."""
    codes, starts = task.features.codes, task.features.starts
    if naming is None:
        codes, starts = codes[:0], starts[:1]
    shape = len(regions), len(numbers) + len(codes)
    found = Scan(
        np.zeros(shape),
        np.zeros((*shape, 3), np.int64),
        np.empty((shape[1], len(task)), np.uint32),
        np.empty((len(regions), starts[-1]), np.int64),
        np.zeros(PROBES, np.int64),
    )
    sums, spare = np.empty((starts[-1] + BINS * len(numbers), 2)), np.zeros((3, BINS + 1))
    data = numbers, codes, starts, task.rows, task.residuals, task.curvatures
    _scan(*data, regions, signs, float(second_end), float(naming or 0), sums, spare, *found)
    return found


@bare_kernel
def _scan(
    numbers: Array,
    codes: Array,
    starts: Array,
    rows: Array,
    g: Array,
    h: Array,
    regions: Array,
    signs: Array,
    second_end: float,
    naming: float,
    sums: Array,
    spare: Array,
    gains: Array,
    choices: Array,
    bins: Array,
    orders: Array,
    probes: Array,
) -> None:
    n, first_code = len(numbers), np.uint32(BINS * len(numbers))
    _choose_probes(g, probes)
    for v in range(n):
        _set_bins(numbers[v], probes, np.uint32(BINS * v), bins[v])
    for v in range(len(codes)):
        for i in range(len(rows)):
            bins[n + v, i] = first_code + codes[v, rows[i]]
    for r in range(len(regions)):
        h_all = _add_up(bins, regions[r], g, h, sums)
        for v in range(n):
            own = sums[BINS * v : BINS * (v + 1)]
            gains[r, v] = _best_interval(own, h_all, signs[r], second_end, spare, choices[r, v])
        for v in range(len(codes)):
            own, order = sums[first_code + starts[v] :], orders[r, starts[v] : starts[v + 1]]
            gains[r, n + v] = _best_set(own, h_all, signs[r], naming, order, choices[r, n + v])


@inlined
def _choose_probes(g: Array, probes: Array) -> None:
    """Spread the probes over the rows, in proportion to how wrong the team is on each."""
    total, passed, k = 0.0, 0.0, 0
    for i in range(len(g)):
        total += abs(g[i])
    for i in range(len(g)):
        passed += abs(g[i])
        while k < PROBES and passed * PROBES > (k + 0.5) * total:
            probes[k], k = i, k + 1


@inlined
def _set_bins(values: Array, probes: Array, first: int, bins: Array) -> None:
    for i in range(len(values)):
        bins[i] = first if values[i] == values[i] else first + GAPS
    for k in range(0, PROBES, 2):  # Two at a time halves the passes.
        a, b = values[probes[k]], values[probes[k + 1]]
        for i in range(len(values)):
            x = values[i]
            bins[i] += (x > a) + (x >= a) + (x > b) + (x >= b)


@inlined
def _add_up(bins: Array, region: Array, g: Array, h: Array, sums: Array) -> float:
    """Set each bin's residual beyond the region's mean, and its curvature. Return all curvature."""
    for b in range(len(sums)):
        sums[b, 0] = sums[b, 1] = 0.0
    g_all, h_all = 0.0, 1e-9
    for i in range(len(region)):
        if region[i] > 0:
            g_row, h_row = np.float64(g[i] * region[i]), np.float64(h[i] * region[i])
            g_all, h_all = g_all + g_row, h_all + h_row
            for v in range(len(bins)):
                b = bins[v, i]
                sums[b, 0] += g_row
                sums[b, 1] += h_row
    for b in range(len(sums)):
        sums[b, 0] -= sums[b, 1] * (g_all / h_all)
    return h_all


@inlined
def _gain(excess: float, h: float, h_all: float, sign: float) -> float:
    """Return what one Newton step gains by giving some rows their own score."""
    curvature = h - h * h * (1 / h_all) + EXTRA_CURVATURE
    return excess * excess / (2 * curvature) if excess * sign >= 0 else -np.inf


@inlined
def _best_interval(
    sums: Array, h_all: float, sign: float, price: float, spare: Array, choice: Array
) -> float:
    """Try every edge, and each band that has an end where the running sum is least or most."""
    g_below, h_below, firsts, n, least, most = spare[0], spare[1], spare[2], 0, 0, 0
    for b in range(GAPS):
        g_below[n + 1], h_below[n + 1] = g_below[n] + sums[b, 0], h_below[n] + sums[b, 1]
        firsts[n], n = b, n + (sums[b, 1] != 0)  # An empty bin is written over.
        least = n if g_below[n] < g_below[least] else least
        most = n if g_below[n] > g_below[most] else most
    firsts[0], firsts[n], best = 0, GAPS, -np.inf
    for gaps in range(1 + (sums[GAPS, 1] > 0)):
        for end in (0, n, least, most):
            for other in range(1, n):
                a, b = min(end, other), max(end, other)
                g = g_below[b] - g_below[a] + gaps * sums[GAPS, 0]
                h = h_below[b] - h_below[a] + gaps * sums[GAPS, 1]
                net = _gain(g, h, h_all, sign) - price * (0 < end < n)
                if net > best and a < b:
                    best, choice[0], choice[1], choice[2] = net, firsts[a], firsts[b], gaps
    return best


@inlined
def _best_set(
    sums: Array, h_all: float, sign: float, price: float, order: Array, choice: Array
) -> float:
    """Sort the categories by how much they want the vote, and try each first few of them."""
    n = 0
    for code in range(len(order)):
        order[n], n = code, n + (sums[code, 1] != 0)
    side, stride = -1.0 if sign < 0 else 1.0, n
    while stride > 1:  # Shell's sort, since numba's own takes a second to compile.
        stride = (stride + 1) // 3
        for k in range(stride, n):
            own = _mean_residual(sums, order[k], side)
            while k >= stride and own > _mean_residual(sums, order[k - stride], side):
                order[k], order[k - stride] = order[k - stride], order[k]
                k -= stride
    best, g, h, ways = -np.inf, 0.0, 0.0, -np.log(2.0)
    for size in range(1, n):
        g, h = g + sums[order[size - 1], 0], h + sums[order[size - 1], 1]
        ways += np.log((n + 1 - size) / size)
        net = _gain(g, h, h_all, sign) - price * ways
        if net > best:
            best, choice[0], choice[1] = net, size, n
    return best


@inlined
def _mean_residual(sums: Array, code: int, side: float) -> float:
    return side * sums[code, 0] / (sums[code, 1] + EXTRA_CURVATURE)

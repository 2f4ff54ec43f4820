"""Compiled score tests: which interval of a number, or set of categories, would help most.

Each takes some `rows`, with their residuals `g` and curvatures `h`. With a `sign` of 1 or -1, only
a choice whose rows want a higher, or a lower, score than the others counts.
"""

import numpy as np

from deap_cmgp.compiled import inlined, kernel

PROBES = 16
GAPS = 2 * PROBES + 1  # The bins are below, at and above each probe, and then this one.
STEADY = 1.0  # Added to each curvature, so that a few rows promise no huge gain.

Array = np.ndarray


def probe_rows(residuals: Array) -> Array:
    """Return rows whose values are to be tried as ends: more of them where the team is wrong."""
    wheel = np.cumsum(np.abs(residuals))
    return np.searchsorted(wheel, (np.arange(PROBES) + 0.5) * wheel[-1] / PROBES)


@kernel
def binned(values: Array, probes: Array) -> Array:
    """Return the bin of each of `values`, which has a row for each number."""
    bins, cuts = np.empty(values.shape, np.int32), np.empty(PROBES)
    for v in range(len(values)):
        for k in range(PROBES):
            cuts[k] = values[v, probes[k]]
        for i in range(values.shape[1]):
            value, below = values[v, i], 0
            for k in range(PROBES):
                below += (value > cuts[k]) + (value >= cuts[k])
            bins[v, i] = below if value == value else GAPS
    return bins


@inlined
def gain(g: float, h: float, g_all: float, h_all: float, sign: float) -> float:
    """Return what one Newton step gains by giving some rows a score of their own."""
    excess = g - h * g_all / h_all
    return excess**2 / (2 * (h - h * h / h_all + STEADY)) if excess * sign >= 0 else 0.0


@kernel
def _add_up(bins: Array, rows: Array, g: Array, h: Array, sums: Array) -> None:
    sums.fill(0)
    for i in range(len(rows)):
        b = np.uint32(bins[np.uint32(rows[i])])  # Unsigned, so that no test for -1 is compiled.
        sums[b, 0] += g[i]
        sums[b, 1] += h[i]


@kernel
def best_intervals(
    bins: Array, rows: Array, g: Array, h: Array, sign: float, price: float
) -> Array:
    """Return, for each number: the best gain, its first bin, the bin past its last, and 1 if the
    gaps belong to it. An interval with two ends is charged `price`."""
    found, sums = np.zeros((len(bins), 4)), np.empty((GAPS + 1, 2))
    g_below, h_below, starts = np.zeros(GAPS + 1), np.zeros(GAPS + 1), np.zeros(GAPS + 1)
    g_all, h_all = g.sum(), h.sum() + 1e-9
    for v in range(len(bins)):
        _add_up(bins[v], rows, g, h, sums)
        n = 0
        for b in range(GAPS):
            if sums[b, 1]:
                g_below[n + 1], h_below[n + 1] = g_below[n] + sums[b, 0], h_below[n] + sums[b, 1]
                starts[n], n = b, n + 1
        starts[0], starts[n], best = 0, GAPS, 0.0
        for gaps in range(1 + (sums[GAPS, 1] > 0)):
            g_gaps, h_gaps = gaps * sums[GAPS, 0], gaps * sums[GAPS, 1]
            for a in range(n + 1):
                for b in range(a + (a < n), n + 1):
                    g_in, h_in = g_below[b] - g_below[a] + g_gaps, h_below[b] - h_below[a] + h_gaps
                    net = gain(g_in, h_in, g_all, h_all, sign) - price * ((a > 0) & (b < n))
                    if net > best:
                        best = found[v, 0] = net
                        found[v, 1], found[v, 2], found[v, 3] = starts[a], starts[b], gaps
    return found


@kernel
def ends_of(values: Array, bins: Array, first: float, end: float) -> tuple[float, float, float]:
    """Return the points midway between some bins and their neighbours, and the least margin."""
    below, least, most, above = -np.inf, np.inf, -np.inf, np.inf
    for i in range(len(values)):
        if bins[i] < first:
            below = max(below, values[i])
        elif bins[i] < end:
            least, most = min(least, values[i]), max(most, values[i])
        elif bins[i] < GAPS:
            above = min(above, values[i])
    return (below + least) / 2, (most + above) / 2, min(least - below, above - most) / 2


def best_set(
    codes: Array, n_codes: int, rows: Array, g: Array, h: Array, sign: float, price: float
) -> tuple[float, Array, Array]:
    """Return the best set's gain, less `price` for each nat that names it; the set; the rest."""
    sums, wants = np.empty((n_codes, 2)), np.empty(n_codes)
    n = _rank_categories(codes, rows, g, h, sign, sums, wants)
    order = np.argsort(wants, kind="stable")[:n]  # Compiling a sort would take a second.
    best, size = _best_prefix(sums[order], sign, price)
    return best, order[:size], order[size:]


@kernel
def _rank_categories(
    codes: Array, rows: Array, g: Array, h: Array, sign: float, sums: Array, wants: Array
) -> int:
    """Set each category's sums, and its place in the order to try. Return how many have rows."""
    _add_up(codes, rows, g, h, sums)
    (g_all, h_all), n = _totals(sums), 0
    for code in range(len(sums)):
        excess = (sums[code, 0] - sums[code, 1] * g_all / h_all) / (sums[code, 1] + STEADY)
        wants[code], n = -excess * (sign or 1) if sums[code, 1] else np.inf, n + (sums[code, 1] > 0)
    return n


@kernel
def _best_prefix(sums: Array, sign: float, price: float) -> tuple[float, int]:
    (g_all, h_all), n = _totals(sums), len(sums)
    best, size, g_in, h_in, ways = -np.inf, 0, 0.0, 0.0, -np.log(2.0)
    for k in range(n - 1):
        g_in, h_in = g_in + sums[k, 0], h_in + sums[k, 1]
        ways += np.log((n - k) / (k + 1))
        net = gain(g_in, h_in, g_all, h_all, sign) - price * ways
        if net > best:
            best, size = net, k + 1
    return best, size


@inlined
def _totals(sums: Array) -> tuple[float, float]:
    g_all, h_all = 0.0, 1e-9
    for k in range(len(sums)):
        g_all, h_all = g_all + sums[k, 0], h_all + sums[k, 1]
    return g_all, h_all

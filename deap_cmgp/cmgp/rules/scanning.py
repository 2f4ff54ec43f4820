"""Compiled score tests: which interval of a number, or set of categories, would help most.

Each takes the rows' residuals `g` and curvatures `h`, and searches several `regions` at once. A
region says how far each row lies in it. If its sign is 1 or -1, only a choice whose rows want a
higher, or a lower, score than its others counts.
"""

import numpy as np

from deap_cmgp.compiled import bare_kernel, inlined

PROBES = 16
GAPS = 2 * PROBES + 1  # The bins are below, at and above each probe, and then this one.
STEADY = 1.0  # Added to each curvature, so that a few rows promise no huge gain.
FAINT = 0.05  # Rows that lie in a region less than this are left out of its search.
_SPOKES = (np.arange(PROBES) + 0.5) / PROBES

Array = np.ndarray


def probe_rows(residuals: Array) -> Array:
    """Return rows whose values are to be tried as ends: more of them where the team is wrong."""
    wheel = np.abs(residuals).cumsum()
    return wheel.searchsorted(_SPOKES * wheel[-1])


def binned(values: Array, probes: Array) -> Array:
    """Return the bin of each of `values`, which has a row for each number."""
    _set_bins(values, values.take(probes, 1), bins := np.zeros(values.shape, np.int32))
    return bins


@bare_kernel
def _set_bins(values: Array, cuts: Array, bins: Array) -> None:
    for v in range(len(values)):
        row, out = values[v], bins[v]
        for k in range(0, PROBES, 2):  # Two at a time halves the passes.
            a, b = cuts[v, k], cuts[v, k + 1]
            for i in range(len(row)):
                below = (row[i] > a) + (row[i] >= a) + (row[i] > b) + (row[i] >= b)
                out[i] = out[i] + below if row[i] == row[i] else GAPS


def best_intervals(
    bins: Array, regions: Array, signs: Array, g: Array, h: Array, price: float
) -> Array:
    """Return, for each region and number: the best gain, its first bin, the bin past its last, and
    1 if the gaps belong to it. An interval with two ends is charged `price`."""
    found, sums = np.zeros((len(regions), len(bins), 4)), np.empty((len(bins), GAPS + 1, 2))
    spare = np.zeros((3, GAPS + 1))
    for region, sign, row in zip(regions, signs.tolist(), found, strict=True):
        h_all = _add_up(bins, region, g, h, sums)
        _scan_intervals(sums, h_all, sign, float(price), spare, row)
    return found


@bare_kernel
def _add_up(bins: Array, region: Array, g: Array, h: Array, sums: Array) -> float:
    """Set each bin's curvature, and its residual beyond the region's mean. Return all curvature."""
    for v in range(len(sums)):
        for b in range(sums.shape[1]):
            sums[v, b, 0] = sums[v, b, 1] = 0.0
    g_all, h_all = 0.0, 1e-9
    for i in range(len(region)):
        if region[i] > FAINT:
            g_row, h_row = g[i] * region[i], h[i] * region[i]
            g_all, h_all = g_all + g_row, h_all + h_row
            for v in range(len(bins)):
                own = np.uint32(bins[v, i])  # Unsigned, so that no test for -1 is compiled.
                sums[v, own, 0] += g_row
                sums[v, own, 1] += h_row
    for v in range(len(sums)):
        for b in range(sums.shape[1]):
            sums[v, b, 0] -= sums[v, b, 1] * (g_all / h_all)
    return h_all


@inlined
def _gain(excess: float, h: float, h_all: float, sign: float) -> tuple[float, float]:
    """Return, as a fraction, what one Newton step gains by giving some rows their own score."""
    return excess * excess * (excess * sign >= 0), 2 * (h - h * h * (1 / h_all) + STEADY)


@bare_kernel
def _scan_intervals(
    sums: Array, h_all: float, sign: float, price: float, spare: Array, found: Array
) -> None:
    g_below, h_below, starts = spare[0], spare[1], spare[2]
    for v in range(len(sums)):
        n = 0
        for b in range(GAPS):
            g_below[n + 1], h_below[n + 1] = g_below[n] + sums[v, b, 0], h_below[n] + sums[v, b, 1]
            starts[n], n = b, n + (sums[v, b, 1] != 0)  # An empty bin is written over.
        starts[0], starts[n], best = 0, GAPS, 0.0
        for gaps in range(1 + (sums[v, GAPS, 1] > 0)):
            for a in range(n + 1):
                g_out = g_below[a] - gaps * sums[v, GAPS, 0]
                h_out = h_below[a] - gaps * sums[v, GAPS, 1]
                for b in range(a + (a < n), n + 1):
                    end = np.uint32(b)
                    top, bottom = _gain(g_below[end] - g_out, h_below[end] - h_out, h_all, sign)
                    if top > best * bottom:  # Seldom, and dividing is slow.
                        net = top / bottom - price * ((a > 0) & (b < n))
                        if net > best:
                            best = found[v, 0] = net
                            found[v, 1], found[v, 2], found[v, 3] = starts[a], starts[b], gaps


@bare_kernel
def ends_of(
    values: Array, bins: Array, region: Array, first: float, end: float
) -> tuple[float, float, float]:
    """Return the points midway between some bins and their neighbours, and the least margin."""
    below, least, most, above = -np.inf, np.inf, -np.inf, np.inf
    for i in range(len(values)):
        value, counts = values[i], (region[i] > FAINT) & (bins[i] < GAPS)
        is_below, is_above = bins[i] < first, bins[i] >= end
        is_inside = counts & ~is_below & ~is_above
        # Tests that are nearly always false, and so are predicted.
        if counts & is_below & (value > below):
            below = value
        if counts & is_above & (value < above):
            above = value
        if is_inside & ((value < least) | (value > most)):
            least, most = min(least, value), max(most, value)
    return (below + least) / 2, (most + above) / 2, min(least - below, above - most) / 2


def best_sets(
    codes: Array, n_codes: int, regions: Array, signs: Array, g: Array, h: Array, price: float
) -> tuple[Array, Array]:
    """Find each region's best set of the categories whose `codes` the rows have.

    Returns:
        The set's gain, less `price` for each nat that names it; its size; and how many categories
        the region has. Then those categories, with the set first.
    """
    sums, h_all = np.empty((len(regions), n_codes, 2)), np.empty(len(regions))
    for r, region in enumerate(regions):
        h_all[r] = _add_up(codes[None], region, g, h, sums[r : r + 1])
    excess, curvature = sums[..., 0], sums[..., 1]
    wants = excess / (curvature + STEADY) * np.where(signs < 0, 1, -1)[:, None]
    wants[curvature == 0] = np.inf
    order, found = wants.argsort(kind="stable"), np.empty((len(regions), 3))
    _scan_sets(sums, order, h_all, signs, float(price), found)
    return found, order


@bare_kernel
def _scan_sets(
    sums: Array, order: Array, h_all: Array, signs: Array, price: float, found: Array
) -> None:
    for r in range(len(sums)):
        n = 0
        while n < sums.shape[1] and sums[r, order[r, n], 1]:
            n += 1
        best, size, g_in, h_in, ways = -np.inf, 0, 0.0, 0.0, -np.log(2.0)
        for k in range(n - 1):
            g_in, h_in = g_in + sums[r, order[r, k], 0], h_in + sums[r, order[r, k], 1]
            ways += np.log((n - k) / (k + 1))
            top, bottom = _gain(g_in, h_in, h_all[r], signs[r])
            if top / bottom - price * ways > best:
                best, size = top / bottom - price * ways, k + 1
        found[r, 0], found[r, 1], found[r, 2] = best, size, n

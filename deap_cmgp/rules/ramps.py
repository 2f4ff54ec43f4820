"""Score tests on ramps: how soft a new one should be, and which feature would tilt an old one."""

import numpy as np

from deap_cmgp.compiled import bare_kernel, inlined, summing_inlined
from deap_cmgp.rules.scanning import BINS, EXTRA_CURVATURE
from deap_cmgp.rules.tracing import ONE, ZERO, differentiate

# A feature is tested as if it lay within this many spreads of its centre.
OUTLIER_CLIP = np.float32(5)

Array = np.ndarray


@bare_kernel
def soften(
    pairs: Array,
    numbers: Array,
    bins: Array,
    choices: Array,
    probes: Array,
    regions: Array,
    g: Array,
    h: Array,
    sharpness: float,
    found: Array,
) -> None:
    """Make a ramp of the interval that a scan found for each pair of a region and a number.

    `found` gets its gain, less the price of its steepness; its low end, high end and softness; the
    vote that it would get as a new rule; and its mean.
    """
    for k in range(len(pairs)):
        r, v = pairs[k, 0], pairs[k, 1]
        values, first, end = numbers[v], BINS * v + choices[r, v, 0], BINS * v + choices[r, v, 1]
        low, high, margin = _ends(values, bins[v], regions[r], first, end)
        distance, n = 0.0, 0  # From an end to the probes: their geometric mean.
        for probe in probes:
            each = min(abs(values[probe] - low), abs(values[probe] - high))
            if each > 0:  # A placeholder counts as no further than the bulk of the values.
                distance, n = distance + np.log(min(each, 2 + min(abs(low), abs(high)))), n + 1
        soft, found[k, 0] = 3 * np.exp(distance / max(n, 1)), -np.inf
        for _ in range(5 * (low < high)):
            # A ramp must reach some rows, or nothing tells the fit which way to move it.
            soft = min(max(soft, 1.2 * margin), (high - low) / 2)
            ramp = np.float32(low), np.float32(high), np.float32(0.5 / soft)
            slope, curve, mean = _test(values, ramp, np.float32(choices[r, v, 2]), regions[r], g, h)
            net = slope * slope / (2 * curve) - sharpness * np.log(1 + 0.25 / (soft * soft)) / 2
            if net > found[k, 0]:
                found[k, 0], found[k, 1], found[k, 2] = net, low, high
                found[k, 3], found[k, 4], found[k, 5] = soft, slope / curve, mean
            soft /= 2.5


@inlined
def _ends(values: Array, bins: Array, region: Array, first: int, end: int) -> tuple[float, ...]:
    """Return the points midway between some bins and their neighbours, and the least margin."""
    below, least, most, above = -np.inf, np.inf, -np.inf, np.inf
    for i in range(len(values)):
        value, counts = np.float64(values[i]), region[i] > 0
        is_below, is_above = bins[i] < first, bins[i] >= end
        # Tests that are nearly always false, and so are predicted.
        if counts & is_below & (value > below):
            below = value
        if counts & is_above & (value < above):
            above = value
        if counts & ~is_below & ~is_above & ((value < least) | (value > most)):
            least, most = min(least, value), max(most, value)
    return (below + least) / 2, (most + above) / 2, min(least - below, above - most) / 2


@summing_inlined
def _test(
    values: Array, ramp: tuple[float, ...], on_gap: float, region: Array, g: Array, h: Array
) -> tuple[float, float, float]:
    """Return the loss's slope and curvature in a ramp's vote, if the start takes up its mean."""
    low, high, steepness = ramp
    g_all = h_all = g_in = h_in = h_twice = ZERO
    for i in range(len(values)):
        degree = np.float32(0.5) + steepness * min(values[i] - low, high - values[i])
        degree = min(max(degree, ZERO), ONE) if values[i] == values[i] else on_gap
        g_row, h_row = g[i] * region[i], h[i] * region[i]
        g_all, h_all, g_in = g_all + g_row, h_all + h_row, g_in + g_row * degree
        h_in, h_twice = h_in + h_row * degree, h_twice + h_row * degree * degree
    mean = h_in / (h_all + 1e-9)
    return g_in - mean * g_all, max(h_twice - mean * h_in, 0.0) + EXTRA_CURVATURE, mean


@bare_kernel
def tilt(
    code: Array,
    heads: Array,
    held: Array,
    sums: Array,
    numbers: Array,
    g: Array,
    h: Array,
    spare: Array,
    found: Array,
) -> None:
    """Test each of `numbers` as one more part of the sum of each ramp in `heads`.

    `found` gets the gain, the slope, and the number's mean on the ramp. The test allows for the
    ramp to shift and to change its steepness too. `numbers` are clipped in place.
    """
    for v in range(len(numbers)):
        for i in range(len(g)):
            x = numbers[v, i]
            numbers[v, i] = min(max(x, -OUTLIER_CLIP), OUTLIER_CLIP) if x == x else ZERO
    residuals, curvatures, by_u = spare[0], spare[1], spare[2]
    for k in range(len(heads)):
        differentiate(code, heads[k], held, sums, residuals, by_u)
        for i in range(len(g)):
            residuals[i], curvatures[i] = g[i] * by_u[i], h[i] * by_u[i] * by_u[i]
            by_u[i] = sums[heads[k], i] if by_u[i] else ZERO
        h_all, h_u = _allow_for_shift_and_scale(residuals, curvatures, by_u)
        for v in range(len(numbers)):
            slope, mean, overlap, curve = _moments(numbers[v], residuals, curvatures, by_u)
            curve = max(curve - mean * mean / h_all - overlap * overlap / h_u, 0.0)
            curve += 4 * EXTRA_CURVATURE
            found[0, k, v], found[1, k, v] = slope * slope / (2 * curve), slope / curve
            found[2, k, v] = mean / h_all


@summing_inlined
def _allow_for_shift_and_scale(g: Array, h: Array, u: Array) -> tuple[float, float]:
    """Take from `g` what a shift and a scaling of `u` explain, and make `u` its centred `h * u`."""
    g_all = h_all = mean = g_u = h_u = ZERO + np.float32(1e-9)
    for i in range(len(g)):
        g_all, h_all, mean = g_all + g[i], h_all + h[i], mean + h[i] * u[i]
    for i in range(len(g)):
        u[i] -= mean / h_all
        g_u, h_u = g_u + g[i] * u[i], h_u + h[i] * u[i] * u[i]
    for i in range(len(g)):
        g[i] -= h[i] * (g_all / h_all + u[i] * (g_u / h_u))
        u[i] *= h[i]
    return h_all, h_u


@summing_inlined
def _moments(x: Array, g: Array, h: Array, hu: Array) -> tuple[float, ...]:
    a = b = c = d = ZERO
    for i in range(len(x)):
        a, b, c, d = a + g[i] * x[i], b + h[i] * x[i], c + hu[i] * x[i], d + h[i] * x[i] * x[i]
    return a, b, c, d

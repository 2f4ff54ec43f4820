"""The score test for one more factor in a band's sum, which tilts its ramps."""

from collections.abc import Callable
from functools import partial

import numpy as np

from deap_cmgp.cmgp.rules.model import Band, Score
from deap_cmgp.cmgp.rules.running import Trace
from deap_cmgp.cmgp.rules.search import Search
from deap_cmgp.compiled import bare_kernel, summing_inlined

WILD = 5.0  # A factor is tested as if it lay within this many spreads of its centre.

Array = np.ndarray


def tilts(
    score: Score, trace: Trace, search: Search, most: int
) -> list[tuple[float, Callable[[], Score]]]:
    """Return, for each band of under `most` factors, its best tilt's net gain and what makes it.

    The test allows for the band's ends and softness to move too.
    """
    task = search.task
    places = [
        (k, index, position, band)
        for k, (index, position, band) in enumerate(score.places)
        if isinstance(band, Band) and len(band.factors) < most
    ]
    if not places or not len(search.costs):
        return []
    rows, (h_all, h_number) = np.empty((3, len(places), len(task))), np.empty((2, len(places), 1))
    for i, (k, index, _, band) in enumerate(places):
        steps = trace.numbers[k], trace.degrees[k], trace.active[index]
        ramp = map(float, (score.rules[index].weight, band.low, band.high, band.soft))
        h_all[i], h_number[i] = _weigh(*steps, task.residuals, task.curvatures, *ramp, rows, i)

    # Each of these has a row for each band, and a column for each factor.
    factors, costs = _factors(search)
    slopes, means, overlaps = rows @ factors.T
    curves = np.maximum(rows[1] @ (factors**2).T - means**2 / h_all - overlaps**2 / h_number, 0) + 1
    nets = slopes**2 / (2 * curves) - costs
    _bar_repeats(nets, [band for *_, band in places], search)

    def tilted(i: int) -> Score:
        (_, index, position, band), best = places[i], int(nets[i].argmax())
        ((_, centre, spread),) = task.rows.basis(factor := search.factor(best)).parts
        step = min(max(float(2 * slopes[i, best] / curves[i, best]), -1), 1) * band.soft / spread
        band = Band((*band.factors, factor), (*band.coefficients, step), *band[2:])
        band = band.shifted(step * (centre + spread * float(means[i, best] / h_all[i, 0])))
        return score.with_rule(index, score.rules[index].with_condition(position, band))

    return [(net, partial(tilted, i)) for i, net in enumerate(nets.max(axis=1).tolist())]


def _bar_repeats(nets: Array, bands: list[Band], search: Search) -> None:
    """Rule out each factor that would name a column twice in a band's sum."""
    readers = {column: [j] for j, column in enumerate(search.numeric)}
    for j, program in enumerate(search.programs, len(search.numeric)):
        for column in program.columns:
            readers.setdefault(column, []).append(j)
    for i, band in enumerate(bands):
        for column in (column for factor in band.factors for column in factor.columns):
            for j in readers.get(column, ()):
                nets[i, j] = -np.inf


def _factors(search: Search) -> tuple[Array, Array]:
    """Return the search's factors in units of their spreads, and what each would cost in a sum."""
    rows, costs = search.task.rows, search.costs + search.prices.operation
    factors = np.zeros((len(costs), len(rows)))
    factors[: len(search.numeric)] = rows.standardised[0][search.numeric]
    for i, program in enumerate(search.programs, len(search.numeric)):
        if len(program.constants):
            costs[i] = np.inf
        else:
            factors[i] = rows.basis(program).rows[0]
    factors.clip(-WILD, WILD, out=factors)
    np.copyto(factors, 0, where=np.isnan(factors))
    return factors, costs


@bare_kernel
def _weigh(
    numbers: Array,
    degrees: Array,
    active: Array,
    g: Array,
    h: Array,
    weight: float,
    low: float,
    high: float,
    soft: float,
    rows: Array,
    k: int,
) -> tuple[float, float]:
    """Return the loss's curvature in a shift of a band's number, and in a scaling of it.

    `rows[:, k]` gets each row's residual and curvature in that number, and the curvature times the
    centred number.
    """
    residuals, curvatures, scaled = rows[0, k], rows[1, k], rows[2, k]
    for i in range(len(g)):
        on_ramp = (active[i] > 0) & (degrees[i] < 1) & (numbers[i] == numbers[i])
        sign = 1 if numbers[i] - low < high - numbers[i] else -1
        change = sign * weight * active[i] / degrees[i] if on_ramp else 0.0
        residuals[i], curvatures[i] = g[i] * change, h[i] * change * change
        scaled[i] = numbers[i] * (1 / soft) if on_ramp else 0.0
    return _allow_for_shift_and_scale(residuals, curvatures, scaled)


@summing_inlined
def _allow_for_shift_and_scale(g: Array, h: Array, number: Array) -> tuple[float, float]:
    g_all, h_all, mean, g_number, h_number = 0.0, 1e-9, 0.0, 0.0, 1e-9
    for i in range(len(g)):
        g_all, h_all, mean = g_all + g[i], h_all + h[i], mean + h[i] * number[i]
    for i in range(len(g)):
        number[i] -= mean / h_all
        g_number, h_number = g_number + g[i] * number[i], h_number + h[i] * number[i] * number[i]
    for i in range(len(g)):
        g[i] -= h[i] * (g_all / h_all + number[i] * (g_number / h_number))
        number[i] *= h[i]
    return h_all, h_number

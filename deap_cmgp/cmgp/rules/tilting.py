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
    task, places = search.task, []
    for number, (index, position, band) in enumerate(score.places):
        if isinstance(band, Band) and len(band.factors) < most:
            places.append((number, index, position, band))
    if not places or not len(search.costs):
        return []

    factors, costs = _factors(search)
    rows = np.empty((3, len(places), len(task)))
    h_all, h_number = np.empty((2, len(places), 1))
    for k, (number, index, _, band) in enumerate(places):
        steps = trace.numbers[number], trace.degrees[number], trace.active[index]
        ramp = score.rules[index].weight, band.low, band.high, band.soft
        h_all[k], h_number[k] = _weigh(*steps, task.residuals, task.curvatures, *ramp, rows, k)
    slopes, means, overlaps = rows @ factors.T
    curves = np.maximum(rows[1] @ (factors**2).T - means**2 / h_all - overlaps**2 / h_number, 0) + 1
    nets = slopes**2 / (2 * curves) - costs
    readers: dict[int, list[int]] = {column: [i] for i, column in enumerate(search.numeric)}
    for i, program in enumerate(search.programs, len(search.numeric)):
        for column in program.columns:
            readers.setdefault(column, []).append(i)
    for k, (*_, band) in enumerate(places):
        for i in (i for f in band.factors for column in f.columns for i in readers.get(column, ())):
            nets[k, i] = -np.inf

    def tilted(k: int) -> Score:
        (_, index, position, band), best = places[k], int(nets[k].argmax())
        ((_, centre, spread),) = task.rows.basis(factor := search.factor(best)).parts
        coefficient = (
            min(max(float(2 * slopes[k, best] / curves[k, best]), -1), 1) * band.soft / spread
        )
        band = Band((*band.factors, factor), (*band.coefficients, coefficient), *band[2:])
        band = band.shifted(coefficient * (centre + spread * float(means[k, best] / h_all[k, 0])))
        return score.with_rule(index, score.rules[index].with_condition(position, band))

    return [(net, partial(tilted, k)) for k, net in enumerate(nets.max(axis=1).tolist())]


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
    """Set `rows[:, k]` to the residuals and curvatures in a band's number, and its centred number
    times those curvatures. Return the curvature in a shift of its ends, and in a scaling."""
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

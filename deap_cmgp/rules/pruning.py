"""Ways to make a draft one step smaller: without a rule, a condition or a factor."""

import numpy as np

from deap_cmgp.compiled import bare_kernel, fill, summing_inlined
from deap_cmgp.rules.draft import RAMP, SLOPE, Draft
from deap_cmgp.rules.prices import Prices
from deap_cmgp.rules.task import Task
from deap_cmgp.rules.tracing import ZERO, end_of, multiply, run_ramp, trace

Array = np.ndarray


def pruneWeakest(draft: Draft, task: Task, prices: Prices, *, tries: int = 1) -> list[Draft]:
    """Return the smaller drafts that are likeliest to save more than they lose, not yet fitted.

    The votes make up for each loss as far as they can, as in Hassibi and Stork's brain surgeon.

    Args:
        draft: The rules to take from.
        task: The rows, under those rules.
        prices: What each part costs.
        tries: The most drafts to return.
    """
    if not (parts := _parts(draft)):
        return []
    (held, sums), h = trace(draft, task.rows), task.curvatures.astype(float)
    rests, shifts = np.zeros((len(parts), len(task)), np.float32), np.zeros(len(parts))
    _without(draft.code.copy(), np.array(parts), task.curvatures, held, sums, rests, shifts)
    starts, held[0] = [0] + [rule.start for rule in draft.rules], 1
    active, ridge = held.take(starts, 0), prices.ridge + 1e-6
    inverse = np.linalg.inv(active * h @ active.T + ridge * np.eye(len(active)))

    # What is left of each rule is a blend of the present rules, and a part that is unlike them.
    overlaps = rests @ (active * h).T
    blends, own = overlaps @ inverse, [starts.index(rule) for rule, *_ in parts]
    unlike = (rests**2 @ h - np.sum(overlaps * blends, axis=1)).clip(0) + ridge
    votes, variances = draft.code[2, starts][own], inverse[own, own]
    likeness = blends[range(len(parts)), own]
    sizes = unlike * variances + likeness**2
    rises = votes**2 * unlike / sizes / 2

    prices.of_form(draft, costs := np.empty(len(draft)))
    smaller, savings = [], [sum(costs[start:end].tolist()) for *_, start, end in parts]
    for k in np.argsort(rises - savings, kind="stable")[:tries].tolist():
        (rule, head, start, end), code = parts[k], draft.code.copy()
        vote = votes[k] * likeness[k] / sizes[k]
        code[2, starts] -= vote * blends[k]
        code[2, starts] -= inverse[own[k]] * (votes[k] - vote * likeness[k]) / variances[k]
        code[2, rule] = vote
        code[2, head] += shifts[k]
        smaller.append(Draft(draft.features, code).replaced(start, end, []))
    return smaller


def _parts(draft: Draft) -> list[tuple[int, int, int, int]]:
    """Return each part that may go: where its rule and its condition start, and its own span."""
    parts, kinds = [], draft.code[0].tolist()
    for rule, end, conditions in draft.rules:
        parts.append((rule, 0, rule, end))
        for head, last in conditions:
            if len(conditions) > 1:
                parts.append((rule, head, head, last))
            if len(slopes := [i for i in range(head, last) if kinds[i] == SLOPE]) > 1:
                ends = [*slopes[1:], last]
                parts += [(rule, head, a, b) for a, b in zip(slopes, ends, strict=True)]
    return parts


@bare_kernel
def _without(
    code: Array, parts: Array, h: Array, held: Array, sums: Array, rests: Array, shifts: Array
) -> None:
    """Set how far each part's rule would hold without it. A factor gives way to its mean."""
    kinds, numbers = code[0], code[2]
    for k in range(len(parts)):
        rule, head, part = parts[k, 0], parts[k, 1], parts[k, 2]
        if part == rule:
            continue
        fill(rests[k], 1.0)
        if part != head:
            shift, slope = numbers[head], numbers[part]
            shifts[k] = slope * _mean_on_ramp(held[part], held[head], held[rule], h)
            numbers[head], numbers[part] = shift + shifts[k], 0.0
            run_ramp(kinds, numbers, head, held, sums[head], rests[k])
            numbers[head], numbers[part] = shift, slope
        for other in range(rule + 1, end_of(kinds, rule)):
            if kinds[other] <= RAMP and other != head:
                multiply(rests[k], held[other])


@summing_inlined
def _mean_on_ramp(values: Array, degrees: Array, active: Array, h: Array) -> float:
    total, weight = ZERO, ZERO
    for i in range(len(h)):
        counts = (active[i] > 0) & (degrees[i] < 1) & (values[i] == values[i])
        product = h[i] * values[i]
        total, weight = total + (product if counts else ZERO), weight + (h[i] if counts else ZERO)
    return total / weight if weight else 0.0

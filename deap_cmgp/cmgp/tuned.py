"""The tuned preset's operators. They evolve one seat of a class's team at a time.

A class's archive is a row of seats. One is open, and the population competes to supply what the
vote of all the other seats still gets wrong. Every few generations the next seat opens.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import base

from deap_cmgp.cmgp.archives import Archive, Candidates
from deap_cmgp.cmgp.ipca import ipca
from deap_cmgp.cmgp.points import Points
from deap_cmgp.cmgp.state import Niche
from deap_cmgp.cmgp.vote import fit_vote, vote_gain
from deap_cmgp.cmgp.wrappers import Gaussians, least_width
from deap_cmgp.compiled import kernel, summing_kernel

HALF_WIDTH = float(np.sqrt(2 * np.log(2)))  # Membership is 0.5 this many widths from the centre.
PARSIMONY = 0.01  # The share of its gain that each instruction costs a candidate for a seat.
POSITION_BITS = (1 << 29) - 1  # What a double has in precision beyond a single.
OPEN_SIDE = 2.6  # How far an open side reaches, as a multiple of the distance from edge to mean.


class GainFitness(base.Fitness):
    """The gain to the vote is maximised, and size minimised."""

    weights = (1.0, -1.0)
    names = ("Gain", "Instructions")


def demandResidual(
    archives: Sequence[Archive], archived: Candidates, points: Points, *, penalty: float = 1.0
) -> np.ndarray:
    """Return, by class and point, the truth less its probability in a vote of the closed seats."""
    is_closed = [i != a.open_seat for a in archives for i in range(len(a.programs))]
    seated = archived[np.flatnonzero(is_closed)]
    weights, biases = np.ones(len(seated.programs)), np.zeros(len(archives))
    probabilities = fit_vote(
        seated.membership,
        seated.wrappers.labels,
        points.y,
        np.ones(len(points)),
        weights,
        biases,
        penalty,
        3,
    )
    return (points.y == np.arange(len(archives))[:, None]) - probabilities


def wrapInterval(
    gp_out: np.ndarray, points: Points, labels: np.ndarray, demand: np.ndarray
) -> Gaussians:
    """Fit each program's Gaussian to the interval of its outputs where its class is most in demand.

    Membership is one half midway between the interval's last points and their neighbours outside.
    """
    lows, highs = _best_intervals(_sorted_with_positions(gp_out), labels, demand)
    centres = (lows + highs) / 2
    return Gaussians(
        labels, centres, np.maximum((highs - centres) / HALF_WIDTH, least_width(centres))
    )


def _sorted_with_positions(gp_out: np.ndarray) -> np.ndarray:
    """Sort each row, with each output's position in the low bits that widening leaves free.

    That is three times as fast as `argsort`, which would be the largest cost of a generation.
    """
    keys = np.asarray(gp_out, np.float32).astype(np.float64)
    keys.view(np.int64)[:] |= np.arange(gp_out.shape[1])
    keys.sort(axis=1)
    return keys.view(np.int64)


@kernel
def _best_intervals(
    keys: np.ndarray, labels: np.ndarray, demand: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    n_programs, n = keys.shape
    lows, highs = np.empty(n_programs), np.empty(n_programs)
    bits, wanted = np.empty(n, np.int64), np.empty(n)
    for program in range(n_programs):
        own_demand = demand[labels[program]]
        for i in range(n):
            bits[i] = keys[program, i] & ~POSITION_BITS
            wanted[i] = own_demand[keys[program, i] & POSITION_BITS]
        values = bits.view(np.float64)
        first, last = _best_run(values, wanted)
        lows[program], highs[program] = _edges(values, wanted, first, last)
    return lows, highs


@kernel
def _best_run(values: np.ndarray, wanted: np.ndarray) -> tuple[int, int]:
    """Return the ends of the run with the largest sum, among runs that part no equal values."""
    best, first, last = 1e-9, 0, len(values) - 1
    total, lowest, start = 0.0, 0.0, 0
    for i in range(len(values)):
        total += wanted[i]
        if i + 1 == len(values) or values[i + 1] > values[i]:
            if total - lowest > best:
                best, first, last = total - lowest, start, i
            if total <= lowest:
                lowest, start = total, i + 1
    return first, last


@summing_kernel
def _edges(values: np.ndarray, wanted: np.ndarray, first: int, last: int) -> tuple[float, float]:
    low = (values[first] + values[max(first - 1, 0)]) / 2
    high = (values[last] + values[min(last + 1, len(values) - 1)]) / 2
    mass = moment = below = above = 0.0
    for i in range(len(values)):
        weight = wanted[i] * ((wanted[i] > 0) & (first <= i) & (i <= last))
        mass += weight
        moment += weight * values[i]
        below -= wanted[i] * (i < first)
        above -= wanted[i] * (i > last)
    mean = moment / mass if mass else (low + high) / 2
    # A side with next to nothing to keep out is left open, so its points are not at the very edge.
    if below < 0.1 * above:
        low = min(low, high - OPEN_SIDE * (high - mean))
    elif above < 0.1 * below:
        high = max(high, low + OPEN_SIDE * (mean - low))
    return low, high


def evalGain(candidates: Candidates, points: Points, demand: np.ndarray) -> np.ndarray:
    """Return how much each program would lower the vote's log loss, and its size."""
    gains = vote_gain(
        candidates.membership, candidates.wrappers.labels, demand, np.ones(len(points))
    )
    return np.column_stack([gains, [len(program) for program in candidates.programs]])


def nominateBest(learners: Sequence[Any]) -> list[int]:
    """Return the position of the learner with the most gain for its size, if there is any."""
    merits = [_merit(learner.fitness.wvalues[0], len(learner)) for learner in learners]
    return [int(np.argmax(merits))] if merits else []


def _merit(gain: Any, size: Any) -> Any:
    return gain * (1 - PARSIMONY) ** size


def updateSeats(
    archive: Archive,
    candidates: Candidates,
    points: Points,
    own_points: np.ndarray,
    demand: np.ndarray,
    *,
    seats: int = 12,
    term: int = 3,
) -> None:
    """Give the open seat to the candidate of most gain, and open the next every `term` updates.

    The first five arguments are those of `updateArchive`. The point archive holds the distinctions
    among those seated.
    """
    if not candidates.programs:
        return
    sizes = np.array([len(program) for program in candidates.programs])
    gains = vote_gain(
        candidates.membership, candidates.wrappers.labels, demand, np.ones(len(points))
    )
    merit = _merit(gains, sizes)
    chosen = list(range(len(archive.programs)))
    merit[[i for i in chosen if i != archive.open_seat]] = -1
    chosen[archive.open_seat : archive.open_seat + 1] = [int(np.argmax(merit))]
    seated = candidates[np.array(chosen)]
    archive.programs, archive.wrappers = seated.programs, seated.wrappers

    outcomes = (seated.membership >= 0.5) == (points.y == archive.label)
    _, distinctions = ipca(outcomes, np.zeros(len(chosen), bool), np.zeros(len(points), bool))
    archive.points = points[distinctions]

    archive.updates += 1
    if archive.updates % term == 0:
        archive.open_seat = (archive.open_seat + 1) % seats


def stopSatisfied(
    niche: Niche,
    older: Sequence[Any],
    newer: Sequence[Any],
    demand: np.ndarray,
    *,
    patience: int = 6,
    tolerance: float = 0.49,
) -> bool:
    """Say whether the vote has been right on every point for `patience` generations."""
    niche.progress.append(float(np.abs(demand).max()))
    return niche.has_stayed_below(tolerance, patience)

"""Which labels the active method asks for: a few at random, and those that are worth most."""

import random
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_cmgp.compiled import bare_kernel
from deap_cmgp.stream.active.novelty import distances_of, familiarity
from deap_cmgp.stream.alarms import Alarm
from deap_cmgp.stream.budget import DEFAULT_BUDGET, tighter
from deap_cmgp.stream.geometry import NEAR, RECENT
from deap_cmgp.stream.history import UNLABELLED
from deap_cmgp.stream.labels import Wanted
from deap_cmgp.stream.settings import DEFAULTS
from deap_cmgp.stream.space import FLOOR
from deap_cmgp.stream.state import StreamState

KINDS = ("novel", "doubtful", "audit")


def queryActive(
    state: StreamState,
    alarm: Alarm | None,
    *,
    budget: float | None = None,
    kinds: Collection[str] = KINDS,
    margin: float = DEFAULTS.margin,
    dispute: float = DEFAULTS.dispute,
    audit: float = DEFAULTS.audit,
    rng: Any = random,
) -> list[int]:
    """Ask for a few labels at random, and then for those that are worth most.

    A label's worth is the chance that the row's vote is wrong, plus the chance that it is of an
    unknown kind times the recent rows that are its twins. A twin is less than half as far from the
    row as any label is. A row whose twin waits for its label is asked about only as a second
    opinion, which is worth a tenth as much: a late label that is wrong is costly to put right.

    Args:
        state: Its history's novelty comes from `noveltyByDistance`.
        alarm: What `detect` returned. Novel rows are asked for with or without an alarm.
        budget: The labels that each row earns, where that is tighter than the loop's budget.
            If neither is set, it is 0.05.
        kinds: Which of the three kinds of request to make.
        margin: A vote is worth a label if the winner leads by less than this.
        dispute: How much doubt a row gains when any voter disagrees with the winner.
        audit: The share of rows to ask for at random.
        rng: Draws the audit.

    Returns:
        The rows, each as a `Wanted` that has its reason and worth.
    """
    if unknown_kinds := set(kinds) - set(KINDS):
        raise ValueError(f"kinds must be among {', '.join(KINDS)}, got {unknown_kinds.pop()!r}")
    budget = tighter(budget, state.budget.rate)
    state.budget.rate = DEFAULT_BUDGET if budget is None else budget
    if (bank := state.budget.available(state.seen)) < 1:
        return []

    # The candidates are the rows since the last test that have no label.
    rows, points = state.history.last(state.spacing), state.recent_coordinates(state.spacing)
    if not (is_unlabelled := rows.labels == UNLABELLED).all():
        rows, points = rows[is_unlabelled], points[:, is_unlabelled]
    if not len(rows):
        return []
    space, points = state.space, np.ascontiguousarray(points)
    doubts = 1 - (1 + rows.margin) / 2 * (1 - dispute * rows.is_disputed)
    doubts = doubts if "doubtful" in kinds else np.zeros_like(doubts)
    least_worth = (1 - margin) / 2  # The doubt of a vote that leads by `margin`.
    to_labelled = distances_of(rows.novelty, state)
    to_waiting: np.ndarray | float = np.inf
    if state.waiting:
        to_waiting = space.nearest(points, waiting := state.waiting_coordinates())
    far = np.flatnonzero(to_labelled > NEAR)  # Twins would add next to nothing to the others.
    recent = state.recent_coordinates(max(RECENT, state.spacing))
    to_recent = space.distances(points.take(far, 1), recent)

    # First the audit, and then one row at a time, since each lowers the worth of its twins.
    if state.limit:  # Its held-out rows come from the audit.
        audit = max(audit, state.budget.rate / 2)
    chosen = _audit(state, points, audit, rng) if "audit" in kinds else []
    wanted: list[int] = [Wanted(rows.rows[i], "audit", doubts[i]) for i in dict.fromkeys(chosen)]
    while len(wanted) + 1 <= bank:
        if chosen:
            to_waiting = np.minimum(to_waiting, space.nearest(points, points.take(chosen, 1)))
        distances = np.minimum(to_labelled, to_waiting)
        unknown = (1 - familiarity(distances)) * ("novel" in kinds)
        _times_twins(novel := unknown.copy(), far, to_recent, distances)
        # The label of a waiting twin will speak for this row too.
        worth = (novel + (1 - unknown) * doubts) * (to_waiting > to_labelled / 2)
        if worth[best := int(worth.argmax())] <= least_worth:
            break
        reason = "novel" if 2 * novel[best] > worth[best] else "doubtful"
        wanted.append(Wanted(rows.rows[best], reason, worth[best]))
        chosen = [best]

    if state.waiting and "novel" in kinds and len(wanted) + 1 <= bank:  # One second opinion.
        _times_twins(worth := 1 - familiarity(to_labelled), far, to_recent, to_labelled)
        twins = np.count_nonzero(space.distances(points, waiting) < to_labelled[:, None] / 2, 1)
        worth *= FLOOR**twins * (twins > 0) * ~np.isin(rows.rows, wanted)
        if worth[best := int(worth.argmax())] > least_worth:
            wanted.append(Wanted(rows.rows[best], "novel", worth[best]))
    return wanted


@bare_kernel
def _times_twins(
    chances: np.ndarray, far: np.ndarray, to_recent: np.ndarray, distances: np.ndarray
) -> None:
    """Multiply each `far` row's chance by the recent rows within half of its distance."""
    for i in range(len(far)):
        reach, twins = np.float32(distances[far[i]] / 2), 0
        for j in range(to_recent.shape[1]):
            twins += to_recent[i, j] < reach
        chances[far[i]] *= twins


@dataclass
class Audit:
    """What the audit remembers: `owed` is the part of a label that it has earned."""

    owed: float = 0.0


def _audit(state: StreamState, points: np.ndarray, share: float, rng: Any) -> list[int]:
    """Return the positions of a random `share` of `points`.

    Only such requests can find a change in the labels alone. A row that is near a recent label or
    request counts for less, so a flood costs next to nothing.
    """
    since = max(0, state.seen - RECENT)
    labelled = state.memory_coordinates.compress(state.memory.rows >= since, axis=1)
    distances = state.space.nearest(points, labelled)
    if state.waiting:
        to_waiting = state.space.nearest(points, state.waiting_coordinates(since))
        distances = np.minimum(distances, to_waiting)
    weights = (np.minimum(distances, 1) ** 2).tolist()
    record = state.part(Audit)
    n, record.owed = divmod(record.owed + sum(weights) * float(share), 1)
    return rng.choices(range(len(weights)), weights, k=int(n)) if n else []

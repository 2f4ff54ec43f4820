"""Which labels the active method asks for."""

import random
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from deap_cmgp.stream.active.distances import nearest, squared_distances
from deap_cmgp.stream.active.novelty import distances_of, radius
from deap_cmgp.stream.budget import DEFAULT_BUDGET, SAVINGS, tighter
from deap_cmgp.stream.history import UNLABELLED, Window
from deap_cmgp.stream.state import Alarm, StreamState

RESERVE = 0.3  # The share of a full bank that only novel rows may spend.
MOST_NOVEL = 5  # At a time.
CROWD, STRAY = 3.0, 1.15  # In radii: what one label must save a crowd, and how far a stray is.
LOOK_BACK = 1000  # Rows, for rare kinds that recur.
RECENT = 200  # How many of the newest waiting or labelled rows are compared with.
AUDIT_ROUND = 1500  # Rows after which a label no longer vouches for its kind.
SUSPICION_HALF_LIFE = 400  # Rows.


@dataclass
class Audit:
    """What the audit remembers.

    Attributes:
        owed: The part of a label that it has earned and not yet asked for.
        suspicion: Recent confident mistakes on familiar rows, each of which raises its rate.
    """

    owed: float = 0.0
    suspicion: float = 0.0


def queryActive(
    state: StreamState,
    alarm: Alarm | None,
    *,
    budget: float | None = None,
    kinds: Collection[str] = ("novel", "doubtful", "audit"),
    margin: float = 0.5,
    audit: float = 0.007,
    rng: Any = random,
) -> list[int]:
    """Ask for the labels of novel rows, of doubtful rows and of a few at random.

    Requests never exceed `budget * (rows seen + 1000)` in all, nor `budget * 1000` at once
    (or one, if that is less).

    Args:
        state: Its history's novelty comes from `noveltyByDistance`.
        alarm: Not needed: novel rows are asked for with or without one.
        budget: The labels that each row earns, where that is tighter than the loop's budget.
            If neither is set, it is 0.05.
        kinds: Which of the three kinds of query to make.
        margin: A row is doubtful when its class leads the vote by less than this, or when its
            nearest labelled row is recent and of another class.
        audit: The share of rows to ask for at random. A confident mistake raises it for a while.
        rng: Draws the audit.
    """
    budget = tighter(budget, state.budget.rate)
    state.budget.rate = budget = DEFAULT_BUDGET if budget is None else budget
    full, bank = budget * SAVINGS, state.budget.available(state.seen)
    rows = state.history.last(state.spacing)
    rows = rows[rows.labels == UNLABELLED]
    coordinates = state.coordinates(state.encode(rows.X))

    novel = _novel(state, rows, coordinates, min(MOST_NOVEL, int(bank))) if "novel" in kinds else []
    if "novel" in kinds and not novel and bank >= 1:
        novel = _recurring(state)
    doubtful = _doubtful(state, rows, coordinates, margin) if "doubtful" in kinds else []
    doubtful = doubtful[: max(2, round(budget * state.spacing))]
    audited = _audited(state, rows, coordinates, audit, budget, rng) if "audit" in kinds else []

    # When the bank is low, each kind still gets its first choice.
    others = dict.fromkeys([*audited[:1], *doubtful[:1], *audited[1:], *doubtful[1:]])
    spare = max(0, int(bank - len(novel) - RESERVE * full * (full > 2)))
    return novel + [row for row in others if row not in novel][:spare]


def _novel(state: StreamState, rows: Window, coordinates: np.ndarray, most: int) -> list[int]:
    """Return the rows that best stand for the unfamiliar ones, unless a waiting row does."""
    distances, unit = distances_of(state, rows.novelty), radius(state)
    unusual = distances > radius(state, "unusual")
    numbers, coordinates, distances = rows.rows[unusual], coordinates[unusual], distances[unusual]
    if not len(numbers):
        return []
    distances = np.minimum(distances, _to_waiting(state, coordinates))
    between = np.sqrt(squared_distances(coordinates, coordinates))
    chosen: list[int] = []
    while len(chosen) < most:
        # How much nearer to a label all of them would come, if each were labelled.
        saving = np.maximum(distances - between, 0).sum(axis=1)
        best = np.argmax(saving)
        if saving[best] < CROWD * unit:  # There is no crowd, but rare kinds come one at a time.
            best = np.argmax(distances)
            if chosen or distances[best] < STRAY * unit:
                break
        chosen.append(int(numbers[best]))
        distances = np.minimum(distances, between[best])
    return chosen


def _recurring(state: StreamState) -> list[int]:
    """Return a new row of a rare kind that keeps coming, too slowly to make a crowd."""
    rows = state.history.last(LOOK_BACK)
    distances = distances_of(state, rows.novelty)
    is_unusual = (distances > radius(state, "unusual")) & (rows.labels == UNLABELLED)
    rows, distances = rows[is_unusual], distances[is_unusual]
    is_new = rows.rows >= state.seen - state.spacing
    if not is_new.any():
        return []
    coordinates = state.coordinates(state.encode(rows.X))
    # A new row's distance allows for the latest labels, which an earlier twin's does not.
    own = np.minimum(distances[is_new], _to_waiting(state, coordinates[is_new]))[:, None]
    between = np.sqrt(squared_distances(coordinates[is_new], coordinates))
    # Familiar kinds have stragglers too, so only near twins count.
    saving = np.where(between <= own / 2, own - between, 0).sum(axis=1)
    best = int(rows.rows[is_new][saving.argmax()])
    return [best] if saving.max() >= CROWD * radius(state) else []


def _to_waiting(state: StreamState, coordinates: np.ndarray) -> np.ndarray:
    """Return each row's distance from the nearest of those that wait for a label."""
    waiting = [request.x for request in islice(reversed(state.waiting.values()), RECENT)]
    if not waiting:
        return np.full(len(coordinates), np.inf)
    return nearest(coordinates, state.coordinates(state.encode(np.array(waiting))))


def _doubtful(
    state: StreamState, rows: Window, coordinates: np.ndarray, margin: float
) -> list[int]:
    """Return the rows with a close vote or a neighbour that disputes it, closest vote first."""
    is_doubtful = rows.margin < margin
    recent = np.flatnonzero(state.memory.rows >= 0)[-RECENT:]
    if len(recent) and len(rows):
        squares = squared_distances(coordinates, state.memory_coordinates[recent])
        is_nearest = np.sqrt(squares.min(axis=1)) <= 1.001 * distances_of(state, rows.novelty)
        is_doubtful |= is_nearest & (
            state.memory.y[recent[squares.argmin(axis=1)]] != rows.predictions
        )
    order = np.argsort(rows.margin, kind="stable")
    return rows.rows[order[is_doubtful[order]]].tolist()


def _audited(
    state: StreamState, rows: Window, coordinates: np.ndarray, audit: float, budget: float, rng: Any
) -> list[int]:
    """Return random rows: the only way to find a change in the labels alone.

    Rows unlike those labelled lately are likelier, so that the audit makes the rounds of all kinds.
    """
    record = state.part(Audit)
    owed = record.owed + len(rows) * (audit + record.suspicion * budget / 2)
    record.owed = owed % 1
    record.suspicion *= 0.5 ** (state.spacing / SUSPICION_HALF_LIFE)
    if owed < 1 or not len(rows):
        return []
    lately = state.memory_coordinates[state.memory.rows >= max(0, state.seen - AUDIT_ROUND)]
    weights = np.clip(nearest(coordinates, lately) / radius(state), 0.1, 1.5) ** 4
    return rng.choices(rows.rows.tolist(), weights.tolist(), k=int(owed))

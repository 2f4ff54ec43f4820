"""Which labels the active method asks for, and the budget that it pays from."""

import random
from typing import Any

import numpy as np

from deap_cmgp.stream.distances import nearest, squared_distances
from deap_cmgp.stream.history import UNLABELLED, Window
from deap_cmgp.stream.novelty import distances_of, yardstick
from deap_cmgp.stream.state import Alarm, StreamState

SAVINGS = 1000  # The bank starts with this many rows' budget, and never holds more.
RESERVE = 0.3  # The share of a full bank that only novel rows may spend.
CROWD = 3.0
MAX_WAITING_COMPARED = 200


def queryActive(
    state: StreamState,
    alarm: Alarm | None,
    *,
    budget: float = 0.05,
    novel: int = 5,
    doubt: float = 0.6,
    audit: float = 0.007,
    boost: float = 0.5,
    far: float = 1.15,
    doubts: int = 2,
    rng: Any = random,
) -> list[int]:
    """Ask for the labels of novel rows, of doubtful rows and of a few at random.

    Requests never exceed `budget * (rows seen + 1000)`.

    Args:
        state: Its history's novelty comes from `noveltyByDistance`.
        alarm: Not needed: novel rows are asked for with or without one.
        budget: Labels that each row earns.
        novel: The most novel rows to ask for at a time.
        doubt: A row is doubtful when its vote's margin is below this.
        audit: The share of rows to ask for at random. Mistakes raise it for a while.
        rng: Draws the audit.
    """
    notes = state.notes.setdefault("bank", {"labels": budget * SAVINGS})
    bank = min(notes["labels"] + budget * state.spacing, budget * SAVINGS)
    rows = state.history.last(state.spacing)
    rows = rows[rows.labels == UNLABELLED]

    chosen = _most_novel(state, rows, min(novel, int(bank)), far)
    suspicion = state.notes.get("suspicion", 0.0)
    state.notes["suspicion"] = suspicion * 0.5 ** (state.spacing / 200)
    rate = audit + boost * budget * suspicion if audit else 0
    audited = [row for row in rows.rows.tolist() if rng.random() < rate]
    order = np.argsort(rows.margin, kind="stable")
    doubtful = rows.rows[order[rows.margin[order] < doubt]].tolist()[: max(doubts, round(budget * state.spacing))]
    rng.shuffle(audited)
    others = dict.fromkeys([*audited[:1], *doubtful[:doubts], *audited[1:], *doubtful[doubts:]])
    spare = max(0, int(bank - len(chosen) - RESERVE * budget * SAVINGS))
    chosen += [row for row in others if row not in chosen][:spare]

    notes["labels"] = bank - len(chosen)
    return chosen


def _most_novel(state: StreamState, rows: Window, most: int, far: float) -> list[int]:
    """Return the rows that best stand for the novel ones, leaving out those like a waiting row."""
    rows = rows[distances_of(state, rows.novelty) > yardstick(state, "unusual")]
    if not len(rows) or not most:
        return []
    places, unit = state.place(state.encode(rows.X)), yardstick(state)
    distances = distances_of(state, rows.novelty)
    if waiting := [r.x for r in list(state.waiting.values())[-MAX_WAITING_COMPARED:]]:
        distances = np.minimum(distances, nearest(places, state.place(state.encode(np.array(waiting)))))
    between = np.sqrt(squared_distances(places, places))
    chosen = []
    for _ in range(most):
        # How much nearer to a label the novel rows would come, if each were labelled.
        relief = np.maximum(distances - between, 0).sum(axis=1)
        best = int(np.argmax(relief))
        if relief[best] < CROWD * unit:  # There is no crowd of them, but rare kinds come singly.
            best = int(np.argmax(distances))
            if chosen or distances[best] < far * unit:
                break
        chosen.append(int(rows.rows[best]))
        distances = np.minimum(distances, between[best])
    return chosen

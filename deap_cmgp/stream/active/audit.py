"""Requests at random: the only way to find a change in the labels alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from deap_cmgp.stream.geometry import RECENT
from deap_cmgp.stream.state import StreamState


@dataclass
class Audit:
    """What the audit remembers: `owed` is the part of a label that it has earned."""

    owed: float = 0.0


def audited(state: StreamState, points: np.ndarray, share: float, rng: Any) -> list[int]:
    """Return the positions of some of `points`, drawn at random.

    A row that is near a recent label or request counts for less, so a flood costs next to nothing.

    Args:
        state: All that the stream remembers.
        points: The coordinates of the rows to draw from.
        share: The share to draw.
        rng: Draws them.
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

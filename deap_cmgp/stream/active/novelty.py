"""How unfamiliar a row is: its distance from the labelled rows that are remembered."""

import numpy as np

from deap_cmgp.stream.active.distances import nearest, squared_distances
from deap_cmgp.stream.state import StreamState

NOVEL = 0.5
"""A row whose novelty is above this is novel."""
SHARES = {"novel": 0.03, "unusual": 0.15}
"""The share of rows that are novel, and that are at least unusual, when nothing has changed."""
LEAST_DISTANCE = 0.01  # For a first sample in which nearly every row has a twin.
ENOUGH_ROWS = 500  # From a smaller memory, the yardstick is measured again as it grows.


def noveltyByDistance(state: StreamState, inputs: np.ndarray) -> np.ndarray:
    """Return `d / (d + yardstick)`, where `d` is the distance to the nearest remembered row.

    The yardstick is the distance within which 97% of the first sample's rows have a neighbour.
    """
    distances = nearest(state.place(inputs), state.memory_places)
    return distances / (distances + yardstick(state))


def distances_of(state: StreamState, novelty: np.ndarray) -> np.ndarray:
    """Return the distances that `novelty` stands for."""
    return yardstick(state) * novelty / (1 - novelty)


def yardstick(state: StreamState, level: str = "novel") -> float:
    """Return the distance beyond which a row is novel, or unusual."""
    notes = state.notes.setdefault("yardstick", {"rows": 0})
    if notes["rows"] < ENOUGH_ROWS and len(state.memory) >= 2 * notes["rows"]:
        places = state.memory_places
        probes = np.unique(np.linspace(0, len(places) - 1, 1000, dtype=int))
        squares = squared_distances(places[probes], places)
        squares[np.arange(len(probes)), probes] = np.inf if len(places) > 1 else 1
        distances = np.sqrt(squares.min(axis=1))
        notes["rows"] = len(places)
        for name, share in SHARES.items():
            notes[name] = max(float(np.quantile(distances, 1 - share)), LEAST_DISTANCE)
    return notes[level]

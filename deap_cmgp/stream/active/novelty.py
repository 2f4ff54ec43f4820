"""How unfamiliar a row is: its distance from the labelled rows that are remembered."""

from dataclasses import dataclass, field

import numpy as np

from deap_cmgp.stream.active.distances import nearest, squared_distances
from deap_cmgp.stream.state import StreamState

NOVEL = 0.5
"""A row whose novelty is above this is novel."""
SHARES = {"novel": 0.03, "unusual": 0.15}
"""The share of rows that are novel, and that are at least unusual, when nothing has changed."""
LEAST_DISTANCE = 0.01  # For a first sample in which nearly every row has a twin.
ENOUGH_ROWS = 500  # From a smaller memory, the radius is measured again as it grows.


@dataclass
class Radii:
    """The distance for each level of `SHARES`, and the number of rows that it was measured on."""

    rows: int = 0
    by_level: dict[str, float] = field(default_factory=dict)


def noveltyByDistance(state: StreamState, inputs: np.ndarray) -> np.ndarray:
    """Return `d / (d + radius)`, where `d` is the distance to the nearest remembered row.

    The radius is the distance within which 97% of the first sample's rows have a neighbour.
    """
    distances = nearest(state.coordinates(inputs), state.memory_coordinates)
    return distances / (distances + radius(state))


def distances_of(state: StreamState, novelty: np.ndarray) -> np.ndarray:
    """Return the distances that `novelty` stands for."""
    return radius(state) * novelty / (1 - novelty)


def radius(state: StreamState, level: str = "novel") -> float:
    """Return the distance beyond which a row is novel, or unusual."""
    radii = state.part(Radii)
    if radii.rows < ENOUGH_ROWS and len(state.memory) >= 2 * radii.rows:
        coordinates = state.memory_coordinates
        probes = np.unique(np.linspace(0, len(coordinates) - 1, 1000, dtype=int))
        squares = squared_distances(coordinates[probes], coordinates)
        squares[np.arange(len(probes)), probes] = np.inf if len(coordinates) > 1 else 1
        distances = np.sqrt(squares.min(axis=1))
        radii.rows = len(coordinates)
        for name, share in SHARES.items():
            radii.by_level[name] = max(float(np.quantile(distances, 1 - share)), LEAST_DISTANCE)
    return radii.by_level[level]

"""How unfamiliar a row is, and how much that takes from the confidence in its class."""

import numpy as np

from deap_cmgp.stream.state import StreamState

NOVEL = 0.5
"""A row whose novelty is above this is novel."""
REACH = 2  # In radii: the distance at which a vote is believed by half.


def noveltyByDistance(state: StreamState, X: np.ndarray) -> np.ndarray:
    """Return `d / (d + 1)`, where `d` is the distance to the nearest remembered row, in radii.

    The radius is the distance within which 97% of the remembered rows have a neighbour.

    Args:
        state: Its memory is compared with.
        X: The rows, as they arrived.
    """
    distances = state.space.nearest(state.space.coordinates(X), state.memory_coordinates)
    return distances / (distances + 1)


def distances_of(novelty: np.ndarray) -> np.ndarray:
    """Return the distances, in radii, that `novelty` stands for."""
    return novelty / np.maximum(1 - novelty, 1e-9)


def familiarity(distances: np.ndarray) -> np.ndarray:
    """Return how far a vote can be believed at these distances from the nearest label."""
    return REACH**4 / (REACH**4 + (distances**2) ** 2)


def temperByNovelty(shares: np.ndarray, novelty: np.ndarray) -> np.ndarray:
    """Return the winner's share of the vote, lowered on rows that are far from every label.

    Args:
        shares: The winner's share on each row.
        novelty: Each row's novelty, from 0 to 1.
    """
    return shares * familiarity(distances_of(novelty))

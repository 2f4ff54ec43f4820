"""How unfamiliar a row is, and how much that takes from the confidence in its class."""

from dataclasses import dataclass, field

import numpy as np

from deap_cmgp.scaling import quantile
from deap_cmgp.stream.space import REACH
from deap_cmgp.stream.state import StreamState

NOVEL = 0.5
"""A row whose novelty is above this is novel."""
# While this share of the rows is familiar, the stream as a whole has not moved.
FAMILIAR_SHARE = 0.25
UNFAMILIAR_ACCURACY = 1 / 3  # How often a sure vote is right, far from every label.


@dataclass
class Creep:
    """How far the stream has crept from its labels."""

    stretch: float = 1.0  # How many times as long the radius is taken to be.
    trends: list[int] = field(default_factory=list)  # The columns then left out of distances.


def noveltyByDistance(state: StreamState, X: np.ndarray) -> np.ndarray:
    """Return `d / (d + 1)`, where `d` is the distance to the nearest remembered row, in radii.

    The radius is the distance within which 97% of the remembered rows have a neighbour.
    `stretchByCreep` may lengthen it.

    Args:
        state: Its memory is compared with.
        X: The rows, as they arrived.
    """
    distances = state.space.nearest(state.space.coordinates(X), state.memory_coordinates)
    return distances / (distances + _stretch(state))


def stretchByCreep(state: StreamState) -> None:
    """Let the radius grow while the whole stream creeps away from its labels, and shrink again.

    It follows the nearest quarter of the rows since the last test, and never follows a jump. So
    neither a new kind among known rows, nor a sudden flood, comes to look familiar.

    Args:
        state: Its newest rows' novelty sets the stretch, which it keeps for `noveltyByDistance`.
    """
    creep, novelty = state.part(Creep), state.history.newest("novelty", state.spacing)
    trends = state.geometry.trends.nonzero()[0].tolist() if state.geometry else []
    # A column that has ceased to trend counts again, all at once, but it did creep.
    if has_returned := not set(creep.trends) <= set(trends):
        novelty = noveltyByDistance(state, state.history.newest("X", state.spacing))
    nearest = quantile(distances_of(novelty), FAMILIAR_SHARE)
    if nearest <= REACH or has_returned:  # Any further is a jump.
        creep.stretch = max(1.0, 2 * nearest * creep.stretch - 1)
    creep.trends = trends


def distances_of(novelty: np.ndarray, state: StreamState | None = None) -> np.ndarray:
    """Turn novelty back into distance: in stretched radii, or given the `state`, in plain ones."""
    return novelty / np.maximum(1 - novelty, 1e-9) * (_stretch(state) if state else 1)


def familiarity(distances: np.ndarray) -> np.ndarray:
    """Return how far a vote can be believed at these distances from the nearest label."""
    return REACH**4 / (REACH**4 + (distances**2) ** 2)


def temperByNovelty(shares: np.ndarray, novelty: np.ndarray) -> np.ndarray:
    """Return the winner's share or chance, lowered on rows that are far from every label.

    Args:
        shares: The winner's share of the vote, or its chance, on each row.
        novelty: Each row's novelty, from 0 to 1.
    """
    belief = familiarity(distances_of(novelty))
    return shares * (UNFAMILIAR_ACCURACY + (1 - UNFAMILIAR_ACCURACY) * belief)


def _stretch(state: StreamState) -> float:
    return state.parts[Creep].stretch if Creep in state.parts else 1.0

"""Bv-GP: change detection from the team's behaviour, without labels (thesis 4.4)."""

from dataclasses import dataclass, field

import numpy as np

from deap_cmgp.stream.alarms import Alarm
from deap_cmgp.stream.state import StreamState
from deap_cmgp.stream.thesis.archive import window_memberships
from deap_cmgp.stream.thesis.ttest import CONFIDENCE, t_test


@dataclass
class BehaviourReference:
    """What Bv-GP remembers."""

    trainings: int = -1  # The training after which `memberships` were measured.
    since: int = 0  # The row from which the next window is counted.
    memberships: np.ndarray = field(default_factory=lambda: np.empty(0))  # Winning, on the archive.


def detectBehaviour(
    state: StreamState, *, fill: bool = True, confidence: float = CONFIDENCE
) -> Alarm | None:
    """Test the winning memberships in the newest window against those on the point archive.

    Args:
        state: Its learner must have a point archive.
        fill: Whether the training set tops up an archive that is smaller than a window.
        confidence: The test fires when its p-value is below `1 - confidence`.
    """
    reference = state.part(BehaviourReference)
    if reference.trainings != state.trainings:
        reference.trainings, reference.since = state.trainings, state.trained_at
        reference.memberships = window_memberships(state, fill=fill)
    if state.seen - reference.since < state.window:
        return None
    if t_test(reference.memberships, state.history.last(state.window).membership) >= 1 - confidence:
        return None
    reference.since = state.seen
    return state.alarm("behaviour")

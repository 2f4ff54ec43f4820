"""Bv-GP: change detection from the team's behaviour, without labels (thesis 4.4)."""

from deap_cmgp.stream.learner import archive_window
from deap_cmgp.stream.state import Alarm, StreamState
from deap_cmgp.stream.thesis.ttest import CONFIDENCE, t_test


def detectBehaviour(
    state: StreamState, *, fill: bool = True, confidence: float = CONFIDENCE
) -> Alarm | None:
    """Test the winning memberships in the newest window against those on the point archive.

    Args:
        state: Its learner must have a point archive.
        fill: Whether the training set tops up an archive that is smaller than a window.
        confidence: The test fires when its p-value is below `1 - confidence`.
    """
    notes = state.notes.setdefault("behaviour", {"trainings": -1})
    if notes["trainings"] != state.trainings:
        X, _ = archive_window(state, fill=fill)
        notes.update(
            trainings=state.trainings, since=state.trained_at, reference=state.learner.vote(X)[1]
        )
    if state.seen - notes["since"] < state.window:
        return None
    if t_test(notes["reference"], state.history.last(state.window).membership) >= 1 - confidence:
        return None
    notes["since"] = state.seen
    return state.alarm("behaviour")

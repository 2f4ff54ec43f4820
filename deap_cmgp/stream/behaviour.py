"""Bv-GP: change detection from the team's behaviour, without labels (thesis 4.4)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from deap_cmgp.stream.state import Alarm, StreamState
from deap_cmgp.stream.ttest import CONFIDENCE, t_test


def detectBehaviour(
    state: StreamState,
    *,
    archive: Callable[[Any], np.ndarray],
    confidence: float = CONFIDENCE,
    mode: str = "two",
) -> Alarm | None:
    notes = state.notes.setdefault("behaviour", {"since": -1})
    if state.trained_at > notes["since"]:
        notes.update(since=state.trained_at, reference=archive(state.learner), first=None)
    if state.seen - notes["since"] < state.window:
        return None
    newest = state.history.last(state.window).membership
    ref = notes["reference"]
    if notes["first"] is None:
        notes["first"] = newest
    if mode == "first": ref = notes["first"]
    if t_test(ref, newest) >= 1 - confidence:
        return None
    if mode == "one" and newest.mean() > ref.mean(): return None
    if mode == "both" and t_test(notes["first"], newest) >= 1 - confidence: return None
    notes["since"] = state.seen
    return state.alarm("behaviour")

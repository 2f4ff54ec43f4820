"""Putting a stream back as it was before a call whose oracle failed."""

from copy import copy, deepcopy
from dataclasses import replace
from random import Random

import numpy as np

from deap_cmgp.estimators.generators import stand_ins
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.stream import StreamState


class Undo:
    """What a call may change. The learner is slow to copy, so it is copied only when it must be.

    Args:
        state: All that the stream remembers.
        preprocessor: Its columns and classes.
        rng: Its generator.
        n_rows: How many rows the call will add.
    """

    def __init__(
        self, state: StreamState, preprocessor: Preprocessor, rng: Random, n_rows: int
    ) -> None:
        history, self._end = state.history, state.seen + n_rows
        # The ring is written in place, so the slots that the new rows will take are kept aside.
        slots = np.arange(state.seen, min(self._end, state.seen + history.capacity))
        self._slots = slots[slots % history.capacity < len(history.ring or ())] % history.capacity
        self._overwritten = history[self._slots] if history.ring else None
        ring = history.ring and replace(history.ring, labels=history.ring.labels.copy())

        before = copy(state)
        before.history, before.waiting = replace(history, ring=ring), dict(state.waiting)
        before.learner, before.geometry = copy(state.learner), copy(state.geometry)
        before.shares = copy(state.shares)
        before.budget, before.parts, before.notes = deepcopy(
            (state.budget, state.parts, state.notes)
        )
        vars(before)["_stand_ins"] = copy(stand_ins(state, rng))
        self._before, self._rng_state = (before, preprocessor, rng), rng.getstate()
        self._is_whole = False

    def before_learning(self, seen: int, spacing: int, asks_twice: bool) -> None:
        """Copy all that labels change, if the oracle may be asked again after these are learned."""
        if not self._is_whole and (asks_twice or seen + spacing <= self._end):
            shared = self._before[0].history, self._before[0].waiting
            self._before = deepcopy(self._before, {id(each): each for each in shared})
            self._is_whole = True

    def undone(self) -> tuple[StreamState, Preprocessor, Random]:
        """Return the stream, preprocessor and generator as they were."""
        state, _, rng = self._before
        rng.setstate(self._rng_state)
        for name, values in vars(self._overwritten).items() if self._overwritten else ():
            getattr(state.history.ring, name)[self._slots] = values
        return self._before

"""Registering an oracle, and putting the stream back as it was if the call fails."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from deap.base import Toolbox

from deap_cmgp.estimators.arguments import labels_for
from deap_cmgp.estimators.generators import stand_ins
from deap_cmgp.stream import StreamState

Oracle = Callable[[np.ndarray], Any]


@contextmanager
def registered_oracle(
    oracle: Oracle | None, model: Any, toolbox: Toolbox, n_rows: int
) -> Iterator[None]:
    """Register a user's `oracle`, for a call that gives `model`'s stream `n_rows` more rows.

    If the call raises, it is undone, so that its rows can be given again. The learner is slow to
    copy, so it is copied only if the oracle may still be asked after labels have changed it.
    """
    state, rng = model.state_, model.rng_
    if oracle is None or state.seen % state.spacing + n_rows < state.spacing:  # No query is due.
        yield
        return
    history, end = state.history, state.seen + n_rows
    # The ring is written in place, so the slots that the new rows will take are kept aside.
    slots = np.arange(state.seen, min(end, state.seen + history.capacity)) % history.capacity
    slots = slots[slots < len(history.ring or ())]
    overwritten = vars(history[slots]) if history.ring else {}
    own_generators, rng_state = stand_ins(state, rng), rng.getstate()
    backup, is_deep = (_shallow_copy(state), model.preprocessor_, rng), False

    def ask(rows: np.ndarray) -> np.ndarray:
        nonlocal backup, is_deep
        may_ask_again = hasattr(toolbox, "monitor") or state.seen + state.spacing <= end
        if may_ask_again and not is_deep:
            copied_already = {id(part): part for part in (backup[0].history, backup[0].waiting)}
            backup, is_deep = deepcopy(backup, memo=copied_already), True
        with own_generators.aside():
            return model._class_numbers(labels_for(rows, oracle(rows)), np.ones(len(rows)))

    toolbox.register("oracle", ask)
    try:
        yield
    except BaseException:
        model.state_, model.preprocessor_, model.rng_ = backup
        model.rng_.setstate(rng_state)
        for name, values in overwritten.items():
            getattr(model.state_.history.ring, name)[slots] = values
        raise


def _shallow_copy(state: StreamState) -> StreamState:
    """Copy what a stream changes until its first label is learned."""
    before, ring = copy(state), state.history.ring
    before.history = replace(state.history, ring=ring and replace(ring, labels=ring.labels.copy()))
    for name in ("waiting", "learner", "geometry", "shares", "_stand_ins"):
        setattr(before, name, copy(getattr(state, name)))
    before.budget, before.parts, before.notes = deepcopy((state.budget, state.parts, state.notes))
    return before

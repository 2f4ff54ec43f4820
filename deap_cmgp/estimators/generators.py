"""An estimator's own random generators, so that one seed gives one result."""

import random
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from deap_cmgp.estimators import arguments

_turn = threading.RLock()  # All threads share the global generators.


def private_generator(random_state: Any) -> random.Random:
    """Return a generator of the estimator's own. None seeds it from the operating system."""
    if random_state is None:
        return random.Random()
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return random.Random(random_state.bytes(16))
    return random.Random(arguments.whole_number("random_state", random_state, 0))


class StandIns:
    """An estimator's own states for `random` and `numpy.random`, which DEAP's operators use."""

    def __init__(self, rng: random.Random) -> None:
        seed = hash(rng.getstate()[1]) % 2**32  # A draw would change what `rng` gives next.
        self._states = random.Random(seed).getstate(), np.random.RandomState(seed).get_state()
        self._is_in_place = False

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Let the global generators run on these states, and give them their own back after."""
        with _turn:
            self._exchange()
            try:
                yield
            finally:
                self._exchange()

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Undo `in_place` for a while, for code that is no part of the model, such as an oracle."""
        if not self._is_in_place:
            yield
            return
        self._exchange()
        _turn.release()
        try:
            yield
        finally:
            _turn.acquire()
            self._exchange()

    def _exchange(self) -> None:
        (python, numpy), self._states = self._states, (random.getstate(), np.random.get_state())
        random.setstate(python)
        np.random.set_state(numpy)
        self._is_in_place = not self._is_in_place


def stand_ins(owner: Any, rng: random.Random) -> StandIns:
    """Return the stand-ins that `owner` keeps, seeded from `rng` on first use."""
    if "_stand_ins" not in vars(owner):
        owner._stand_ins = StandIns(rng)
    return owner._stand_ins


def seeded_globals(owner: Any, rng: random.Random, preset: Any) -> AbstractContextManager[None]:
    """Put `owner`'s stand-ins in place, unless `preset` is a name.

    A named preset draws only from `rng`, so other threads need not wait for it.
    """
    return nullcontext() if isinstance(preset, str) else stand_ins(owner, rng).in_place()

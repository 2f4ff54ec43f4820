"""How the library's hot loops are compiled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba
from numba.core import event

__all__ = ["inlined", "kernel", "on_compile", "summing_kernel"]

# No fast-math: a row's result must not depend on where it falls in a vectorised loop.
kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
# For sums over a training sample. Reordering them lets them vectorise, the same way in every run.
summing_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc"})
# For a loop so short that calling it would cost more than running it.
inlined = numba.njit(cache=True, error_model="numpy", forceinline=True)


class _FirstCompile(event.Listener):
    def __init__(self, callback: Callable[[], Any]) -> None:
        self.pending = [callback]

    def on_start(self, _: event.Event) -> None:
        if self.pending:
            self.pending.pop()()

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def on_compile(callback: Callable[[], Any]) -> Iterator[None]:
    """Call `callback` once, when a kernel is first compiled instead of loaded from disk."""
    with event.install_listener("numba:compile", _FirstCompile(callback)):
        yield

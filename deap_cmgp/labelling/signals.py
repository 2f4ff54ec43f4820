"""What Ctrl-C and `kill` do to a process that is writing files."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager


def ending_cleanly() -> AbstractContextManager[None]:
    """Let `kill` unwind the block as Ctrl-C does, so that its drafts are removed."""
    return _handling(lambda number: sys.exit(128 + number), signal.SIGTERM)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and `kill` until the block is over."""
    caught: list[int] = []
    try:
        with _handling(caught.append, signal.SIGINT, signal.SIGTERM):
            yield
    finally:
        if caught:
            signal.raise_signal(caught[0])


@contextmanager
def _handling(handler: Callable[[int], None], *numbers: int) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    before = {n: signal.signal(n, lambda n, _: handler(n)) for n in numbers if is_main}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)

"""Opening the user's tables, and passing on the notes about them."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from tqdm import tqdm

from deap_cmgp.cli.console import say
from deap_cmgp.data import TableReader
from deap_cmgp.labelling import reading


def note(message: str) -> None:
    """Print one line on standard error, clear of any progress bar."""
    with tqdm.external_write_mode(sys.stderr):
        say(message)


@contextmanager
def noting_columns() -> Iterator[Callable[[str], None]]:
    """Yield a function that prints notes. If one left a column out, end with the remedy."""
    notes: list[str] = []

    def notify(message: str) -> None:
        notes.append(message)
        note(message)

    yield notify
    if any(message.startswith("Left out") for message in notes):
        note("--keep COLUMN brings back a column that was left out.")


def column_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options that say how a labelled file is read."""
    names = ("label", "ignore", "keep", "categorical")
    return {name: getattr(args, name) for name in names} | text_options(args)


def text_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options that say how any file's text is read."""
    return {"decimal": args.decimal, "encoding": args.encoding}


@contextmanager
def open_labelled(args: argparse.Namespace, aside: Sequence[str] = ()) -> Iterator[TableReader]:
    """Open a file to learn from, and say what is left out of it."""
    with ExitStack() as stack:
        with noting_columns() as notify:
            opened = reading.open_labelled(args.file, notify, aside=aside, **column_options(args))
            reader = stack.enter_context(opened)
        yield reader

"""Opening the user's tables, and passing on the notes about them."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from tqdm import tqdm

from deap_cmgp.cli.console import say
from deap_cmgp.data import TableReader
from deap_cmgp.labelling import reading


def note(message: str) -> None:
    """Print one line on standard error, clear of any progress bar."""
    with tqdm.external_write_mode(sys.stderr):
        say(message)


def column_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options that say how a labelled file is read."""
    names = ("label", "ignore", "keep", "categorical", "numeric")
    return {name: getattr(args, name) for name in names} | text_options(args)


def text_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options that say how any file's text is read."""
    return {"decimal": args.decimal, "encoding": args.encoding}


def open_labelled(
    args: argparse.Namespace, aside: Sequence[str] = ()
) -> AbstractContextManager[TableReader]:
    """Open a file to learn from, and say what is left out of it."""
    return reading.open_labelled(args.file, note, aside=aside, **column_options(args))

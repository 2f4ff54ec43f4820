"""Talking to the user: notes and progress on standard error, and text laid out for a terminal."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

COMPILING = "Compiling for this machine. The result is cached, so later runs start sooner."


def say(message: str) -> None:
    """Print one line on standard error, clear of any progress bar."""
    from tqdm import tqdm

    tqdm.write(printable(message), file=sys.stderr)


@contextmanager
def progress(
    before: str, during: str, total: int | None = None, unit: str = "rows"
) -> Iterator[Callable[[int], None]]:
    """Show `before`, then a count, on a terminal. Yields the function that takes the count.

    The note that numba is compiling is printed whether or not there is a terminal.
    """
    from tqdm import tqdm

    from deap_cmgp.compiled import on_compile

    bar = tqdm(
        desc=before,
        total=total,
        bar_format="{desc}...",
        unit=f" {unit}",
        miniters=1,
        leave=False,
        dynamic_ncols=True,
        disable=None,  # That is, unless standard error is a terminal.
    )

    def advance(count: int) -> None:
        if getattr(bar, "bar_format", None):
            bar.bar_format = None
            bar.set_description_str(printable(during), refresh=False)
            bar.initial = count  # What was done before must not count towards the rate.
            bar.reset()
        bar.update(count - bar.n)

    with bar, on_compile(lambda: say(COMPILING)):
        yield advance


def printable(text: str) -> str:
    """Escape control characters, so that a cell of the user's file cannot steer the terminal.

    >>> print(printable("a\\tb"))
    a\\tb
    """
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def percent(share: float | None) -> str:
    """A share as a percentage, or a dash where it is undefined."""
    return "-" if share is None else f"{share:.1%}"


def plural(count: int, noun: str, nouns: str = "") -> str:
    """A count with its noun.

    >>> plural(1, "row"), plural(2000, "row"), plural(0, "class", "classes")
    ('1 row', '2,000 rows', '0 classes')
    """
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def report(args: Namespace, document: dict[str, Any], lines: Iterable[str]) -> None:
    """Print a command's result: as one JSON object, or as lines for a person."""
    print(as_json(document) if args.json else "\n".join(map(printable, lines)))


def as_json(value: Any) -> str:
    """Strict JSON: no NaN or infinity."""
    return json.dumps(value, indent=2, allow_nan=False)


def as_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    """Return lines of aligned cells, the first to the left and the others to the right.

    >>> print(*as_table(["Class", "Rows"], [["normal", 12000], ["scan", 7]]), sep="\\n")
    Class     Rows
    normal  12,000
    scan         7
    """
    from tabulate import tabulate

    # The header goes in as a row, since tabulate would pad it.
    lines = [
        [printable(cell) if isinstance(cell, str) else f"{cell:,}" for cell in row]
        for row in [header, *rows]
    ]
    return tabulate(
        lines, tablefmt="plain", disable_numparse=True, stralign="right", colalign=["left"]
    ).split("\n")

"""What every format's reader gives: the columns' names and types, and batches of their cells."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import tee
from typing import NamedTuple

import numpy as np
import pandas as pd

from deap_cmgp.data.limits import MAX_COLUMNS

SAMPLE_ROWS = 5_000  # Columns are judged on these, whatever the size of a chunk.

Record = tuple[int, list, str] | None
"""A line number, its cells, and what is wrong with it or ""; or None where a pipe pauses."""


class Batch(NamedTuple):
    """Some rows' line numbers, their cells in columns by position, and their faults."""

    lines: np.ndarray
    cells: pd.DataFrame
    faults: np.ndarray

    @property
    def sound_cells(self) -> pd.DataFrame:
        """The cells of the rows that have no fault."""
        return self.cells[self.faults == ""]

    @classmethod
    def of(cls, lines: list[int], cells: list, faults: list[str], width: int) -> "Batch":
        """Return the rows of `cells`, which is flat to spare the garbage collector many lists."""
        grid = np.fromiter(cells, object, len(cells)).reshape(len(lines), width)
        frame = pd.DataFrame(grid, dtype=object, copy=False)
        return cls(np.array(lines, int), frame, np.array(faults, object))


@dataclass
class Contents:
    """A table that is being read, a row at a time or, if it is stored in typed columns, in frames.

    Attributes:
        width: The number of columns.
        header: Their names, if the file has any.
        rows: The rows. Only one with a fault may have another width.
        frames: In place of `rows`, yields the table from its start, so many rows at a time.
        usual_decimal: The decimal mark to assume, or None if the file leaves it in doubt.
        declared: By position, `"numeric"`, `"text"`, `"category"`, `"time"`, `"address"` or
            `"port"`.
        notes: What was skipped. Reading the rows may add to it.
        has_ended: Whether the last row has come.
        event: Which kind of record is read, in a log that mixes several.
    """

    width: int
    header: list[str] | None
    rows: Iterable[Record] = ()
    frames: Callable[[int], Iterable[pd.DataFrame]] | None = None
    usual_decimal: str | None = "."
    declared: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    event: str | None = None
    has_ended: bool = False

    def __post_init__(self) -> None:
        check_width(self.width)

    def peek(self, size: int) -> Batch:
        """Return the first rows, and leave them unread. A pipe gives those before it pauses."""
        self.rows, unread = tee(self.rows)
        first = next(self.batches(size), Batch.of([], [], [], self.width))
        self.rows = unread
        return first

    def batches(self, size: int) -> Iterator[Batch]:
        """Yield `size` rows at a time, or fewer when a pipe pauses."""
        start = 2  # The first row counts as line 2, as below a header.
        for frame in self.frames(size) if self.frames else ():
            faults = np.full(len(frame), "", object)
            yield Batch(start + np.arange(len(frame)), frame, faults)
            start += len(frame)
        lines, cells, found = list[int](), list[object](), list[str]()
        for row in self.rows:
            if row is not None:
                line, own, fault = row
                lines.append(line)
                cells += (own + [""] * self.width)[: self.width] if fault else own
                found.append(fault)
            if lines and (row is None or len(lines) == size):
                yield Batch.of(lines, cells, found, self.width)
                lines, cells, found = [], [], []
        self.has_ended = True
        if lines:
            yield Batch.of(lines, cells, found, self.width)


def check_width(width: int) -> None:
    """Refuse a table with too many columns."""
    if width > MAX_COLUMNS:
        raise ValueError(
            f"there are more columns than the limit of {MAX_COLUMNS:,}; "
            "a table has one example on each line"
        )


def misfit(line: int, cells: list[str], width: int) -> str:
    """Return what is wrong with a row's number of cells, or ""."""
    if len(cells) == width:
        return ""
    return (
        f"line {line} has {len(cells)} cell(s) but the table has {width} columns; "
        "complete or delete the line, and quote any cell that holds the separator"
    )


def note_once(notes: list[str], note: str) -> None:
    """Add a note, unless it is there."""
    if note not in notes:
        notes.append(note)

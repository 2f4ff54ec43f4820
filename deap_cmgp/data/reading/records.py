"""What every format's adapter gives the reader: rows of text cells."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from deap_cmgp.data.limits import MAX_COLUMNS

Record = tuple[int, list[str], str] | None
"""A line number, its cells, and what is wrong with it or ""; or None where a pipe pauses."""


@dataclass
class Records:
    """A file's rows, and what the file says about its columns.

    Attributes:
        rows: The rows. Only one with a fault may have another width.
        width: The number of columns.
        header: Their names, if the file has any.
        usual_decimal: The decimal mark to assume, or None if the file leaves it in doubt.
        declared: By position, `"numeric"`; `"text"` for a known set of categories; `"string"` for
            text that may be an identifier; `"time"`; or `"address"`.
        notes: What was skipped. Reading the rows may add to it.
        event: Which kind of record is read, in a log that mixes several.
    """

    rows: Iterator[Record]
    width: int
    header: list[str] | None
    usual_decimal: str | None = "."
    declared: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    event: str | None = None

    def __post_init__(self) -> None:
        check_width(self.width)


def check_width(width: int) -> None:
    """Refuse a table with too many columns."""
    if width > MAX_COLUMNS:
        raise ValueError(
            f"there are more columns than the limit of {MAX_COLUMNS:,}; "
            "a table has one example on each line"
        )


def misfit(line: int, cells: list[str], width: int) -> str:
    """Return what is wrong with a row's number of cells, or ""."""
    return (len(cells) != width) * (
        f"line {line} has {len(cells)} cell(s) but the table has {width} columns; "
        "complete or delete the line, and quote any cell that holds the separator"
    )


def note_once(notes: list[str], note: str) -> None:
    """Add a note, unless it is there."""
    if note not in notes:
        notes.append(note)

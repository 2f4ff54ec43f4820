"""Rows of text cells from delimited text or ARFF."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import arff

from deap_cmgp.data.limits import MAX_COLUMNS
from deap_cmgp.data.reading.cells import clean, looks_numeric, name_key
from deap_cmgp.data.reading.header import find_header, find_separator, first_rows
from deap_cmgp.data.reading.source import Lines

__all__ = ["Record", "Records", "open_records"]

"""The most columns in a file."""

HEAD_LINES = 200
HEAD_CHARACTERS = 200_000
BLANKS = frozenset({"", "-"})

Record = tuple[int, list[str]] | None
"""A line number and its cells, or None where a pipe has nothing more for now."""

_ARFF_KEYWORD = re.compile(r"^(@\w+)\s+")
_ARFF_TYPE = re.compile(
    r"""(@attribute (?:'.*'|".*"|\S+))\s+(numeric|real|integer|date)\b[^}]*$""", re.IGNORECASE
)


@dataclass
class Records:
    """A file's rows, all of one width, and what the file says about its columns."""

    rows: Iterator[Record]
    width: int
    header: list[str] | None
    usual_decimal: str | None = "."
    declared: dict[int, str] = field(default_factory=dict)  # "numeric" or "text", by position
    notes: list[str] = field(default_factory=list)


def open_records(lines: Lines, expected: Iterable[str]) -> Records:
    """Start reading a table. `expected` column names help to find its header."""
    head = lines.peek(HEAD_LINES, _shows_a_table)
    if _is_arff(head):
        return _open_arff(lines)
    longest = max(map(len, head), default=1)
    head = head[: max(10, HEAD_CHARACTERS // longest)]  # Each separator gets a trial reading.
    separator = find_separator(head)
    rows = first_rows(head, separator)
    if not rows:
        raise ValueError("the file is empty, or does not start with a table")
    _check_width(max(sum(map(bool, row.cells)) for row in rows))
    start, has_header = find_header(rows, expected)
    below = [row.cells for row in rows if row.line >= start.line]
    # A separator at the end of each line makes no column.
    width = len(start.cells)
    while has_header and not any(any(cells[width - 1 : width]) for cells in below):
        width -= 1
    _check_width(width)
    header = start.cells[:width] if has_header else None
    records = Records(_delimited_rows(lines, separator, start.line, width, header), width, header)
    if separator == ";":  # The choice of spreadsheets where the comma is the decimal mark.
        records.usual_decimal = None
    if rows[0].line < start.line:
        records.notes.append(f"Skipped the text above line {start.line}, where the table starts.")
    if not has_header:
        records.notes.append(f"Line {start.line} is read as data: the file has no header.")
    return records


def _check_width(width: int) -> None:
    if width > MAX_COLUMNS:
        raise ValueError(
            f"there are more columns than the limit of {MAX_COLUMNS:,}; "
            "a table has one example on each line"
        )


def _is_arff(head: list[str]) -> bool:
    content = (line for line in map(str.strip, head) if line and not line.startswith("%"))
    only_comments = "@relation" if any(map(str.strip, head)) else ""
    return next(content, only_comments).lower().startswith("@relation")


def _shows_a_table(head: list[str]) -> bool:
    """Whether the last two lines are rows of one table, so that any title is over."""
    if _is_arff(head):
        return any(line.lstrip().startswith("@") for line in head)
    rows = [row.cells for row in first_rows(head, find_separator(head))[-2:]]
    return len(rows) == 2 and len(rows[0]) == len(rows[1]) and sum(map(bool, rows[0])) > 1


def _delimited_rows(
    lines: Lines, separator: str, start: int, width: int, header: list[str] | None
) -> Iterator[Record]:
    table = (text for text in lines if lines.number >= start)
    reader = csv.reader(table, delimiter=separator, skipinitialspace=True, strict=True)
    names = [name_key(name) for name in header or ()]
    suspect = {*BLANKS, *names}  # One look at the last cell clears nearly every row.
    line = start
    try:
        for cells in reader:
            if len(cells) == width and name_key(cells[-1]) not in suspect:
                yield line, cells
            elif _is_data(cells, width, names, line):
                yield line, cells[:width]
            if lines.paused:
                yield None
            line = lines.number + 1
    except csv.Error as error:
        raise ValueError(
            f"line {line} has a quote out of place or a cell that is too long ({error}); "
            'a quoted cell ends with its quote, and a quote inside it is written ""'
        ) from None


def _is_data(cells: list[str], width: int, names: list[str], line: int) -> bool:
    """False for a blank row, a comment or the header; an error for a row that does not fit."""
    if BLANKS.issuperset(map(clean, cells)):
        return False
    if len(cells) < width or any(map(clean, cells[width:])):
        if cells[0].startswith("#"):
            return False
        raise ValueError(
            f"line {line} has {len(cells)} cell(s) but the table has {width} columns; "
            "complete or delete the line, and quote any cell that holds the separator"
        )
    if not names or name_key(cells[0]) not in names:
        return True
    keys = [name_key(cell) for cell in cells[:width]]
    if keys != names and sorted(keys) == sorted(names) and not all(map(looks_numeric, keys)):
        raise ValueError(
            f"line {line} repeats the header with the columns in another order; "
            "split the file at that line"
        )
    return keys != names


def _open_arff(lines: Lines) -> Records:
    kinds: dict[int, str] = {}
    try:
        document = arff.load(_as_strings(lines, kinds), return_type=arff.DENSE_GEN)
    except (arff.ArffException, ValueError) as error:
        raise _arff_error(error, lines.number) from None
    names = [clean(name) for name, _ in document["attributes"]]
    for position, (_, values) in enumerate(document["attributes"]):
        if isinstance(values, list):
            kinds[position] = "text"
    return Records(_arff_rows(document["data"], lines), len(names), names, declared=kinds)


def _as_strings(lines: Lines, kinds: dict[int, str]) -> Iterator[str]:
    """The lines with numbers and dates declared as strings, and the numeric ones in `kinds`.

    liac-arff knows no dates and would round or respell numbers; we want cells as written.
    """
    position = 0
    for line in lines:
        line = _ARFF_KEYWORD.sub(r"\1 ", line.strip())
        if declaration := _ARFF_TYPE.match(line):
            line = f"{declaration[1]} string"
            if declaration[2].lower() != "date":
                kinds[position] = "numeric"
        position += line[:10].lower() == "@attribute"
        _check_width(position)
        yield line


def _arff_rows(data: Iterable[list[str | None]], lines: Lines) -> Iterator[Record]:
    try:
        for values in data:
            yield lines.number, ["?" if value is None else value for value in values]
            if lines.paused:
                yield None
    except arff.ArffException as error:
        raise _arff_error(error, lines.number) from None


def _arff_error(error: Exception, line: int) -> Exception:
    if not isinstance(error, arff.ArffException):
        return error
    error.line = line
    # liac-arff formats its message with %, and fails if the bad value holds one.
    reason = error.message.replace("%d", str(line))[:200]
    return ValueError(f"line {line} is not valid ARFF; correct or delete it: {reason}")

"""Cells between commas, semicolons, tabs, bars or spaces, as spreadsheets and sensors write."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from deap_cmgp.data.cells import as_text, clean, name_key
from deap_cmgp.data.reading.contents import Contents, Record, check_width, misfit, note_once
from deap_cmgp.data.reading.formats.header import Row, find_header, find_separator, first_rows
from deap_cmgp.data.reading.roles import looks_numeric
from deap_cmgp.data.reading.source import Lines

HEAD_LINES = 200
HEAD_CHARACTERS = 200_000
BLANKS = frozenset({"", "-"})
_SUMMARY = "Summary"  # nfdump's line above a second table.
_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|sum:?", re.IGNORECASE)


def open_delimited(lines: Lines, expected: Iterable[str]) -> Contents:
    """Find the separator and the header, and start reading."""
    head = lines.peek(HEAD_LINES, _shows_a_table)
    longest = max(map(len, head), default=1)
    head = head[: max(10, HEAD_CHARACTERS // longest)]  # Each separator gets a trial reading.
    head = head[: head.index(f"{_SUMMARY}\n", 1)] if f"{_SUMMARY}\n" in head[2:] else head
    separator = find_separator(head)
    contents = table_of(first_rows(head, separator), expected, partial(_split, lines, separator))
    # Semicolons are the choice of spreadsheets where the comma is the decimal mark.
    contents.usual_decimal = None if separator == ";" else "."
    return contents


def table_of(
    rows: list[Row], expected: Iterable[str], read: Callable[[int, int], Iterator[Record]]
) -> Contents:
    """Find the table among a sheet's first `rows`. `read` takes its first line and its width."""
    if not rows:
        raise ValueError("the file is empty, or does not start with a table")
    check_width(max(sum(map(bool, row.cells)) for row in rows))
    start, has_header = find_header(rows, expected)
    below = [row.cells for row in rows if row.line >= start.line]
    # A separator at the end of each line makes no column.
    width = len(start.cells)
    while has_header and not any(any(cells[width - 1 : width]) for cells in below):
        width -= 1
    header, notes = start.cells[:width] if has_header else None, []
    if rows[0].line < start.line:
        notes.append(f"Skipped the text above line {start.line}, where the table starts.")
    if not has_header:
        notes.append(f"Line {start.line} is read as data: the file has no header.")
    data = _data(read(start.line, width), width, header, notes)
    return Contents(width, header, _without_totals(data, notes), notes=notes)


def _shows_a_table(head: list[str]) -> bool:
    """Whether two of the last lines are rows of one table, so that any title is over."""
    separator = find_separator(head)
    rows = [row.cells for line in head for row in first_rows([line], separator)][-3:]
    return max(Counter(len(r) for r in rows if sum(map(bool, r)) > 1).values(), default=0) > 1


def _split(lines: Lines, separator: str, start: int, width: int) -> Iterator[Record]:
    """Yield each row's cells. The lines that a stray quote has swallowed are read again."""
    source, again, taken = (text for text in lines if lines.number >= start), deque[str](), []
    is_waiting = False  # For the rest of a quoted cell, from a pipe that has paused.

    def texts() -> Iterator[str]:
        nonlocal is_waiting
        while text := again.popleft() if again else next(source, ""):
            taken.append(text)
            yield text
            if is_waiting := bool(taken) and lines.paused and not again:
                return

    line = start
    while True:
        reader = csv.reader(texts(), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if len(taken) > 1 and len(cells) < width:
                    raise csv.Error("the quote does not end in this row")
                yield line, cells, ""
                line += len(taken)
                taken.clear()
                if lines.paused and not again:
                    yield None
            return
        except csv.Error as error:
            fault = (
                f"line {line} has a quote out of place or a cell that is too long ({error}); "
                'a quoted cell ends with its quote, and a quote inside it is written ""'
            )
        # Whole rows after an open quote show that it is a stray one.
        if is_waiting and width not in (len(row.cells) for row in first_rows(taken[1:], separator)):
            yield None
            again.extend([*taken, next(source, "")])
        else:
            yield line, taken[0].rstrip("\n").split(separator), fault
            again.extendleft(reversed(taken[1:]))
            line += 1
        taken.clear()
        is_waiting = False
        if lines.paused and not again:
            yield None


def _data(
    rows: Iterator[Record], width: int, header: list[str] | None, notes: list[str]
) -> Iterator[Record]:
    """Drop blank rows, comments, the header and summaries, and mark the rows that do not fit."""
    names = [name_key(name) for name in header or ()]
    suspect, skipped = {*BLANKS, *names}, 0  # One look at the last cell clears nearly every row.
    for row in rows:
        if skipped and row:
            skipped -= 1
            continue
        if not row or row[2] or (len(row[1]) == width and _key(row[1][-1]) not in suspect):
            yield row
            continue
        line, cells, _ = row
        filled, keys = list(filter(None, map(clean, cells))), list(map(_key, cells[:width]))
        if filled == [_SUMMARY] and width > 1:
            note_once(notes, "Skipped the summary below the table.")
            skipped = 2
        elif BLANKS.issuperset(filled) or keys == names:
            continue
        elif len(cells) < width or any(map(clean, cells[width:])):
            if not as_text(cells[0]).startswith("#"):
                yield line, cells, misfit(line, cells, width)
        elif sorted(keys) == sorted(names) and not all(map(looks_numeric, keys)):
            raise ValueError(
                f"line {line} repeats the header with the columns in another order; "
                "split the file at that line"
            )
        else:
            yield line, cells[:width], ""


def _key(cell: object) -> str:
    return name_key(cell) if isinstance(cell, str) else as_text(cell)


def _without_totals(rows: Iterator[Record], notes: list[str]) -> Iterator[Record]:
    """Drop a last row of totals. If more rows follow such a one, it was data after all."""
    held, is_category = None, False
    for row in rows:
        if row and held:
            yield held
            held, is_category = None, True
        if row and not is_category and _TOTAL.fullmatch(as_text(row[1][0]).strip()):
            held = row
        else:
            yield row
    if held:
        notes.append(f"Skipped the totals on line {held[0]}.")

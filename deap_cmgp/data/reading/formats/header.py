"""Finding a table's separator and its header among the first lines of a file."""

import csv
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from deap_cmgp.data.cells import clean, is_gap, name_key
from deap_cmgp.data.reading.roles import looks_numeric

# In a tie the comma loses, since "1,5;2,5" splits as evenly at commas as at semicolons.
SEPARATORS = "\t;|,"


class Row(NamedTuple):
    """The clean cells of one row, and the line on which it starts."""

    line: int
    cells: list[str]


def first_rows(lines: Iterable[str], separator: str) -> list[Row]:
    """The rows of these lines that are not blank."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    with suppress(csv.Error):  # Reported with its line when the rows are read for use.
        for cells in reader:
            rows.append(Row(line, [clean(cell) for cell in cells]))
            line = reader.line_num + 1
    return [row for row in rows if any(row.cells)]


def find_separator(lines: Sequence[str]) -> str:
    """The separator that gives the most rows one width.

    >>> find_separator(["a;b", "1,5;2,5"])
    ';'
    """

    def even_rows(separator: str) -> int:
        widths = Counter(len(row.cells) for row in first_rows(lines, separator))
        return max((count for width, count in widths.items() if width > 1), default=0)

    best = max(SEPARATORS, key=even_rows)
    if even_rows(best):
        return best
    return " " if even_rows(" ") > len(first_rows(lines, " ")) / 2 else ","


def find_header(rows: Sequence[Row], expected: Iterable[str]) -> tuple[Row, bool]:
    """The row on which the table starts, and whether it is a header rather than data.

    A title fills few cells. Of the rows that fill most, a header is one with `expected`
    names, or else one that is unlike the rows below it.
    """
    widths = Counter(len(row.cells) for row in reversed(rows))
    width = max(widths, key=lambda w: (w > 1, widths[w]))
    body = [row.cells for row in rows[len(rows) // 2 :] if len(row.cells) == width]
    numeric = [i for i, column in enumerate(zip(*body, strict=True)) if _is_numeric(column)]
    most = max((_filled(cells) for cells in body), default=0)
    # The first cell counts even if empty, as it is above a row index.
    full = [row for row in rows if 1 + _filled(row.cells[1:]) > most / 2]

    names = {name_key(name) for name in expected if not looks_numeric(name)}
    named = max(full, key=lambda row: len(names.intersection(map(name_key, row.cells))))
    if names.intersection(map(name_key, named.cells)):
        return named, True

    above_data = []
    for row in full:
        if len(row.cells) == width and not _has_words_over(numeric, row.cells):
            break
        above_data.append(row)
    if above_data:
        return max(above_data, key=lambda row: _filled(row.cells)), True
    first = full[0].cells
    is_named = _names_the_words(first, body, numeric) if numeric else _is_unlike(first, rows)
    if is_named or _counts_columns(first):
        return full[0], True
    sparse = (row for row in rows if len(row.cells) == width and _filled(row.cells) > 1)
    return next(sparse, full[0]), False


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _is_numeric(column: Sequence[str]) -> bool:
    values = [cell for cell in column if not is_gap(cell)]
    return sum(map(looks_numeric, values)) > len(values) / 2


def _has_words_over(numeric: Sequence[int], cells: Sequence[str]) -> bool:
    values = [cells[i] for i in numeric if not is_gap(cells[i])]
    return bool(values) and not _is_numeric(values)


def _counts_columns(cells: Sequence[str]) -> bool:
    """Whether this is 0, 1, 2, 3..., as pandas names the columns of an array."""
    names = [cell for cell in cells if cell]
    return len(names) > 3 and names == [str(i) for i in range(len(names))]


def _names_the_words(cells: Sequence[str], body: list[list[str]], numeric: list[int]) -> bool:
    """Whether this is numbered columns and a name, as in `2019,2020,label`.

    The name must occur nowhere below it. It must also be a usual one for the classes, or the
    numbers must count up while the words below repeat.
    """
    words = [i for i in range(len(cells)) if i not in numeric]
    below = [row[i] for row in body if row != cells for i in words if i < len(row)]
    if not words or max(numeric) >= len(cells):
        return False
    if any(not cells[i] or cells[i] in below for i in words):
        return False
    numbers = [int(cells[i][:18]) if cells[i].isdecimal() else -2 for i in numeric]
    words_repeat = len(below) >= 2 * len(set(below)) > 0
    counts_up = words_repeat and {b - a for a, b in pairwise(numbers)} == {1}
    return counts_up or any(name_key(cells[i]) in ("label", "class", "target") for i in words)


def _is_unlike(cells: Sequence[str], rows: Sequence[Row]) -> bool:
    """In a table of words, values come again in their columns and names do not."""
    others = [row.cells for row in rows if row.cells != cells]
    again = sum(any(other[i : i + 1] == [cell] for other in others) for i, cell in enumerate(cells))
    return again < len(cells) / 2

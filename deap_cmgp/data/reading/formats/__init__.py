"""One reader for each format. The format is told from the content, not from the file's name."""

import re
from collections.abc import Iterable, Iterator

from deap_cmgp.data.reading.contents import Contents, Record
from deap_cmgp.data.reading.formats import arff, delimited, json_lines, typed_tables, zeek
from deap_cmgp.data.reading.naming import Schema
from deap_cmgp.data.reading.source import NOT_TEXT, Lines

# The headers of layouts whose columns run together, and the commands that write a table instead.
_FOR_THE_EYE = {
    r"Date (first seen|flow start) {2}": "nfdump -o csv",
    r"[^,;|\t]*\bSrcAddr {2,}Sport\b": "ra -c ,",
}


def open_contents(lines: Lines, expected: Iterable[str], schema: Schema | None) -> Contents:
    """Start reading a table. `expected` column names help to find its header."""
    if lines.container == "parquet":
        return typed_tables.open_parquet(lines.file)
    if lines.container == "workbook":
        return typed_tables.open_workbook(lines.file, expected)
    head = lines.peek(delimited.HEAD_LINES, lambda head: any(map(str.strip, head)))
    first = next(filter(str.strip, head), "").strip()
    if "\0" in first:
        raise ValueError(NOT_TEXT)
    for header, command in _FOR_THE_EYE.items():
        if re.match(header, first[:1000]):
            raise ValueError(f"this layout is made for the eye; write a table with `{command}`")
    if first.lower().startswith(("%", "@relation")) and arff.is_arff(lines):
        contents = arff.open_arff(lines)
    elif first.startswith("#separator"):
        contents = zeek.open_zeek(lines)
    elif json_lines.is_json(first):
        contents = json_lines.open_json(lines, schema)
    else:
        contents = delimited.open_delimited(lines, expected)
    contents.notes += lines.notes
    lines.notes, contents.rows = contents.notes, _with_damage(contents.rows, lines)
    return contents


def _with_damage(rows: Iterable[Record], lines: Lines) -> Iterator[Record]:
    """Mark the rows that hold a NUL, which also stands for bytes that could not be decoded."""
    for record in rows:
        if record and lines.is_damaged and any("\0" in cell for cell in record[1]):
            line, cells, _ = record
            fault = f"line {line} holds a NUL character or other damage, so {NOT_TEXT}"
            record = line, [cell.replace("\0", "\ufffd") for cell in cells], fault
        yield record

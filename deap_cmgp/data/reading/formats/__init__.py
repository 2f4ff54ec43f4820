"""One adapter for each format. The format is told from the content, not from the file's name."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from deap_cmgp.data.reading.formats import arff, binary, delimited, json_lines, zeek
from deap_cmgp.data.reading.records import Record, Records
from deap_cmgp.data.reading.schema import Schema
from deap_cmgp.data.reading.source import NOT_TEXT, Lines


def open_records(lines: Lines, expected: Iterable[str], schema: Schema | None) -> Records:
    """Start reading a table. `expected` column names help to find its header."""
    if lines.container == "parquet":
        return binary.open_parquet(lines.file)
    if lines.container == "workbook":
        lines.substitute(binary.sheet_as_text(lines.file))
    first = next(filter(str.strip, lines.peek(delimited.HEAD_LINES, _has_content)), "").strip()
    if "\0" in first:
        raise ValueError(NOT_TEXT)
    if first.lower().startswith(("%", "@relation")) and arff.is_arff(lines):
        records = arff.open_arff(lines)
    elif first.startswith("#separator"):
        records = zeek.open_zeek(lines)
    elif json_lines.is_json(first):
        records = json_lines.open_json(lines, schema)
    else:
        records = delimited.open_delimited(lines, expected)
    if lines.container:  # A number that was typed as text may have either mark.
        records.usual_decimal = None
    records.notes += lines.notes
    lines.notes = records.notes
    return replace(records, rows=_with_damage(records.rows, lines))


def _has_content(head: list[str]) -> bool:
    return any(map(str.strip, head))


def _with_damage(rows: Iterator[Record], lines: Lines) -> Iterator[Record]:
    """Mark the rows that hold a NUL, which also stands for bytes that could not be decoded."""
    for record in rows:
        if record and lines.is_damaged and any("\0" in cell for cell in record[1]):
            line, cells, _ = record
            fault = f"line {line} holds a NUL character or other damage, so {NOT_TEXT}"
            record = line, [cell.replace("\0", "\ufffd") for cell in cells], fault
        yield record

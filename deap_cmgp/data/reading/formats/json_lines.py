"""One JSON object on each line, as Zeek and Suricata write. Nested names are joined by dots."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from deap_cmgp.data.reading.cells import is_gap, name_key
from deap_cmgp.data.reading.records import Record, Records, check_width, note_once
from deap_cmgp.data.reading.schema import Schema
from deap_cmgp.data.reading.source import Lines

HEAD_LINES = 5000  # The columns are the names that occur in these.
_EVENT_KEYS, _FLOW_EVENTS = ("event_type", "_path"), ("flow", "conn")  # Suricata's, and Zeek's.
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|")


class _Number(str):
    """A number as it was written, so that none of its digits is lost."""


_DECODER = json.JSONDecoder(parse_int=_Number, parse_float=_Number, parse_constant=_Number)


def is_json(first: str) -> bool:
    """Say whether a file's first line is JSON. Refuse JSON that has not one record on each line."""
    if re.fullmatch(r"[\[{]|\[\s*\{.*", first):
        raise ValueError("this JSON is one document; write one record on each line, as jq -c does")
    return re.match(r'\{\s*"', first) is not None


def open_json(lines: Lines, schema: Schema | None) -> Records:
    """Start reading. A name that a record lacks is a gap."""
    head = list(filter(None, map(_parsed, lines.peek(HEAD_LINES, any))))
    counts = Counter(map(_event, head))
    usual = max(counts, key=lambda event: (event in _FLOW_EVENTS, counts[event]), default=None)
    event = (schema or {}).get("event") or usual
    head = [record for record in head if _event(record) in (event, None)]
    names = list(dict.fromkeys(name for record in head for name in record))
    check_width(len(names))
    if schema and (not head or {*names} & {feature["name"] for feature in schema["features"]}):
        names = list(dict.fromkeys([*schema["columns"], *names]))
    # Text such as the TCP flags "02" is not a number, but some programs quote all their numbers.
    words = {name for record in head for name, cell in record.items() if _is_word(cell)}
    declared = {i: "string" for i, name in enumerate(names) if name in words}
    notes: list[str] = []
    rows = _rows(lines, names, event, notes, is_followed=schema is not None)
    return Records(rows, len(names), names, declared=declared, notes=notes, event=event)


def _rows(
    lines: Lines, names: list[str], event: str | None, notes: list[str], *, is_followed: bool
) -> Iterator[Record]:
    known = set(names)
    for line in lines:
        if (record := _parsed(line)) is None:
            if line.strip():
                fault = f"line {lines.number} is not a whole JSON object; correct or delete it"
                yield lines.number, [], fault
        elif _event(record) not in (event, None):
            note_once(notes, f"Skipped the records that are not of the type {event!r}.")
        else:
            if not is_followed and not known.issuperset(record):
                note_once(notes, f"Skipped names that first occur after line {HEAD_LINES:,}.")
            yield lines.number, [str(record.get(name, "")) for name in names], ""
        if lines.paused:
            yield None


def _parsed(line: str) -> dict[str, str] | None:
    try:
        record = _DECODER.decode(line)
        return dict(_flattened(record, "")) if isinstance(record, dict) else None
    except (ValueError, RecursionError):
        return None


def _flattened(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list):  # Spelled as in Zeek's other logs.
            yield prefix + name, ",".join(map(str, value)) or "(empty)"
        elif value is not None:
            yield prefix + name, str(value).lower() if isinstance(value, bool) else value


def _event(record: dict[str, str]) -> str | None:
    is_log = "timestamp" in record or "ts" in record  # Elsewhere such a name is an ordinary column.
    return next((name_key(record[key]) for key in _EVENT_KEYS if key in record and is_log), None)


def _is_word(cell: str) -> bool:
    return not isinstance(cell, _Number) and not _PLAIN_NUMBER.fullmatch(cell) and not is_gap(cell)

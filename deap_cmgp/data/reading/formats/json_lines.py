"""One JSON object on each line, as Zeek and Suricata write. Nested names are joined by dots."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from deap_cmgp.data.cells import as_text, find_names, flattened, is_gap, name_key
from deap_cmgp.data.reading.contents import Contents, Record, check_width, note_once
from deap_cmgp.data.reading.naming import Schema, feature_kinds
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


def open_json(lines: Lines, schema: Schema | None) -> Contents:
    """Start reading. A name that a record lacks is a gap."""
    event = (schema or {}).get("event")

    def shows_the_table(head: list[str]) -> bool:
        """A pipe may pause before its first flow."""
        events = map(_event, filter(None, map(_parsed, head)))
        return bool(event) or not {*events}.isdisjoint([None, *_FLOW_EVENTS])

    head = list(filter(None, map(_parsed, lines.peek(HEAD_LINES, shows_the_table))))
    counts = Counter(map(_event, head))
    event = event or max(counts, key=lambda e: (e in _FLOW_EVENTS, counts[e]), default=None)
    head = [record for record in head if _event(record) in (event, None)]
    names = list(dict.fromkeys(name for record in head for name in record))
    check_width(len(names))
    if schema:  # A name that no record of the head has is a gap too.
        found = find_names(tuple(schema["columns"]), tuple(names))
        if not head or found.keys() & feature_kinds(schema):
            names = list(dict.fromkeys([*(found.get(n, n) for n in schema["columns"]), *names]))
    # Text such as the TCP flags "02" is not a number, but some programs quote all their numbers.
    words = {name for record in head for name, cell in record.items() if _is_word(cell)}
    declared = {i: "text" for i, name in enumerate(names) if name in words}
    notes: list[str] = []
    rows = _rows(lines, names, event, notes, schema)
    return Contents(len(names), names, rows, declared=declared, notes=notes, event=event)


def _rows(
    lines: Lines, names: list[str], event: str | None, notes: list[str], schema: Schema | None
) -> Iterator[Record]:
    known = set(names)
    for line in lines:
        if (record := _parsed(line)) is None:
            if line.strip():
                fault = f"line {lines.number} is not a whole JSON object; correct or delete it"
                yield lines.number, [], fault
        elif _event(record) not in (event, None):
            if _event(record) in _FLOW_EVENTS and not (schema and schema.get("event")):
                raise ValueError(
                    f"line {lines.number} is a flow, but the table is of {event!r} records; keep "
                    "only one type, as jq's select does"
                )
            note_once(notes, f"Skipped the records that are not of the type {event!r}.")
        else:
            if not schema and not known.issuperset(record):
                note_once(notes, "Skipped the names that none of the first records has.")
            yield lines.number, [str(record.get(name, "")) for name in names], ""
        if lines.paused:
            yield None


def _parsed(line: str) -> dict[str, str] | None:
    try:
        record = _DECODER.decode(line)
        cells = flattened(record).items()
    except (ValueError, AttributeError, RecursionError):  # The second, if it is no object.
        return None
    return {name: _text(cell) for name, cell in cells if cell is not None}


def _text(cell: object) -> str:
    return str(cell).lower() if isinstance(cell, bool) else as_text(cell)


def _event(record: dict[str, str]) -> str | None:
    is_log = "timestamp" in record or "ts" in record  # Elsewhere such a name is an ordinary column.
    return next((name_key(record[key]) for key in _EVENT_KEYS if key in record and is_log), None)


def _is_word(cell: str) -> bool:
    return not isinstance(cell, _Number) and not _PLAIN_NUMBER.fullmatch(cell) and not is_gap(cell)

"""Zeek's tab-separated logs, whose `#` lines name and type the columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from deap_cmgp.data.reading.contents import Contents, Record, misfit
from deap_cmgp.data.reading.source import Lines

_KINDS = dict.fromkeys(("count", "int", "double", "interval"), "numeric")
_KINDS |= {"time": "time", "addr": "address", "port": "port"}
_BOOLEANS = {"T": "true", "F": "false"}  # As Zeek's JSON logs have them.
_JOINED = "   "  # IoT-23 adds its label columns to the last cell, with this between them.
_ESCAPE = re.compile(r"\\x([0-7][\da-f])")


def open_zeek(lines: Lines) -> Contents:
    """Start reading a log, or several that were joined."""
    head = lines.peek(20, lambda head: head[-1].startswith("#types") or head[-1][0] != "#")
    log = _Log()
    for line in filter(lambda line: line.startswith("#"), head):
        log.take(line.rstrip(" \n"))
        if line.startswith("#types"):
            break
    if not log.names or len(log.types) != len(log.names):
        raise ValueError("this Zeek log lacks a #fields line, or a #types line that fits it")
    declared = {i: _KINDS.get(kind, "text") for i, kind in enumerate(log.types)}
    return Contents(len(log.names), log.names, _rows(lines, log.names), declared=declared)


@dataclass
class _Log:
    """What the `#` lines so far have said. `joined` counts the columns that IoT-23 added."""

    separator: str = "\t"
    unset: str = "-"
    joined: int = 0
    names: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)

    def take(self, line: str) -> None:
        if line.startswith("#separator "):
            escaped = line.removeprefix("#separator ")
            self.separator = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), escaped)
        key, _, value = line.partition(self.separator)
        if key == "#fields":
            self.joined = value.rpartition(self.separator)[2].count(_JOINED)
            self.names = self.split(value)
        elif key == "#types":
            self.types = self.split(value)
        elif key == "#unset_field":
            self.unset = value

    def split(self, line: str) -> list[str]:
        *cells, last = line.split(self.separator)
        return cells + last.rsplit(_JOINED, self.joined)


def _rows(lines: Lines, names: list[str]) -> Iterator[Record]:
    log = _Log()
    for line in lines:
        if line.startswith("#"):
            log.take(line.rstrip(" \n"))
        elif line.strip():
            cells = log.split(line.rstrip(" \n"))
            if not (fault := misfit(lines.number, cells, len(log.names))):
                cells = ["" if cell == log.unset else cell for cell in cells]
                for i, kind in enumerate(log.types[: len(cells)]):
                    if kind == "bool":
                        cells[i] = _BOOLEANS.get(cells[i], cells[i])
            if log.names != names:
                fault = f"line {lines.number} is of a log with other #fields; read each log alone"
            yield lines.number, cells, fault
        if lines.paused:
            yield None

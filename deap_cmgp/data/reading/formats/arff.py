"""ARFF, as Weka and MOA accept it. liac-arff reads the declarations."""

import re
from collections.abc import Iterator
from typing import Any

import arff

from deap_cmgp.data.cells import clean
from deap_cmgp.data.reading.contents import Contents, Record, check_width, note_once
from deap_cmgp.data.reading.source import Lines

_KEYWORD = re.compile(r"^(@\w+)\s+")
# liac-arff takes no date, no range after a type of number, and no comment after a declaration.
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_COMMENT = re.compile(rf"({_QUOTED})|%.*")
_TYPE = re.compile(rf"(@attribute (?:{_QUOTED}|[^\s{{]+))\s+(date|numeric|real|integer)\b.*", re.I)
# Quoted text, a comment, a brace, an empty cell, or a word. Commas and spaces only part them.
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|(?:^|(?<=,))\s*,|[^\s,{{}}%]+")
_SPECIAL = re.compile(r"""[\s'"%{}]""")


def is_arff(lines: Lines) -> bool:
    """Say whether the first line that is no comment starts a relation."""

    def content(head: list[str]) -> list[str]:
        return [line for line in map(str.strip, head) if line and not line.startswith("%")]

    found = content(lines.peek(200, lambda head: bool(content(head))))
    return not found or found[0].lower().startswith("@relation")


def open_arff(lines: Lines) -> Contents:
    """Start reading the rows, dense or sparse."""
    texts, dates = iter(lines), set[int]()
    try:
        attributes = arff.loads("\n".join(_declarations(texts, dates)))["attributes"]
    except arff.ArffException as error:
        raise ValueError(f"line {error.line} is not valid ARFF; correct or delete it") from None
    names, kinds = [clean(name) for name, _ in attributes], [kind for _, kind in attributes]
    declared = {
        i: "time" if i in dates else "category" if isinstance(kind, list) else "numeric"
        for i, kind in enumerate(kinds)
        if kind != "STRING" or i in dates
    }
    notes: list[str] = []
    rows = _rows(texts, lines, kinds, notes)
    return Contents(len(names), names, rows, declared=declared, notes=notes)


def _declarations(texts: Iterator[str], dates: set[int]) -> Iterator[str]:
    """Yield the header as liac-arff takes it, and note the positions of the `dates`."""
    attributes = 0
    for line in texts:
        line = _KEYWORD.sub(r"\1 ", _COMMENT.sub(r"\1", line).strip().rstrip(","))
        if typed := _TYPE.fullmatch(line):
            if is_date := typed[2].lower() == "date":
                dates.add(attributes)
            line = f"{typed[1]} {'string' if is_date else 'numeric'}"
        attributes += line[:10].lower() == "@attribute"
        check_width(attributes)
        yield line
        if line[:5].lower() == "@data":
            return


def _rows(
    texts: Iterator[str], lines: Lines, kinds: list[Any], notes: list[str]
) -> Iterator[Record]:
    allowed = {i: {*kind, "?", ""} for i, kind in enumerate(kinds) if isinstance(kind, list)}
    zeros = [kind[0] if isinstance(kind, list) else "0" for kind in kinds]
    for line in map(str.strip, texts):
        tokens = _TOKEN.findall(line) if _SPECIAL.search(line) else line.split(",")
        tokens = [token for token in tokens if not token.startswith("%")]
        if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
            note_once(notes, "The rows' weights are not used.")
            del tokens[-3:]
        if any(tokens):
            cells = _filled(tokens[1:-1], zeros) if tokens[0] == "{" else list(map(_cell, tokens))
            if line.endswith(","):  # MOA ends each row so. Otherwise the last cell is empty.
                cells = cells[: len(kinds)] if not any(cells[len(kinds) :]) else cells
                cells += [""] * (len(cells) == len(kinds) - 1)
            fault = f"it has {len(cells)} values for {len(kinds)} attributes"
            if len(cells) == len(kinds):
                odd = (cells[i] for i, values in allowed.items() if cells[i] not in values)
                fault = next((f"{cell[:40]!r} is not a declared value" for cell in odd), "")
            yield lines.number, cells, fault and f"line {lines.number} is not valid ARFF: {fault}"
        if lines.paused:
            yield None


def _cell(token: str) -> str:
    if token[:1] in ("'", '"') and token[1:].endswith(token[0]):
        return re.sub(r"\\(['\"\\%])", r"\1", token[1:-1])
    return token.strip(", \t")


def _filled(pairs: list[str], zeros: list[str]) -> list[str]:
    """Return a sparse row's cells, or none if it is not pairs of a position and a value."""
    cells = list(zeros)
    if len(pairs) % 2 or not all(i.isdecimal() and int(i[:9]) < len(zeros) for i in pairs[::2]):
        return []
    for position, token in zip(pairs[::2], pairs[1::2], strict=True):
        cells[int(position)] = _cell(token)
    return cells

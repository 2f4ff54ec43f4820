"""Naming a file's columns, and deciding which are numbers, text or not to be learned from."""

import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import pandas as pd

from deap_cmgp.data.reading.cells import looks_numeric, name_key

__all__ = [
    "ENOUGH_VALUES",
    "ColumnName",
    "Schema",
    "column_names",
    "find_column",
    "kind_of",
    "match_schema",
    "reason_to_leave_out",
    "spelling_note",
]

ColumnName = str | int
"""A column's name, or its position: 1 is the first column and -1 the last."""

Schema = dict[str, Any]
"""``features`` (each a ``name`` and a ``kind``), all ``columns``, the ``label``'s name, and the
``spellings`` found in each text feature; and for a log of several, the type of ``event``."""
MAX_SPELLINGS = 500

ENOUGH_VALUES = 20  # Fewer values than this may all differ, or count upward, by chance.
MANY_CATEGORIES = 200

_UNNAMED = re.compile(r"(unnamed:\d+)?")
_INDEX_NAME = re.compile(r"#|id|idx|index|(row|record|flow)(id|no|number)|row")
_TIME_NAME = re.compile(r"timestamp|^(ts|date|datetime|epoch|(unix|start|end|s|l)?time)$")
# These names are enough, since some data sets have replaced the values by small numbers.
_SURE_TIME_NAME = re.compile(r"(flow)?(start|end)?timestamp|datetime")
_ADDRESS_NAME = re.compile(
    r"(src|source|dst|dest|destination|client|server)\.?(ip(v[46])?|mac|addr)(addr|address|ess)?"
    r"|ipaddr(ess)?|ipv[46](src|dst)addr"
)
_IDENTIFIER_NAME = re.compile(r"f?uid|[gu]uid|communityid")
TIME, ADDRESS = "it looks like a timestamp", "it looks like a network address"
_EPOCH = re.compile(r"[12]\d{9}(\d{3}){0,3}([.,]\d*)?|(19|20)\d\d[01]\d[0-3]\d")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIMESTAMP = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d|\d{4})|\d\d?:\d\d(:\d\d)?([.,]\d+)?"
    rf"|([a-z]{{3,9}},? )?(\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} +\d\d?,? \d[\d:]+))([ T].*)?",
    re.IGNORECASE,
)
_MEASUREMENT = re.compile(r"[+-]?\d[\d.,]*+\s?[^\d\s]{1,6}")
_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}(:\d+)?|([\da-f]{0,4}:){2,7}[\da-f]{1,4}", re.I)


def column_names(header: list[str] | None, width: int, schema: Schema | None) -> list[str]:
    """One distinct name for each column.

    >>> column_names(["", "a", "a"], 3, None)
    ['column 1', 'a', 'a (2)']
    """
    if header is None and schema is not None:
        return _names_by_position(width, schema)
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for position, written in enumerate(header or [""] * width, start=1):
        name = base = written or f"column {position}"
        while name in names:
            copies[base] += 1
            name = f"{base} ({copies[base] + 1})"
        names[name] = None
    return list(names)


def _names_by_position(width: int, schema: Schema) -> list[str]:
    unlabelled = [name for name in schema["columns"] if name != schema["label"]]
    features = [feature["name"] for feature in schema["features"]]
    for names in (schema["columns"], unlabelled, features):
        if len(names) == width:
            return list(names)
    raise ValueError(
        f"there is no header, and {width} columns where the first file had "
        f"{len(schema['columns'])}; add a header, or give it the same columns"
    )


def _matches(name: str, names: Sequence[str]) -> list[int]:
    if name in names:
        return [names.index(name)]
    key = name_key(name)
    return [position for position, other in enumerate(names) if name_key(other) == key]


def find_column(wanted: ColumnName, names: Sequence[str]) -> int:
    """The index of a column, given its name or else its position.

    >>> find_column("LABEL", ["x", "label"]), find_column("-2", ["x", "label"])
    (1, 0)
    """
    matches = _matches(wanted, names) if isinstance(wanted, str) else []
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(f"{wanted!r} fits {_listed([names[i] for i in matches])}; spell out one")
    if re.fullmatch(r"-?\d+", str(wanted)) and 1 <= abs(position := int(wanted)) <= len(names):
        return position - 1 if position > 0 else len(names) + position
    close = difflib.get_close_matches(str(wanted), names, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close and not close[0].startswith("column ") else ""
    raise ValueError(
        f"there is no column {wanted!r}{hint}; give a position from 1 to {len(names)}, "
        f"or one of {_listed(names)}"
    )


def match_schema(schema: Schema, names: Sequence[str], *, optional: bool) -> dict[str, int]:
    """Where each of the schema's features is among `names`. If `optional`, some may be missing."""
    keys = {name_key(name): position for position, name in enumerate(names)}
    clashes = Counter(map(name_key, names))
    exact = {name: position for position, name in enumerate(names)}
    wanted = [feature["name"] for feature in schema["features"]]
    clashes.update(key for key, n in Counter(map(name_key, wanted)).items() if n > 1)
    # Where only case or spaces tell two columns apart, they have to be spelled exactly.
    missing = [name for name in wanted if name not in exact and clashes[name_key(name)] != 1]
    if missing and not optional:
        raise ValueError(
            f"these columns were learned from but are missing: {_listed(missing)}; "
            f"add or rename them (the file has {_listed(names)})"
        )
    found = [name for name in wanted if name not in missing]
    return {name: exact[name] if name in exact else keys[name_key(name)] for name in found}


def _listed(names: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + rest


def kind_of(values: Sequence[str]) -> str:
    """Whether a column with these values (no gaps) is "numeric" or "text".

    A few words do not make text of a column of numbers, however often they occur.

    >>> kind_of(["1", "2", "oops"]), kind_of(["tcp", "udp", "6"])
    ('numeric', 'text')
    """
    counts = Counter(values)
    if _mostly(_ADDRESS, values) or _mostly(_TIMESTAMP, values):
        return "text"
    numbers = [value for value in counts if looks_numeric(value)]
    most_cells = 2 * sum(counts[number] for number in numbers) >= len(values)
    return "numeric" if most_cells or len(numbers) >= 0.9 * len(counts) else "text"


def reason_to_leave_out(written_name: str | None, kind: str, values: Sequence[str]) -> str | None:
    """Why a column says which row this is rather than what it is like, if it does.

    `written_name` is None if the file has no header.
    """
    distinct, key = (
        len(set(values)),
        "no header" if written_name is None else name_key(written_name),
    )
    if kind == "time" or _SURE_TIME_NAME.fullmatch(key):
        return TIME
    if kind == "address" or _ADDRESS_NAME.fullmatch(key):
        return ADDRESS
    if _IDENTIFIER_NAME.fullmatch(key):
        return "it looks like an identifier"
    if not values:
        return None
    if kind == "numeric":
        whole = all(value.isdecimal() and len(value) < 20 for value in values)
        if whole and (_UNNAMED.fullmatch(key) or _INDEX_NAME.fullmatch(key) or _counts_up(values)):
            return "it looks like a row index"
        is_time = _TIME_NAME.search(key) and _mostly(_EPOCH, values)
        return TIME if is_time else None
    if _mostly(_TIMESTAMP, values):
        return TIME
    if _mostly(_ADDRESS, values):
        return ADDRESS
    nearly_all_differ = distinct >= max(ENOUGH_VALUES, 0.8 * len(values))
    if nearly_all_differ or distinct > max(MANY_CATEGORIES, 0.1 * len(values)):
        if _mostly(_MEASUREMENT, values):
            return "its numbers are written with a unit; remove the unit to learn from them"
        return f"it looks like an identifier ({distinct:,} different values in {len(values):,})"
    return None


def spelling_note(name: str, values: Iterable[str | None]) -> str | None:
    """A warning if two values may be one, typed differently. Case can matter, so both stay."""
    first: dict[str, str] = {}
    for value in filter(None, dict.fromkeys(values)):
        if first.setdefault(key := _spelling_key(value), value) != value:
            return (
                f"Column {name!r} has both {first[key]!r} and {value!r}, which are read as "
                "different values; if they are one, spell them alike."
            )
    return None


def respelled(column: pd.Categorical, known: Sequence[str]) -> pd.Categorical:
    """Return each value as it is spelled in `known`, where only one of those can be meant."""
    meanings = defaultdict(list)
    for value in known:
        meanings[_spelling_key(value)].append(value)
    fits = {value: meanings[_spelling_key(value)] for value in column.categories}
    spellings = {value: own[0] if len(own) == 1 else value for value, own in fits.items()}
    return pd.Categorical(column.map(spellings, na_action="ignore"))


def whole_number_key(label: str) -> str:
    """A label without the zeros that a number format adds.

    >>> whole_number_key("1.00"), whole_number_key("007"), whole_number_key("1.000")
    ('1', '007', '1.000')
    """
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", label)


def _spelling_key(value: str) -> str:
    return name_key(unicodedata.normalize("NFKC", value)).rstrip(".") or value


def _mostly(pattern: re.Pattern[str], values: Sequence[str]) -> bool:
    some = values[:: 1 + len(values) // 100]
    return sum(pattern.fullmatch(value) is not None for value in some) > len(some) / 2


def _counts_up(values: Sequence[str]) -> bool:
    steps = (int(after) - int(before) for before, after in pairwise(values))
    return len(values) >= ENOUGH_VALUES and all(step == 1 for step in steps)

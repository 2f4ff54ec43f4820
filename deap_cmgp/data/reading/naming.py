"""Naming a file's columns, and finding them again."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from deap_cmgp.data.cells import find_names, name_key

ColumnName = str | int
"""A column's name, or its position: 1 is the first column and -1 the last."""

Schema = dict[str, Any]
"""``features`` (each a ``name`` and a ``kind``), all ``columns``, the ``label``'s name, and the
``spellings`` found in each text feature. Some files add a type of ``event``, or a ``decimal`` mark.

Without ``spellings``, text and infinities are handed on as they are, for a model to read."""


def make_schema(kinds: dict[str, str], columns: Collection[str], label: str | None) -> Schema:
    """Return the parts that every schema has. `kinds` are the features', by name."""
    features = [{"name": name, "kind": kind} for name, kind in kinds.items()]
    return {"features": features, "columns": list(columns), "label": label}


def feature_kinds(schema: Schema) -> dict[str, str]:
    """Return `"numeric"` or `"text"` for each feature, by name."""
    return {feature["name"]: feature["kind"] for feature in schema["features"]}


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
    for names in (schema["columns"], unlabelled, feature_kinds(schema)):
        if len(names) == width:
            return list(names)
    raise ValueError(
        f"there is no header, and {width} columns where the first file had "
        f"{len(schema['columns'])}; add a header, or give it the same columns"
    )


def find_column(wanted: ColumnName, names: Sequence[str]) -> int:
    """The index of a column, given its name or else its position.

    >>> find_column("LABEL", ["x", "label"]), find_column("-2", ["x", "label"])
    (1, 0)
    """
    if wanted in names:
        return names.index(wanted)
    key = name_key(wanted) if isinstance(wanted, str) else None
    matches = [position for position, name in enumerate(names) if name_key(name) == key]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise ValueError(f"{wanted!r} fits {listed([names[i] for i in matches])}; spell out one")
    if re.fullmatch(r"-?\d+", str(wanted)) and 1 <= abs(position := int(wanted)) <= len(names):
        return position - 1 if position > 0 else len(names) + position
    close = difflib.get_close_matches(str(wanted), names, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close and not close[0].startswith("column ") else ""
    raise ValueError(
        f"there is no column {wanted!r}{hint}; give a position from 1 to {len(names)}, "
        f"or one of {listed(names)}"
    )


def find_features(wanted: Collection[str], names: Sequence[str], optional: bool) -> dict[str, int]:
    """Return each feature's position among `names`. If `optional`, some may be missing."""
    found = find_names(tuple(wanted), tuple(names))
    missing = [name for name in wanted if name not in found]
    if missing and not optional:
        raise ValueError(
            f"these columns were learned from but are missing: {listed(missing)}; "
            f"add or rename them (the file has {listed(names)})"
        )
    positions = {name: position for position, name in enumerate(names)}
    return {name: positions[own] for name, own in found.items()}


def listed(names: Sequence[Any], most: int = 12) -> str:
    """Return the first few names, for a message."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(repr(name)[:62] for name in names[:most]) + rest

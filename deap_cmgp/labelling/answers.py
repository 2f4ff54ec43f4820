"""Labels as a person typed them into a spreadsheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp.data import TableReader, concat_features
from deap_cmgp.data.cells import as_text, clean, name_key, whole_number
from deap_cmgp.data.reading.naming import ColumnName, find_column
from deap_cmgp.labelling.reading import Notify, refuse_faults
from deap_cmgp.stream import NO_ROW

_OUR_COLUMN = re.compile(
    r"(cmgp)*(row|prediction|confidence|novelty|unfamiliar|rule|reason|fault|p\(.*\))"
)
_ROW_NUMBER = re.compile(r"(\d{1,15}|\d{1,3}(?:[.,\s'\u2019]\d{3}){1,4})(?:[.,]0{1,2})?")


@dataclass
class Answers:
    """The rows of a file that have a label. `X` has those of the features that the file has.

    A blank row with no number is here too, with the label None, since it tells which table this is.
    """

    lines: np.ndarray
    rows: np.ndarray
    labels: list[str | None]
    X: pd.DataFrame
    blank: int


def read_answers(reader: TableReader, label: ColumnName, notify: Notify) -> Answers:
    """Read a table of labels. A row that has no number of ours gets `NO_ROW`."""
    rows, lines, labels, features, blank = [], [], [], [], 0
    column, n_features = row_column(reader), len(reader.schema["features"])
    marks = [name for name in reader.columns if re.fullmatch("(cmgp)*fault", name_key(name))]
    for chunk in reader:
        given = pd.notna(chunk.labels)
        # The predictions keep a bad row that `run` marked. It may stay, if it has no label.
        is_marked = chunk.cells[marks].map(as_text).astype(bool).any(axis=1).to_numpy()
        refuse_faults(reader, chunk.faults[given | ~is_marked])
        blank += int(np.sum(~given))
        cells = chunk.cells[column].to_numpy() if column else np.full(len(chunk), "")
        is_kept = given.copy()
        if chunk.features.shape[1] == n_features:
            is_kept |= chunk.is_sound & np.array([not clean(cell) for cell in cells], bool)
        lines += chunk.lines[is_kept].tolist()
        labels += np.asarray(chunk.labels)[is_kept].tolist()
        rows += cells[is_kept].tolist()
        features.append(chunk.features[is_kept] if chunk.features.size else chunk.features)
    if not labels and not blank:  # As `run` writes when it wants no label.
        return Answers(np.empty(0), np.empty(0), [], pd.DataFrame(), 0)
    if not any(labels):
        notify(f"{reader.name} has nothing in column {label!r}, which is where the labels go.")
    numbers = np.array(list(map(row_number, rows, lines)))
    X = concat_features(features)
    if not X.shape[1]:
        _refuse_foreign(reader, label)
    if X.shape[1] < n_features and NO_ROW in numbers:
        raise ValueError(
            f"{reader.name}: line {lines[np.argmax(numbers == NO_ROW)]} needs either its number in "
            "column 'row', or every column that the model learned from"
        )
    return Answers(np.array(lines), numbers, labels, X, blank)


def _refuse_foreign(reader: TableReader, label: ColumnName) -> None:
    """With no cell to check the row numbers by, an unknown column suggests another model's file."""
    label = reader.columns[find_column(label, reader.columns)]
    known = set(map(name_key, [*reader.schema["columns"], label]))
    for column in reader.columns:
        if name_key(column) not in known and not _OUR_COLUMN.fullmatch(name_key(column)):
            raise ValueError(
                f"{reader.name} has the column {column!r}, and none that the model learned from. "
                "Is it from another model? If not, keep only the row numbers and the labels"
            )


def row_column(reader: TableReader) -> str | None:
    """Return the column of row numbers that `run` wrote, which gave way to any of the user's."""
    theirs = set(map(name_key, reader.schema["columns"]))
    named = (name for name in reader.columns if re.fullmatch("(cmgp)*row", name_key(name)))
    return max((name for name in named if name_key(name) not in theirs), key=len, default=None)


def row_number(cell: Any, line: int) -> int:
    """Return a row's number, however a spreadsheet has formatted it."""
    if not (text := clean(cell)):
        return NO_ROW
    if not (match := _ROW_NUMBER.fullmatch(text)):
        raise ValueError(f"line {line}: {text[:40]!r} is not a row number; restore or empty it")
    return int(re.sub(r"\D", "", match[1]))


def as_classes(labels: Sequence[str], known: Sequence[Any], notify: Notify) -> list[Any]:
    """Return the class that each label means. Case and spaces do not make a new class.

    >>> as_classes(["DOS ", "port scan", "PortScan", "port scan"], ["dos"], print)
    Read the label 'DOS ' as 'dos'.
    Read the label 'PortScan' as 'port scan'.
    ['dos', 'port scan', 'port scan', 'port scan']
    """
    classes, meanings = list(known), {}
    counts = Counter(labels)
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        fits = [c for c in classes if str(c) == text]
        fits = fits or [c for c in classes if _key(c) == _key(text)]
        if len(fits) > 1:
            raise ValueError(f"the label {text!r} may be {fits[0]!r} or {fits[1]!r}; spell out one")
        if not fits:
            is_number = not isinstance(known[0], str) and _key(text).lstrip("-").isdecimal()
            classes.append(int(_key(text)) if is_number else text)
        meanings[text] = fits[0] if fits else classes[-1]
        if str(meanings[text]) != text:
            notify(f"Read the label {text!r} as {meanings[text]!r}.")
    return [meanings[text] for text in labels]


def _key(label: Any) -> str:
    text = whole_number("".join(str(label).split()).casefold())
    return str(int(text)) if re.fullmatch(r"-?\d{1,18}", text) else text  # 007 is saved as 7.

"""A run of rows as a `Table`, and the conversion of its columns from text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deap_cmgp.data.reading.cells import TEXT_GAPS, clean, parse_number, restore_cell
from deap_cmgp.data.reading.records import Record
from deap_cmgp.data.reading.schema import ColumnName, Schema

__all__ = [
    "Batch",
    "Table",
    "as_categories",
    "as_labels",
    "as_numbers",
    "batches",
    "concat_features",
    "map_cells",
]

_PLAIN = re.compile(r"[0-9.eE+ -]*")


@dataclass(eq=False)
class Table:
    """Rows of a file. Every attribute has them in the file's order, counted from 0."""

    features: pd.DataFrame
    """Columns of float64, and categorical columns of str. A gap is NaN."""
    labels: np.ndarray | None
    """Each row's label, or None where it has none. None itself if no label was asked for."""
    aside: dict[ColumnName, np.ndarray]
    """The text of each column that was set aside, under the name that it was asked by."""
    lines: np.ndarray
    """The line on which each row starts, counted from 1."""
    faults: np.ndarray
    """What is wrong with each row, or "". Only a `tolerant` reader gives rows that have one."""
    columns: list[str] = field(repr=False)
    """The names of all the file's columns."""
    schema: Schema = field(repr=False)
    """How the columns were read."""
    notes: list[str] = field(repr=False)
    """What the reader decided, in words."""
    _text: np.ndarray = field(repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def is_sound(self) -> np.ndarray:
        """Whether each row has no fault."""
        return self.faults == ""

    @property
    def bad_rows(self) -> int:
        """How many rows have a fault."""
        return int(np.sum(~self.is_sound))

    def as_bytes(self) -> bytes:
        """Return all the cells joined, for a digest."""
        return "\x1f".join(self._text.ravel()).encode(errors="surrogatepass")

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every column of the file as text, those left out too."""
        text = map_cells(restore_cell, self._text.ravel()).reshape(self._text.shape)
        return pd.DataFrame(text, columns=self.columns, dtype=object)


class Batch(NamedTuple):
    """Some rows' line numbers, a grid of their cells, and their faults."""

    lines: np.ndarray
    text: np.ndarray
    faults: np.ndarray

    @classmethod
    def of(cls, lines: list[int], cells: list[str], faults: list[str], width: int) -> "Batch":
        """Return the rows of `cells`, which is flat to spare the garbage collector many lists."""
        grid = np.fromiter(cells, object, len(cells)).reshape(len(lines), width)
        return cls(np.array(lines, int), grid, np.array(faults, object))


def batches(records: Iterable[Record], size: int, width: int) -> Iterator[Batch]:
    """Yield `size` rows at a time, or fewer when a pipe pauses."""
    lines, cells, faults = list[int](), list[str](), list[str]()
    for record in records:
        if record is not None:
            line, own, fault = record
            lines.append(line)
            cells += (own + [""] * width)[:width] if fault else own
            faults.append(fault)
        if lines and (record is None or len(lines) == size):
            yield Batch.of(lines, cells, faults, width)
            lines, cells, faults = [], [], []
    if lines:
        yield Batch.of(lines, cells, faults, width)


def map_cells(convert: Callable[[str], Any], cells: np.ndarray) -> np.ndarray:
    """Convert a column, each different cell once."""
    codes, distinct = pd.factorize(cells)
    return np.fromiter(map(convert, distinct), object, len(distinct))[codes]


def as_labels(cells: np.ndarray) -> np.ndarray:
    """Labels as written, with None where there is none."""
    return map_cells(lambda cell: None if (text := clean(cell)) in TEXT_GAPS else text, cells)


def as_categories(cells: np.ndarray) -> pd.Categorical:
    """A text feature. Its type tells an estimator that even `80` is a name."""
    return pd.Categorical(map_cells(_category, cells))


def concat_features(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join the features of chunks. Unlike `pd.concat`, it keeps categorical columns so.

    Args:
        frames: Each chunk's features.
    """
    categorical = dict.fromkeys(frames[0].select_dtypes("category"), "category")
    return pd.concat(frames, ignore_index=True).astype(categorical)


def _category(cell: str) -> str | None:
    text = clean(cell)
    if text.lower() in ("true", "false"):  # Spreadsheets save these in capitals.
        return text.lower()
    whole, _, zeros = text.replace(",", ".").partition(".")
    if whole.isdecimal() and zeros == "0":  # pandas saves the code 6 as 6.0 beside a gap.
        return whole
    return None if text in TEXT_GAPS else text


def as_numbers(
    cells: np.ndarray, decimal: str | None, fail: Callable[[int, ValueError], None]
) -> np.ndarray:
    """A numeric feature, with NaN for gaps and infinities. `fail` is told of bad cells' rows."""
    if decimal == "." and _PLAIN.fullmatch("".join(cells)):
        with suppress(ValueError):  # A shortcut: on these characters, NumPy reads as we do.
            return _finite(cells.astype(float))
    codes, distinct = pd.factorize(cells)
    numbers, errors = np.full(len(distinct), np.nan), {}
    for code, cell in enumerate(distinct):
        try:
            numbers[code] = parse_number(clean(cell), decimal)
        except ValueError as error:
            errors[code] = error
    for row in np.flatnonzero(np.isin(codes, list(errors))).tolist():
        fail(row, errors[codes[row]])
    return _finite(numbers[codes])


def _finite(numbers: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(numbers), np.nan, numbers)

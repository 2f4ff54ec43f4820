"""A run of rows as a `Table`, and the conversion of its columns from text."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp.data.reading.cells import TEXT_GAPS, clean, parse_number, restore_cell
from deap_cmgp.data.reading.records import Record
from deap_cmgp.data.reading.schema import ColumnName, Schema

__all__ = [
    "Table",
    "as_categories",
    "as_labels",
    "as_numbers",
    "batches",
    "concat_features",
    "map_cells",
]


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
    columns: list[str] = field(repr=False)
    """The names of all the file's columns."""
    schema: Schema = field(repr=False)
    notes: list[str] = field(repr=False)
    _text: np.ndarray = field(repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every column of the file as text, those left out too."""
        text = map_cells(restore_cell, self._text.ravel()).reshape(self._text.shape)
        return pd.DataFrame(text, columns=self.columns, dtype=object)


def batches(records: Iterator[Record], size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Line numbers and a grid of cells: `size` rows at a time, or fewer when a pipe pauses."""
    lines: list[int] = []
    cells: list[str] = []  # Flat, which spares the garbage collector a list for each row.
    for record in records:
        if record is not None:
            lines.append(record[0])
            cells += record[1]
        if lines and (record is None or len(lines) == size):
            yield _as_arrays(lines, cells)
            lines, cells = [], []
    if lines:
        yield _as_arrays(lines, cells)


def _as_arrays(lines: list[int], cells: list[str]) -> tuple[np.ndarray, np.ndarray]:
    return np.array(lines), np.fromiter(cells, object, len(cells)).reshape(len(lines), -1)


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
    """Join the features of chunks. Unlike `pd.concat`, it keeps categorical columns so."""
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
    cells: np.ndarray, decimal: str | None, name: str, lines: np.ndarray, advice: str
) -> np.ndarray:
    """A numeric feature, with NaN for gaps and infinities. `advice` ends an error."""

    def parse(cell: str) -> float:
        try:
            return parse_number(clean(cell), decimal)
        except ValueError as error:
            line = lines[np.argmax(cells == cell)]
            raise ValueError(f"line {line}, column {name!r}: {error}{advice}") from None

    numbers = None
    if decimal == ".":
        with suppress(ValueError):  # Most columns hold only numbers as Python spells them.
            numbers = cells.astype(float)
    if numbers is None:
        numbers = map_cells(parse, cells).astype(float)
    numbers[np.isinf(numbers)] = np.nan
    return numbers

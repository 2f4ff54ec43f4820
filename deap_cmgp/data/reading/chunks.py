"""A run of rows that has been read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from deap_cmgp.data.cells import as_text
from deap_cmgp.data.reading.naming import ColumnName, Schema
from deap_cmgp.data.reading.writing import restore_cell
from deap_cmgp.data.typed import map_cells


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
    _cells: pd.DataFrame = field(repr=False)
    _is_text: bool = field(repr=False)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def is_sound(self) -> np.ndarray:
        """Whether each row has no fault."""
        return self.faults == ""

    @property
    def bad_rows(self) -> int:
        """How many rows have a fault."""
        return int(np.sum(~self.is_sound))

    def as_bytes(self) -> bytes:
        """Return all the cells joined, for a digest that is the same in every format."""
        columns = [c if self._is_text else map_cells(as_text, c) for _, c in self._cells.items()]
        return "\x1f".join(np.column_stack(columns).ravel()).encode(errors="surrogatepass")

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every column, those left out too: as text from a text file, or else in its own type."""
        if not self._is_text:
            return self._cells.set_axis(self.columns, axis=1)
        text = map_cells(restore_cell, self._cells.to_numpy().ravel()).reshape(self._cells.shape)
        return pd.DataFrame(text, columns=self.columns, dtype=object)


def concat_features(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join the features of chunks. Unlike `pd.concat`, it keeps categorical columns so.

    Args:
        frames: Each chunk's features.
    """
    categorical = dict.fromkeys(frames[0].select_dtypes("category"), "category")
    return pd.concat(frames, ignore_index=True).astype(categorical)

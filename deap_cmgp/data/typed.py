"""Whole columns, of text or of any other type, read as `cells` reads each cell."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from deap_cmgp.data.cells import CURRENCY, clean, is_gap, number, plain, proven_mark, readings

Column: TypeAlias = pd.Series | np.ndarray

NUMBER_TYPES = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
TIME_TYPES = {"date", "datetime", "datetime64", "period", "time"}
_PLAIN = re.compile(r"[0-9.eE+ -]*")


def distinct(column: Column) -> tuple[np.ndarray, list[Any]]:
    """Return each row's place among a column's cells, in which equal ones mostly come once."""
    if column.dtype == object and infer_dtype(column) != "string":  # True, 1 and 1.0 are equal.
        return np.arange(len(column)), column.tolist()
    is_python = getattr(column.dtype, "storage", "") == "python"
    codes, cells = pd.factorize(np.asarray(column) if is_python else column)  # Twice as fast.
    return codes, [*cells.tolist(), None]


def map_cells(convert: Callable[[Any], Any], column: Column, dtype: Any = object) -> np.ndarray:
    """Convert a column, each different cell once."""
    codes, cells = distinct(column)
    return np.fromiter(map(convert, cells), dtype, len(cells))[codes]


def as_categories(convert: Callable[[Any], str], column: Column) -> pd.Categorical:
    """Convert a column to categories, in which "" is a gap. Then even `80` is a name."""
    codes, cells = distinct(column)
    return pd.Categorical([convert(cell) or None for cell in cells] or np.empty(0, object))[codes]


def as_numbers(column: Column, decimal: str | None) -> tuple[np.ndarray, dict[int, str]]:
    """Return a column of numbers, with NaN for gaps, and what is wrong with any other row."""
    if column.dtype.kind == "m":
        column = in_seconds(pd.Series(column))
    if column.dtype.kind in "biuf":
        return pd.Series(column, copy=False).to_numpy(float, na_value=np.nan), {}
    with suppress(TypeError, ValueError):  # A shortcut: NumPy reads these as `number` does.
        array = np.asarray(column, object)
        is_typed = infer_dtype(array) in NUMBER_TYPES
        if is_typed or (decimal in (".", None) and _PLAIN.fullmatch("".join(array))):
            return array.astype(float), {}
    codes, cells = distinct(column)
    numbers, errors, currency = np.full(len(cells), np.nan), {}, None
    for code, cell in enumerate(cells):
        try:
            sign = CURRENCY.search(cell) if isinstance(cell, str) else None
            if sign and (currency := currency or sign[0]) != sign[0]:
                raise ValueError(f"{cell[:40]!r} is among amounts in {currency}; convert it")
            numbers[code] = number(cell, decimal)
        except ValueError as error:
            errors[code] = str(error)
    rows = np.flatnonzero(np.isin(codes, list(errors))).tolist()
    return numbers[codes], {row: errors[codes[row]] for row in rows}


def values_of(column: Column) -> list[str]:
    """Return the clean text of the cells that are not gaps."""
    texts = map_cells(lambda cell: "" if is_gap(text := clean(cell)) else text, column)
    return list(filter(None, texts))


def commonest_first(column: Column) -> list[str]:
    """Return a column's different cells, as plain text."""
    return [text for text, _ in Counter(map_cells(plain, column).tolist()).most_common()]


def decimal_marks(columns: Iterable[Column]) -> tuple[str | None, bool]:
    """Return the decimal mark that numeric columns prove, like `0,5`, and if they have commas."""
    written = (c for c in columns if c.dtype.kind == "O" and infer_dtype(c) not in NUMBER_TYPES)
    cells = {cell for column in written for cell in distinct(column)[1] if isinstance(cell, str)}
    return proven_mark(cells), any("," in cell and readings(clean(cell)) for cell in cells)


def holds_text(column: pd.Series, name: str) -> bool:
    """Say whether a column that an estimator is given has categories, and not quantities."""
    if isinstance(column.dtype, pd.CategoricalDtype) or str(column.dtype).startswith("dictionary"):
        return True
    if (kind := infer_dtype(column := in_seconds(column))) in NUMBER_TYPES:
        return False
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {name!r} must hold real numbers")
    if kind in TIME_TYPES:
        raise ValueError(f"column {name!r} holds {kind} values: drop it, or make it a number")
    # Mostly numbers: a stray word among them is an error to report, not a reason to call it text.
    counts = Counter(values_of(column))
    numbers = sum(count for text, count in counts.items() if readings(text))
    return numbers < 0.9 * counts.total() or has_codes(column)


def has_codes(column: pd.Series) -> bool:
    """Say whether a typed column has text of one width, some with leading zeros, as in `02`."""
    if infer_dtype(column) != "string" or not column.str.fullmatch(r"0\d+").any():
        return False
    return len(set(map(len, values_of(column)))) == 1


def in_seconds(column: pd.Series) -> pd.Series:
    """Return a column of durations as numbers, and any other as it is."""
    is_duration = column.dtype.kind in "mO" and infer_dtype(column).startswith("timedelta")
    return pd.to_timedelta(column).dt.total_seconds() if is_duration else column

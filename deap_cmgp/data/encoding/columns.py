"""Tables with text and gaps, as plain matrices."""

import warnings
from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from itertools import compress, count, filterfalse
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from deap_cmgp.data.limits import require_room
from deap_cmgp.rare_values import ENOUGH_ROWS, UNNAMED, Tally

__all__ = ["Columns"]

FEW_ROWS = 100  # Up to this, lists are quicker than pandas.
MANY_ROWS = 10_000  # Past this, a second copy of the numbers costs more than pandas does.
MAX_NAMES = 20_000  # So many names of categories are kept, even if no row that is held has them.
_PLAIN_TYPES = {float, int, bool, np.float64, np.float32, np.int64, np.int32, type(None)}
_NUMBER_KINDS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_TIME_KINDS = {"date", "datetime", "datetime64", "period", "time", "timedelta", "timedelta64"}


@lru_cache(maxsize=1024)
def fingerprint(text: str) -> float:
    """Return a 48-bit number for a category, the same in every process and whatever came before."""
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=6).digest()
    return float(int.from_bytes(digest, "little"))


@dataclass
class Columns:
    """The columns that a model takes, and the way from a table of them to a float matrix.

    Numbers stay as they are, text becomes its fingerprint, and a gap becomes NaN.

    Attributes:
        names: The columns' names, which are `x0`, `x1` and so on for an array.
        is_text: For each column, whether it holds categories; None until it has held anything.
        named: Whether a DataFrame's columns are found by name, in any order, or by position.
        texts: The category that each fingerprint stands for.
        tallies: For each column of text, by its number, which values of labelled rows are rare.
    """

    names: list[str]
    is_text: list[bool | None]
    named: bool
    texts: dict[float, str] = field(default_factory=dict)
    tallies: dict[int, Tally] = field(default_factory=dict)

    def __deepcopy__(self, memo: dict) -> "Columns":
        # There may be many thousands of texts, and none needs a copy of its own.
        texts, tallies = dict(self.texts), deepcopy(self.tallies)
        return Columns(list(self.names), list(self.is_text), self.named, texts, tallies)

    @classmethod
    def of(cls, X: Any) -> "Columns":
        """Return the columns of a frame (pandas, Polars or Arrow), an array or a list of rows.

        Args:
            X: The rows.
        """
        table = as_table(X)
        require_room(table.shape[1])
        named = isinstance(table, pd.DataFrame) and all(isinstance(c, str) for c in table.columns)
        names = list(table.columns) if named else [f"x{i}" for i in range(table.shape[1])]
        if repeated := sorted(set(pd.Index(names)[pd.Index(names).duplicated()])):
            raise ValueError(f"X has more than one column called {_some(repeated)}")
        return cls(names, [None] * len(names), named)

    def read(self, X: Any, *, remember: bool = True) -> np.ndarray:
        """Return `X` as a float matrix. With `remember`, note its categories and column types.

        Args:
            X: The rows.
            remember: Whether the columns may learn from these rows.
        """
        table = self._aligned(as_table(X))
        is_text, texts = list(self.is_text), dict[float, str]()
        if isinstance(table, np.ndarray) and table.dtype.kind in "biuf" and not any(is_text):
            matrix = table.astype(np.float64)
        elif (few := self._read_if_few(table, remember)) is not None:
            return few
        else:
            matrix = np.empty(table.shape, order="F")
            for i in _read_plain_numbers(table, is_text, matrix):
                column = table[:, i] if isinstance(table, np.ndarray) else table.iloc[:, i]
                if is_text[i] is None and pd.notna(column).any():
                    is_text[i] = _holds_text(pd.Series(column), self.names[i])
                if is_text[i]:
                    matrix[:, i] = _fingerprints(column, texts)
                else:
                    matrix[:, i] = _numbers(pd.Series(column, copy=False), self.names[i])
        if remember:
            for i in (i for i, kind in enumerate(is_text) if kind is None):
                is_text[i] = None if np.isnan(matrix[:, i]).all() else False
            self.is_text[:] = is_text
            self.texts.update(texts)
        return matrix

    def read_lists(self, rows: list[list[Any]], *, remember: bool = True) -> np.ndarray | None:
        """Do what `read` does for a few plain rows, many times sooner. Return None for any others.

        Args:
            rows: Each row's cells, in order. They are changed in place.
            remember: Whether the columns may learn from these rows.
        """
        if None in self.is_text:
            return None
        texts: dict[float, str] = {}
        text_columns = list(compress(count(), self.is_text)) if any(self.is_text) else ()
        for row in rows:
            for i in text_columns:
                if isinstance(cell := row[i], str) or type(cell) in _PLAIN_TYPES:
                    row[i] = np.nan if cell is None or cell != cell else _key(cell, texts)
            if not _PLAIN_TYPES.issuperset(map(type, row)):
                return None
        if remember:
            self.texts.update(texts)
        return np.array(rows, float)

    def _read_if_few(self, table: Any, remember: bool) -> np.ndarray | None:
        if not 0 < len(table) <= FEW_ROWS:
            return None
        cells = table.to_numpy(object) if isinstance(table, pd.DataFrame) else table
        return self.read_lists(cells.tolist(), remember=remember)

    def frame(self, rows: np.ndarray) -> pd.DataFrame:
        """Undo `read`, for as many columns as `rows` has. An unknown category shows as a number.

        Args:
            rows: Rows as `Columns.read` returns them.
        """
        frame = pd.DataFrame(rows, columns=self.names[: rows.shape[1]])
        for name in compress(frame.columns, self.is_text):
            texts = frame[name].map(lambda key: self.texts.get(key, str(key)), na_action="ignore")
            frame[name] = texts.astype("category")
        return frame

    def add(self, name: str, *more: str) -> None:
        """Expect one more column, or several.

        Args:
            name: Its name.
            *more: The others'.
        """
        names = [*self.names, name, *more]
        require_room(len(names))
        if repeated := [name for name, n in Counter(names).items() if n > 1]:
            raise ValueError(f"there is a column {repeated[0]!r} already")
        self.names[:] = names
        self.is_text += [None] * (1 + len(more))

    def tally(self, rows: np.ndarray) -> list[int]:
        """Count the categories of labelled rows. Return the columns that only now have very many.

        Args:
            rows: Rows as `read` returns them.
        """
        grown = []
        for column in compress(range(rows.shape[1]), self.is_text):
            tally = self.tallies.setdefault(column, Tally())
            if tally.has_many != tally.count(rows, column).has_many:
                grown.append(column)
        return grown

    def is_rare(self, column: int, key: float) -> bool:
        """Say whether a category is a rare value of a column that has very many.

        Args:
            column: The column's number.
            key: The category's fingerprint.
        """
        return key != UNNAMED and column in self.tallies and self.tallies[column].is_rare(key)

    def require_common(self, categories: Iterable[tuple[int, float]]) -> None:
        """Raise ValueError, naming their columns, if any categories are too rare to be shared.

        Args:
            categories: The column's number, and the fingerprint, of each.
        """
        if names := sorted({self.names[c] for c, key in categories if self.is_rare(c, key)}):
            raise ValueError(
                f"sharing this model would give away cells of column(s) {_some(names)}: it names "
                f"values that are not known to be in {ENOUGH_ROWS} or more labelled rows. Fit a "
                "new model, which names no such values, or fit one without the column(s); the "
                "whole model can still be used and saved"
            )

    def is_crowded(self, n_rows: int) -> bool:
        """Say whether far more categories have names than some rows can hold.

        Args:
            n_rows: How many rows the model keeps.
        """
        n = len(self.texts)
        return n > MAX_NAMES and n > 2 * n_rows * self.is_text.count(True)

    def categories_in(self, rows: np.ndarray) -> list[float]:
        """Return the fingerprints that occur in some rows.

        Args:
            rows: Rows as `read` returns them.
        """
        return np.unique(rows[:, np.array(self.is_text, bool)]).tolist()

    def forget_all_but(self, categories: Iterable[float]) -> None:
        """Keep the names of only some categories.

        Args:
            categories: Their fingerprints.
        """
        wanted = set(categories)
        self.texts = {key: text for key, text in self.texts.items() if key in wanted}

    def _aligned(self, table: Any) -> Any:
        if self.named and not isinstance(table, pd.DataFrame):
            warnings.warn(
                "X does not have valid feature names, but the model was fitted with feature names; "
                "its columns are taken in the order that they had then",
                stacklevel=4,
            )
        if self.named and isinstance(table, pd.DataFrame) and table.columns.tolist() != self.names:
            missing = [name for name in self.names if name not in table.columns]
            extra = list(filterfalse(set(self.names).__contains__, table.columns))
            if missing or extra:
                faults = (("lacks", missing), ("has the unknown", extra))
                told = (f"{fault} column(s) {_some(names)}" for fault, names in faults if names)
                raise ValueError(
                    f"X {' and '.join(told)}: the model takes {len(self.names)} columns"
                )
            table = table[self.names]
        if table.shape[1] != len(self.names):
            raise ValueError(
                f"X has {table.shape[1]} columns, but the model takes {len(self.names)}"
            )
        return table


def as_table(X: Any) -> Any:
    """Return `X` as a DataFrame or a two-dimensional array."""
    if sparse.issparse(X):
        raise TypeError("sparse input is not supported: convert it with X.toarray()")
    if not isinstance(X, pd.DataFrame | np.ndarray) and nw.dependencies.is_into_dataframe(X):
        columns = nw.from_native(X, eager_only=True).iter_columns()
        X = pd.concat([pd.Series(_cells_of(c), name=c.name) for c in columns], axis=1)
    table = X if isinstance(X, pd.DataFrame) else np.asarray(X)
    if isinstance(table, np.ndarray) and table.dtype.kind in "US":
        table = np.asarray(X, object)  # Otherwise the numbers in a list of rows become text.
    if table.ndim != 2:
        raise ValueError(
            f"X must be a table of rows and columns, but its shape is {table.shape}. "
            "Reshape your data with X.reshape(-1, 1) for one column, or (1, -1) for one row."
        )
    return table


def _cells_of(column: nw.Series[Any]) -> Any:
    if column.dtype in (nw.Categorical, nw.Enum):
        return pd.Categorical(column.to_list())
    return column.to_numpy()


def _read_plain_numbers(table: Any, is_text: list[bool | None], matrix: np.ndarray) -> list[int]:
    """Copy all columns of numbers at once, if they need no checking. Return the columns left."""
    plain = [i for i, kind in enumerate(is_text) if kind is False and len(table) <= MANY_ROWS]
    if isinstance(table, pd.DataFrame):
        kinds = [each.kind if isinstance(each, np.dtype) else "O" for each in table.dtypes]
        plain = [i for i in plain if kinds[i] in "biuf"]
        matrix[:, plain] = table.iloc[:, plain].to_numpy(float)
    elif plain := [i for i in plain if _PLAIN_TYPES.issuperset(map(type, table[:, i]))]:
        matrix[:, plain] = table[:, plain]
    return sorted(set(range(len(is_text))).difference(plain))


def _holds_text(column: pd.Series, name: str) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype) or str(column.dtype).startswith("dictionary"):
        return True
    if (kind := pd.api.types.infer_dtype(column, skipna=True)) in _NUMBER_KINDS:
        return False
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {name!r} must hold real numbers")
    if kind in _TIME_KINDS:
        raise ValueError(f"column {name!r} holds {kind} values: drop it, or make it a number")
    # Mostly numbers: a stray word among them is an error to report, not a reason to call it text.
    codes, values = pd.factorize(column)
    is_number = pd.notna(pd.to_numeric(np.asarray(values, object), errors="coerce"))
    return bool(is_number[codes[codes >= 0]].mean() < 0.9)


def _numbers(column: pd.Series, name: str) -> np.ndarray:
    if column.dtype.kind not in "biuf":
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        for row in np.flatnonzero(numbers.isna() & column.notna()):
            if str(value := column.iloc[row]).strip().lower() not in ("", "nan"):
                raise ValueError(
                    f"column {name!r} holds numbers, but row {row} of X has {value!r}; correct it, "
                    "or give the column the 'category' type from the start"
                )
        column = numbers
    return column.to_numpy(np.float64, na_value=np.nan)


def _fingerprints(column: pd.Series | np.ndarray, texts: dict[float, str]) -> np.ndarray:
    is_string = isinstance(column.dtype, pd.StringDtype) and column.dtype.storage == "python"
    codes, values = pd.factorize(np.asarray(column) if is_string else column)  # Twice as fast.
    return np.array([*(_key(value, texts) for value in values), np.nan])[codes]


def _key(value: Any, texts: dict[float, str]) -> float:
    """Return a category's fingerprint, and note its text."""
    # A gap turns a column of whole numbers into floats, and 80.0 is still the category 80.
    value = float(value) if isinstance(value, np.floating) else value
    if not (text := str(int(value) if isinstance(value, float) and value.is_integer() else value)):
        return np.nan
    texts[key := fingerprint(text)] = text
    return key


def _some(names: Iterable[Any]) -> str:
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:5]) + (f" and {len(quoted) - 5} more" if len(quoted) > 5 else "")

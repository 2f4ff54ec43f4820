"""Tables with text and gaps, as plain matrices."""

import warnings
from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from hashlib import blake2b
from itertools import compress, count
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp.data import frames, typed
from deap_cmgp.data.limits import require_room
from deap_cmgp.data.reading.naming import listed
from deap_cmgp.data.spelling import Spelling
from deap_cmgp.rare_values import ENOUGH_ROWS, UNNAMED, Tally

FEW_ROWS = 100  # Up to this, lists are quicker than pandas.
MAX_NAMES = 20_000  # So many names of categories are kept, even if no row that is held has them.
_PLAIN_TYPES = {float, int, bool, np.float64, np.float32, np.int64, np.int32, type(None)}


@lru_cache(maxsize=1024)
def fingerprint(text: str) -> float:
    """Return a 48-bit number for a category, the same in every process and whatever came before."""
    digest = blake2b(text.encode(errors="surrogatepass"), digest_size=6).digest()
    return float(int.from_bytes(digest, "little"))


def by_frequency(cells: np.ndarray) -> list[float]:
    """Return the different fingerprints in a column, the commonest first."""
    keys, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    return keys[np.argsort(-counts, kind="stable")].tolist()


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
        spellings: For each column of text, by its number, how its cells are read.
        decimal: The mark that settles text such as `1,234`, if the first table showed it.
        infinity_is_gap: Whether it is, as in a model that was fitted on a file.
        unused: That file's other columns, which a frame may have too.
    """

    names: list[str]
    is_text: list[bool | None]
    named: bool
    texts: dict[float, str] = field(default_factory=dict)
    tallies: dict[int, Tally] = field(default_factory=dict)
    spellings: dict[int, Spelling] = field(default_factory=dict)
    decimal: str | None = None
    infinity_is_gap: bool = False
    unused: list[str] = field(default_factory=list)

    def __deepcopy__(self, memo: dict) -> "Columns":
        # There may be many thousands of texts, and none needs a copy of its own.
        copy = replace(self, names=list(self.names), is_text=list(self.is_text))
        copy.texts, copy.tallies = dict(self.texts), deepcopy(self.tallies)
        copy.spellings = deepcopy(self.spellings)
        return copy

    @classmethod
    def of(cls, X: Any) -> "Columns":
        """Return the columns of a frame (pandas, Polars or Arrow), an array or a list of rows.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.
        """
        table = frames.as_table(X)
        require_room(table.shape[1])
        named = isinstance(table, pd.DataFrame) and all(isinstance(c, str) for c in table.columns)
        names = list(table.columns) if named else [f"x{i}" for i in range(table.shape[1])]
        if repeated := _repeated(names):
            raise ValueError(f"X has more than one column called {listed(sorted(repeated), 5)}")
        return cls(names, [None] * len(names), named)

    def read(self, X: Any, *, remember: bool = True) -> np.ndarray:
        """Return `X` as a float matrix. With `remember`, note its categories and column types.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.
            remember: Whether the columns may learn from these rows.
        """
        is_ours = isinstance(X, pd.DataFrame) and X.columns.tolist() == self.names
        if is_ours and (few := self._read_if_few(X, remember)) is not None:
            return few  # Even a look at each column's type would take longer.
        table = self.in_order(X)
        if self.named and not isinstance(table, pd.DataFrame):
            warnings.warn(
                "X does not have valid feature names, but the model was fitted with feature names; "
                "its columns are taken in the order that they had then",
                stacklevel=3,
            )
        kinds = table.dtypes if isinstance(table, pd.DataFrame) else [table.dtype]
        is_plain = all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds)
        if is_plain and not any(self.is_text):
            matrix = np.array(table, np.float64)
        elif not is_ours and (few := self._read_if_few(table, remember)) is not None:
            return few
        else:
            frame = pd.DataFrame(table, dtype=getattr(table, "dtype", None))
            matrix = self._read_columns(frame, remember)
        if remember:
            for i in (i for i, kind in enumerate(self.is_text) if kind is None):
                self.is_text[i] = None if np.isnan(matrix[:, i]).all() else False
        return self._with_gaps(matrix)

    def read_lists(self, rows: list[list[Any]], *, remember: bool = True) -> np.ndarray | None:
        """Do what `read` does for a few plain rows, many times sooner. Return None for any others.

        Args:
            rows: Each row's cells, in order. They are changed in place.
            remember: Whether the columns may learn from these rows.
        """
        texts = list(compress(count(), self.is_text)) if any(self.is_text) else []
        if None in self.is_text or len(texts) > len(self.spellings):
            return None
        cells = [[row[i] for row in rows] for i in texts]
        for row in rows:
            for i in texts:
                row[i] = None
            if not _PLAIN_TYPES.issuperset(map(type, row)):
                return None
        for i, column in zip(texts, cells, strict=True):
            for row, cell in zip(rows, column, strict=True):
                row[i] = self._key(self.spellings[i], remember, cell)
        return self._with_gaps(np.array(rows, float))

    def _read_if_few(self, table: Any, remember: bool) -> np.ndarray | None:
        is_frame = isinstance(table, pd.DataFrame)
        if not 0 < len(table) <= FEW_ROWS or (not is_frame and table.dtype.kind == "m"):
            return None
        cells = table.to_numpy(object) if is_frame else table
        return self.read_lists(cells.tolist(), remember=remember)

    def _read_columns(self, table: pd.DataFrame, remember: bool) -> np.ndarray:
        columns, matrix = [column for _, column in table.items()], np.empty(table.shape, order="F")
        is_first, is_text = {*self.is_text} == {None}, list(self.is_text)
        for i in (i for i, kind in enumerate(is_text) if kind is None):
            is_text[i] = typed.holds_text(columns[i], self.names[i]) or None
        numeric = [i for i, kind in enumerate(is_text) if not kind]
        proven, has_commas = typed.decimal_marks(columns[i] for i in numeric)
        for i in numeric:
            matrix[:, i], errors = typed.as_numbers(columns[i], proven or self.decimal)
            for row, error in errors.items():
                raise ValueError(
                    f"column {self.names[i]!r} holds numbers, but row {row} of X does not fit: "
                    f"{error}. Or give the column the 'category' type from the start"
                )
        for i in compress(count(), is_text):
            spelling = self.spellings.get(i) or self._spelling(i, columns[i], is_first, remember)
            key_of = partial(self._key, spelling, remember)
            matrix[:, i] = typed.map_cells(key_of, columns[i], float)
        if remember:
            self.is_text[:] = is_text
            self.decimal = proven if is_first and has_commas else self.decimal
        return matrix

    def _spelling(self, i: int, column: pd.Series, is_first: bool, remember: bool) -> Spelling:
        # In a stream, only one value decides, so that it does not matter how the rows are cut.
        cells = typed.commonest_first(column) if is_first else typed.values_of(column)[:1]
        spelling = Spelling.of(self.names[i], cells)
        if remember and (cells or is_first):
            self.spellings[i] = spelling
        return spelling

    def _key(self, spelling: Spelling, remember: bool, cell: Any) -> float:
        """Return a category's fingerprint, and perhaps note its text."""
        if not (text := spelling.read(cell, learn=remember)):
            return np.nan
        if remember:
            self.texts[fingerprint(text)] = text
        return fingerprint(text)

    def _with_gaps(self, matrix: np.ndarray) -> np.ndarray:
        if self.infinity_is_gap:
            matrix[np.isinf(matrix)] = np.nan
        return matrix

    def renamed(self, X: Any) -> Any:
        """Return `X` as an array, or as a frame with the model's names and no `unused` column.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.
        """
        table = frames.as_table(X)
        is_by_name = self.named and isinstance(table, pd.DataFrame)
        return frames.renamed(table, self.names, self.unused) if is_by_name else table

    def in_order(self, X: Any) -> Any:
        """Return `X` as a frame or an array that has just the model's columns, in their order.

        Args:
            X: A frame or an array, with a row for each example. It may have text and gaps.
        """
        table = self.renamed(X)
        if self.named and isinstance(table, pd.DataFrame) and table.columns.tolist() != self.names:
            missing = [name for name in self.names if name not in table.columns]
            extra = table.columns.difference(self.names, sort=False).tolist()
            faults = (("lacks", missing), ("has the unknown", extra))
            told = " and ".join(f"{fault} column(s) {listed(n, 5)}" for fault, n in faults if n)
            if told:
                raise ValueError(f"X {told}: the model takes {len(self.names)} columns")
            table = table[self.names]
        if table.shape[1] != len(self.names):
            raise ValueError(
                f"X has {table.shape[1]} columns, but the model takes {len(self.names)}"
            )
        return table

    def naming_only(self, categories: Iterable[float]) -> "Columns":
        """Return a copy that reads some categories as this does, and holds no text of any other.

        Args:
            categories: Their fingerprints.
        """
        keys = set(categories)
        spellings = {
            i: spelling.only({text for text in spelling.texts if fingerprint(text) in keys})
            for i, spelling in self.spellings.items()
        }
        return replace(self, texts={}, tallies={}, spellings=spellings)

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
        if repeated := _repeated(names):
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
                f"sharing this model would give away cells of column(s) {listed(names, 5)}: it "
                f"names values that are not known to be in {ENOUGH_ROWS} or more labelled rows. "
                "Fit a new model, which names no such values, or fit one without the column(s); "
                "the whole model can still be used and saved"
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


def _repeated(names: list[str]) -> list[str]:
    return [name for name, n in Counter(names).items() if n > 1]

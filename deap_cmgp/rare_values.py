"""Which categories a model must not name: the rare values of a column that has very many.

Such a value, an e-mail address for example, teaches next to nothing and points to a single record.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from math import gcd
from zlib import crc32

import numpy as np

ENOUGH_ROWS = 5
"""A value is common once it has been in this many different rows."""
MANY_VALUES = 50
"""A column with no more values than this has no rare ones."""
UNNAMED = -1.0  # Takes the place of a rare value's fingerprint, which is never negative.
MAX_KEPT = 5000  # Of common values, and of others. Whatever is not kept counts as rare.


@dataclass
class Tally:
    """How often one column's categories have occurred, as far as that tells which are rare.

    Copies of a row count once, so neither whole weights nor a repeated table make a value common.

    Attributes:
        common: The values that have been in enough rows.
        others: For each other value, a checksum of each row that it has been in.

    >>> rows = np.array([[max(0, i - 5), i] for i in range(100)], float)
    >>> tally = Tally().count(rows, 0)
    >>> tally.is_rare(0), tally.is_rare(1)
    (False, True)
    """

    common: set[float] = field(default_factory=set)
    others: dict[float, tuple[int, ...]] = field(default_factory=dict)

    def __deepcopy__(self, memo: dict) -> "Tally":
        return Tally(set(self.common), dict(self.others))  # Much quicker, and streams copy often.

    @property
    def has_many(self) -> bool:
        """Whether the column has had very many values. Once true, it stays so."""
        return len(self.common) + len(self.others) > MANY_VALUES

    def is_rare(self, value: float) -> bool:
        """Say whether a model must not name the category that has this fingerprint."""
        return self.has_many and value not in self.common

    def count(self, rows: np.ndarray, column: int) -> "Tally":
        """Count one column of more rows, as `Columns.read` returns them, and return this tally."""
        for i, value in enumerate(rows[:, column].tolist()):
            if value not in self.common and value == value:
                row = rows[i]  # Its gaps are left out, since a column that is added later is one.
                seen = {*self.others.pop(value, ()), crc32(row[row == row].tobytes())}
                self.others[value] = tuple(sorted(seen))[:ENOUGH_ROWS]
                if len(seen) >= ENOUGH_ROWS:
                    self._note_common(value)
        for value in _common_in_plain_table(rows, column):
            self._note_common(value)
        for value in list(islice(self.others, max(0, len(self.others) - MAX_KEPT))):
            del self.others[value]  # Those that were last seen longest ago.
        return self

    def _note_common(self, value: float) -> None:
        if len(self.common) < MAX_KEPT:
            self.common.add(value)
            self.others.pop(value, None)


def _common_in_plain_table(rows: np.ndarray, column: int) -> list[float]:
    """Return the common values of a table whose other columns hardly tell its rows apart.

    There, rows are equal by chance, so each counts. Only repeats of the whole table do not.
    """
    if len(rows) <= MANY_VALUES:
        return []
    rests, copies = set(), Counter[bytes]()
    for row in rows:
        rests.add(row[:column].tobytes() + row[column + 1 :].tobytes())
        if len(rests) > MANY_VALUES:
            return []
        copies[row.tobytes()] += 1
    values, counts = np.unique(rows[~np.isnan(rows[:, column]), column], return_counts=True)
    is_common = counts >= ENOUGH_ROWS * gcd(*copies.values())
    return values[is_common].tolist() if len(values) > MANY_VALUES else []

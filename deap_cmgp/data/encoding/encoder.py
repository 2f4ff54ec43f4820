"""The inputs that learners see: scaled numbers, and an indicator for each category."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from deap_cmgp.compiled import bare_kernel
from deap_cmgp.data.encoding.columns import UNNAMED, Columns, by_frequency
from deap_cmgp.data.encoding.conditions import interval_text, set_text
from deap_cmgp.rare_values import Tally
from deap_cmgp.scaling import scale, squash, tail_unit

CLIP = 50.0
"""A scaled number is clipped to this many standard deviations."""
MAX_CATEGORIES = 256
"""The most categories of one column that get an input; the rest count as "other"."""
MAX_NEW_CATEGORIES = 64
"""The most that one training adds, commonest first, so that there is room for later ones."""
BLOCK = 128  # Rows encoded at a time, so that they stay in the cache.


class Kind(IntEnum):
    """What an input says of its column."""

    NUMBER = 0
    CATEGORY = 1  # It holds one particular category.
    OTHER = 2  # It holds a category that has no input of its own.
    GAP = 3  # It is empty.
    FILLED = 4  # It is not, in a column that was always empty at first.


@dataclass
class Input:
    """One input. A number becomes `(f(x) - centre) / spread`, and a gap in it becomes 0.

    `f(x)` is `asinh(x / unit)` for a column with a long tail, and `x` itself when `unit` is 0.
    """

    column: int
    kind: int
    name: str
    centre: float = 0.0  # For a category, its fingerprint.
    unit: float = 0.0
    spread: float = 1.0
    varies: bool = False

    def __deepcopy__(self, memo: dict) -> "Input":
        return Input(**vars(self))  # Much quicker, and a stream copies all of them often.


@dataclass
class Encoder:
    """Learns the inputs from labelled rows, as `Columns.read` returns them.

    Later updates only add inputs, or scale one that was constant, so programs that were evolved
    earlier keep their meaning. A rare value of a column that has very many gets no input. One that
    got it while the column had few loses it: that input is 0 from then on.

    Attributes:
        columns: The table's columns.
        inputs: What each input is.
        table: The inputs' numbers as arrays, for speed.
    """

    columns: Columns
    inputs: list[Input] = field(default_factory=list)
    table: np.ndarray = field(default_factory=lambda: np.empty((5, 0)), repr=False)

    @property
    def names(self) -> list[str]:
        """The inputs' names, such as `duration`, `service=http` or `age=?` for a gap."""
        return [input_.name for input_ in self.inputs]

    @property
    def sources(self) -> list[str]:
        """The name of the column that each input comes from."""
        return [self.columns.names[input_.column] for input_ in self.inputs]

    @property
    def categories(self) -> list[tuple[int, float]]:
        """The column and the fingerprint of each category that has an input."""
        return [(i.column, i.centre) for i in self.inputs if i.kind == Kind.CATEGORY]

    def update(self, rows: np.ndarray) -> bool:
        """Learn what is new in `rows`, and say whether anything was.

        Args:
            rows: Rows as `Columns.read` returns them.
        """
        if grown := self.columns.tally(rows):
            self._withdraw_rare(grown)
        elif self.inputs and not self._holds_news(rows):
            return False
        return self._learn(rows)

    def _withdraw_rare(self, columns: list[int]) -> None:
        for index, input_ in enumerate(self.inputs):
            is_affected = input_.column in columns and input_.kind == Kind.CATEGORY
            if is_affected and self.columns.is_rare(input_.column, input_.centre):
                name = f"{self.columns.names[input_.column]}=(withdrawn {index})"
                self.inputs[index] = Input(input_.column, input_.kind, name, UNNAMED)

    def _learn(self, rows: np.ndarray) -> bool:
        vars(self).pop("_known", None)
        n_gaps, is_first = np.isnan(rows).sum(axis=0).tolist(), not self.inputs
        for column, own in enumerate(self._by_column()):
            if not own and n_gaps[column] == len(rows):
                continue
            # Either new input is 0 for every earlier row.
            if not own and not is_first:
                self._add(column, Kind.FILLED, "!=?", varies=True)
            elif n_gaps[column] and not _marks_gaps(own):
                self._add(column, Kind.GAP, "=?", varies=True)
            learn = self._learn_text if self.columns.is_text[column] else self._learn_number
            learn(column, rows[:, column], own)
        if not self.inputs:
            raise ValueError("X holds nothing but gaps")
        fields = [(i.column, i.kind, i.centre, i.unit, i.spread) for i in self.inputs]
        before, self.table = self.table, np.array(fields).T.copy()
        return not np.array_equal(before, self.table)

    def _by_column(self) -> list[list[Input]]:
        groups: list[list[Input]] = [[] for _ in self.columns.names]
        for input_ in self.inputs:
            groups[input_.column].append(input_)
        return groups

    def _add(self, column: int, kind: Kind, suffix: str, **fields: Any) -> Input:
        self.inputs.append(Input(column, kind.value, self.columns.names[column] + suffix, **fields))
        return self.inputs[-1]

    def renew(self, rows: np.ndarray) -> None:
        """Forget all inputs, and learn them from `rows` alone, which `update` has seen.

        Args:
            rows: Rows as `Columns.read` returns them.
        """
        if not np.isnan(rows).all():
            self.inputs = []
            self._learn(rows)

    def check(self) -> None:
        """Raise unless `table` describes the inputs."""
        columns, kinds = self.table[:2]
        others = set(columns[kinds == Kind.OTHER])
        in_range = ((columns >= 0) & (columns < len(self.columns.names))).all()
        if (
            self.table.shape != (5, len(self.inputs))
            or not in_range
            or not others >= set(columns[kinds == Kind.CATEGORY])
        ):
            raise ValueError("the encoder's inputs do not fit its columns")

    def transform(self, rows: np.ndarray) -> np.ndarray:
        """Return the inputs of `rows`: finite, in single precision, of shape (rows, inputs).

        Args:
            rows: Rows as `Columns.read` returns them.
        """
        columns = np.ascontiguousarray(np.transpose(rows), np.float64)
        inputs = np.zeros((len(rows), self.table.shape[1]), np.float32)
        _encode(columns, self.table, np.zeros(len(columns), np.int64), inputs)
        return inputs

    def describe(self, index: int) -> str:
        """Return how one input is computed from its column.

        Args:
            index: Which one, from 0.
        """
        input_ = self.inputs[index]
        column = self.columns.names[input_.column]
        if input_.kind == Kind.NUMBER:
            value = f"asinh({column} / {input_.unit:.6g})" if input_.unit else column
            sign = "-" if input_.centre >= 0 else "+"
            return f"({value} {sign} {abs(input_.centre):.6g}) / {input_.spread:.6g}"
        if input_.kind == Kind.CATEGORY and input_.centre == UNNAMED:
            return "0"
        if input_.kind == Kind.CATEGORY:
            return f"1 if {column} is {input_.name[len(column) + 1 :]!r}, else 0"
        state = {Kind.OTHER: "unlisted", Kind.GAP: "a gap", Kind.FILLED: "not a gap"}
        return f"1 if {column} is {state[Kind(input_.kind)]}, else 0"

    def conditions(self, intervals: Sequence[tuple[float, float]]) -> list[str]:
        """Return intervals on the first inputs as a condition on each column, or "" for none.

        Args:
            intervals: A `(low, high)` pair for each input.
        """
        by_column = defaultdict(list)
        for input_, (least, most) in zip(self.inputs, intervals, strict=False):
            by_column[input_.column].append((input_, least, most))
        return [_condition(self.columns.names[c], own) for c, own in sorted(by_column.items())]

    def _holds_news(self, rows: np.ndarray) -> bool:
        """Say quickly whether `rows` have a column's first gap, or a value that is news to it."""
        takes_gaps, values = self._known
        if rows.shape[1] > len(takes_gaps) or (np.isnan(rows) & ~takes_gaps).any():
            return True
        return any(
            cell == cell and not self.columns.is_rare(column, cell)
            for column, cells in zip(values, rows.take(list(values), 1).T.tolist(), strict=True)
            for cell in set(cells) - values[column]
        )

    @cached_property
    def _known(self) -> tuple[np.ndarray, dict[int, set[float]]]:
        """Which columns take gaps, and the values of those that would learn from another."""
        groups, values = self._by_column(), {}
        for column, own in enumerate(groups):
            known = {i.centre for i in own if i.kind in (Kind.NUMBER, Kind.CATEGORY)}
            varying = {i.kind for i in own if i.varies}
            is_full = Kind.OTHER in varying and len(known) >= MAX_CATEGORIES
            if not is_full and Kind.NUMBER not in varying:
                values[column] = known
        return np.array([not own or _marks_gaps(own) for own in groups]), values

    def _learn_number(self, column: int, values: np.ndarray, own: list[Input]) -> None:
        number = next((input_ for input_ in own if input_.kind == Kind.NUMBER), None)
        if (number and number.varies) or not len(values := values[np.isfinite(values)]):
            return
        was_constant, first = number is not None, float(values[0])
        if number is None:
            number = self._add(column, Kind.NUMBER, "", centre=first, spread=abs(first) or 1.0)
        if (values == number.centre).all():
            return
        size = max(float(np.abs(values).max()), abs(number.centre))  # Keeps every sum finite.
        unit = tail_unit(values / size)
        squashed = squash(np.append(values, number.centre) / size, unit)
        # A column that was constant keeps that value at 0, which is how programs have known it.
        centre = float(squashed[-1] if was_constant else squashed[:-1].mean())
        spread = float(np.sqrt(np.mean((squashed[:-1] - centre) ** 2)))
        factor = 1.0 if unit else size
        number.centre, number.spread = centre * factor, spread * factor or 1.0
        number.unit, number.varies = unit * size, True

    def _learn_text(self, column: int, values: np.ndarray, own: list[Input]) -> None:
        other = next((input_ for input_ in own if input_.kind == Kind.OTHER), None)
        other = other or self._add(column, Kind.OTHER, "=(other)")
        known = {input_.centre for input_ in own if input_.kind == Kind.CATEGORY}
        tally = self.columns.tallies.get(column, Tally())
        new = [key for key in by_frequency(values) if key not in known and not tally.is_rare(key)]
        room = min(MAX_NEW_CATEGORIES, MAX_CATEGORIES - len(known))
        for key in new[:room]:
            self._add(column, Kind.CATEGORY, f"={self.columns.texts[key]}", centre=key, varies=True)
        other.varies |= len(new) > room or tally.has_many


def _marks_gaps(inputs: list[Input]) -> bool:
    return any(input_.kind in (Kind.GAP, Kind.FILLED) for input_ in inputs)


def _condition(name: str, own: list[tuple[Input, float, float]]) -> str:
    def admits(*ones: Input | None) -> bool:
        """Say whether the rule matches when these indicators are 1, and the others 0."""
        return all(low <= (i in ones) <= high for i, low, high in own if i.kind != Kind.NUMBER)

    kinds = {input_.kind: input_ for input_, _, _ in own}
    filled, has_gaps = kinds.get(Kind.FILLED), Kind.GAP in kinds or Kind.FILLED in kinds
    if Kind.NUMBER not in kinds:
        categories = [i for i, _, _ in own if i.kind == Kind.CATEGORY and i.centre != UNNAMED]
        values = {repr(i.name[len(name) + 1 :]): admits(i, filled) for i in categories}
        values |= {"a gap": admits(kinds.get(Kind.GAP))} if has_gaps else {}
        return set_text(name, values | {"any other": admits(kinds.get(Kind.OTHER), filled)})
    number, least, most = next(each for each in own if each[0].kind == Kind.NUMBER)
    if not admits(filled):
        return f"{name} is a gap"
    ends = np.array([least, most]) * number.spread + number.centre
    if number.unit:
        text = interval_text(name, *np.sinh(ends) * number.unit)
    else:
        text = interval_text(name, ends[0], ends[1], number.spread)
    if has_gaps and admits(kinds.get(Kind.GAP)) and least <= 0 <= most:
        return text and f"({text}, or a gap)"
    return text or (f"{name} is not a gap" if has_gaps else "")


@bare_kernel
def _encode(columns: np.ndarray, table: np.ndarray, others: np.ndarray, inputs: np.ndarray) -> None:
    """Fill `inputs`. `others` gets each text column's "other", which comes first."""
    for first in range(0, len(inputs), BLOCK):
        block = inputs[first : first + BLOCK]
        for i in range(table.shape[1]):
            column, kind, centre = int(table[0, i]), table[1, i], table[2, i]
            values = columns[column, first : first + BLOCK]
            if kind == Kind.NUMBER.value:
                scale(values, centre, table[3, i], table[4, i], CLIP, block[:, i])
            elif kind == Kind.CATEGORY.value:
                for row in range(len(values)):
                    if values[row] == centre:
                        block[row, i], block[row, others[column]] = 1, 0
            else:
                if kind == Kind.OTHER.value:
                    others[column] = i
                for row in range(len(values)):
                    block[row, i] = np.isnan(values[row]) == (kind == Kind.GAP.value)

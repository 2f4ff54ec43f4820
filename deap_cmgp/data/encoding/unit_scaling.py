"""Every column as one number from 0 to 1: the preprocessing of Dam, Shafi and Abbass."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse

import numpy as np

from deap_cmgp.data.encoding.columns import UNNAMED, Columns, by_frequency
from deap_cmgp.data.encoding.conditions import interval_text, set_text

VERY_LARGE = 1e5
"""A column that spans more than this, from about 0 upwards, is scaled logarithmically."""
MAX_CODES = 1000
MAX_INDICATORS = 100  # For one column, the commonest first.
_LARGEST = 1e300  # Any two such values have a finite difference.


@dataclass(frozen=True)
class Scale:
    """One column's range. Categories are numbered in order, and `other` stands for any other."""

    low: float = 0.0
    high: float = 0.0
    gap: float = np.nan
    categories: tuple[float, ...] = ()

    @property
    def named(self) -> list[float]:
        """The categories, without the places that are kept for rare values."""
        return [key for key in self.categories if key != UNNAMED]

    @property
    def other(self) -> int:
        """The number of an unknown category. Where rare values share it, it never moves."""
        return (*self.categories, UNNAMED).index(UNNAMED)

    def forward(self, values: np.ndarray) -> np.ndarray:
        """Return numbers, or categories' numbers, on the scale on which the range is 0 to 1."""
        shifted, span = values - self.low, self.high - self.low or 1.0
        if self._is_logarithmic:
            return np.log1p(shifted.clip(0)) / np.log1p(span)
        return shifted / span

    def backward(self, scaled: np.ndarray) -> np.ndarray:
        """Undo `forward`."""
        span = self.high - self.low or 1.0
        shifted = np.expm1(scaled * np.log1p(span)) if self._is_logarithmic else scaled * span
        return self.low + shifted

    def ends(self, low: float, high: float) -> tuple[float, float]:
        """Return a scaled interval in the column's units. An end that excludes nothing is open."""
        least, most = self.backward(np.array([low, high], float)).tolist()
        varies = self.low < self.high
        return least if low > 0 and varies else -np.inf, most if high < 1 and varies else np.inf

    def converted(self, bounds: np.ndarray, old: "Scale") -> np.ndarray:
        """Return lower and upper bounds that were on the scale `old`, rounded outwards."""
        outwards = np.array([[-1e-7], [1e-7]])
        return (self.forward(old.backward(bounds.astype(float))) + outwards).clip(0, 1)

    @property
    def _is_logarithmic(self) -> bool:
        return self.high - self.low > VERY_LARGE and abs(self.low) < self.high / VERY_LARGE


@dataclass
class UnitScaler:
    """Learns each column's range from labelled rows, as `Columns.read` returns them.

    Later updates widen the ranges. A gap reads as the mean of the column's first values, or as an
    unknown category, and a value outside the range as the nearer end of it. A rare value of a
    column that has very many is an unknown category, even if it had a code while there were few.

    Attributes:
        columns: The columns.
        scales: Each column's range.
        indicators: With None, a column of text is one input that numbers its categories, as the
            paper has it. With a list, that input says only whether the category is unlisted, and
            each listed column and category gets an input of 0 or 1. Intervals on those make a set.
    """

    columns: Columns
    scales: list[Scale] = field(default_factory=list)
    indicators: list[tuple[int, float]] | None = None

    @property
    def sources(self) -> list[int]:
        """The column that each input comes from."""
        return [*range(len(self.scales)), *(column for column, _ in self.indicators or ())]

    @property
    def categories(self) -> list[tuple[int, float]]:
        """The column and the fingerprint of each category that has a code."""
        return [(column, key) for column, scale in enumerate(self.scales) for key in scale.named]

    def has_indicators(self, column: int) -> bool:
        """Say whether a column's categories have an input each.

        Args:
            column: Its number.
        """
        return self.indicators is not None and bool(self.scales[column].categories)

    def update(self, rows: np.ndarray) -> bool:
        """Widen the ranges to take in `rows`, and say whether any changed.

        Args:
            rows: Rows as `Columns.read` returns them.
        """
        before = self.scales or [Scale()] * rows.shape[1]
        self.scales = list(before)
        for column in self.columns.tally(rows):
            self._withdraw_rare(column)
        for column, (scale, cells) in enumerate(zip(self.scales, rows.T, strict=True)):
            if len(values := cells[np.isfinite(cells)]):
                is_text = self.columns.is_text[column]
                self.scales[column] = (
                    self._with_codes(column, values) if is_text else _widened(scale, values)
                )
        if self.indicators is not None:
            known, scales = set(self.indicators), enumerate(self.scales)
            listed = [(c, key) for c, scale in scales for key in scale.named[:MAX_INDICATORS]]
            for column, key in filterfalse(known.__contains__, listed):
                if (column, UNNAMED) in self.indicators:  # Inputs that stay unused slow XCS down.
                    self.indicators[self.indicators.index((column, UNNAMED))] = column, key
                else:
                    self.indicators.append((column, key))
        return self.scales != before

    def _withdraw_rare(self, column: int) -> None:
        """Keep the places of a column's rare values, so that the rules on the others still hold."""

        def kept(c: int, key: float) -> float:
            return UNNAMED if c == column and self.columns.is_rare(c, key) else key

        categories = [kept(column, key) for key in self.scales[column].categories]
        self.scales[column] = _coding(categories + [UNNAMED] * (UNNAMED not in categories))
        self.indicators = self.indicators and [(c, kept(c, key)) for c, key in self.indicators]

    def _with_codes(self, column: int, values: np.ndarray) -> Scale:
        known, keys = set(old := self.scales[column].categories), by_frequency(values)
        new = [key for key in keys if key not in known and not self.columns.is_rare(column, key)]
        return _coding([*old, *new][:MAX_CODES])

    def transform(self, rows: np.ndarray) -> np.ndarray:
        """Return `rows` scaled to [0, 1], in single precision.

        Args:
            rows: Rows as `Columns.read` returns them.
        """
        scaled = np.empty((len(rows), len(self.sources)), np.float32)
        for i, (column, key) in enumerate(self.indicators or (), len(self.scales)):
            scaled[:, i] = rows[:, column] == key
        for i, (scale, values) in enumerate(zip(self.scales, rows.T, strict=True)):
            if self.has_indicators(i):
                scaled[:, i] = ~np.isin(values, scale.named[:MAX_INDICATORS])
                continue
            if scale.categories:
                keys, order = np.array(scale.categories), np.argsort(scale.categories)
                codes = order[np.searchsorted(keys, values, sorter=order).clip(max=len(keys) - 1)]
                values = np.where(keys[codes] == values, codes, scale.other)
            filled = np.nan_to_num(values, nan=0.0 if np.isnan(scale.gap) else scale.gap)
            scaled[:, i] = scale.forward(filled.clip(scale.low, scale.high))
        return scaled

    def conditions(self, intervals: Sequence[tuple[float, float]]) -> list[str]:
        """Return each column's scaled interval in its own terms, or "" if it excludes nothing.

        Args:
            intervals: A `(low, high)` pair for each input.
        """
        return [
            self._set(column, intervals)
            if self.has_indicators(column)
            else self._condition(column, *intervals[column])
            for column in range(len(self.scales))
        ]

    def _set(self, column: int, intervals: Sequence[tuple[float, float]]) -> str:
        inputs = enumerate(self.indicators or (), len(self.scales))
        keys = {i: key for i, (c, key) in inputs if c == column}
        names = {i: repr(self.columns.texts[key]) for i, key in keys.items() if key != UNNAMED}
        names[column] = "any other"
        required = {i for i in (*keys, column) if intervals[i][0] > 0}
        admitted = {name: intervals[i][1] >= 1 and required <= {i} for i, name in names.items()}
        return set_text(self.columns.names[column], admitted)

    def _condition(self, column: int, low: float, high: float) -> str:
        scale, name = self.scales[column], self.columns.names[column]
        if (low <= 0 and high >= 1) or scale.low == scale.high:
            return ""
        if scale.categories:
            codes = [code for code, key in enumerate(scale.categories) if key != UNNAMED]
            names = [repr(self.columns.texts[key]) for key in scale.named] + ["any other"]
            places = scale.forward(np.array([*codes, scale.other])).astype(np.float32)
            return set_text(name, dict(zip(names, (low <= places) & (places <= high), strict=True)))
        return interval_text(name, *scale.ends(low, high), scale.high - scale.low)


def _coding(categories: list[float]) -> Scale:
    return Scale(0.0, float(len(categories)), 0.0, tuple(categories))


def _widened(scale: Scale, values: np.ndarray) -> Scale:
    values = values.clip(-_LARGEST, _LARGEST)
    low, high = float(values.min()), float(values.max())
    if np.isnan(scale.gap):
        return Scale(low, high, float(np.sum(values / len(values))))
    return replace(scale, low=min(scale.low, low), high=max(scale.high, high))

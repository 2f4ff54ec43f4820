"""Synthetic tables in which a formula of 2 or 3 columns among 25 makes the labels."""

from collections.abc import Iterator

import numpy as np

ROWS, COLUMNS = 3000, 25


def planted(seed: int) -> Iterator[tuple[str, np.ndarray, np.ndarray, set[int]]]:
    """Yield each formula's name, a table, its labels, and the columns that make them."""
    rng = np.random.default_rng(seed)
    uniform, normal = rng.uniform(1, 10, (ROWS, COLUMNS)), rng.normal(size=(ROWS, COLUMNS))
    skewed = np.exp(normal) * 10 ** rng.uniform(-1, 3, COLUMNS)
    chosen = rng.permutation(COLUMNS)[:3].tolist()

    def high(values: np.ndarray) -> np.ndarray:
        return values > np.median(values)

    formulas = {
        "a / b, skewed": (skewed, lambda a, b: high(a / b)),
        "a / b in a band": (uniform, lambda a, b: abs(a / b - 1.05) < 0.35),
        "a * b": (uniform, lambda a, b: high(a * b)),
        "a * b, signed": (normal, lambda a, b: a * b > 0.3),
        "a xor b": (normal, lambda a, b: (a > 0) ^ (b > 0)),
        "a xor b, off centre": (uniform, lambda a, b: (a > 5) ^ (b > 6)),
        "a in a band, and b": (normal, lambda a, b: (abs(a - 0.3) < 0.7) & (b > -0.3)),
        "a * b / c": (uniform, lambda a, b, c: high(a * b / c)),
        "a / b, and c": (skewed, lambda a, b, c: high(a / b) & high(c)),
        "a * b + c": (normal, lambda a, b, c: a * b + c > 0),
        "a * b * c, signed": (normal, lambda a, b, c: a * b * c > 0),
        "a xor b xor c": (uniform, lambda a, b, c: high(a) ^ high(b) ^ high(c)),
    }
    for name, (X, formula) in formulas.items():
        columns = chosen[: formula.__code__.co_argcount]
        yield name, X, formula(*X.T[columns]), set(columns)

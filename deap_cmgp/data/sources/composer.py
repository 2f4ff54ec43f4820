"""Building a stream of blocks from a labelled table, by a recipe."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

Recipe = Mapping[str, Mapping[Any, Mapping[Any, int]]]
"""For each block in order, each class's label, and how many rows of each kind get that label."""


def compose(X: pd.DataFrame, kinds: ArrayLike, recipe: Recipe, seed: int = 0) -> pd.DataFrame:
    """Return a stream with `label` and `block` columns. No row of `X` is used twice.

    `kinds` says what each row of `X` is, such as its attack or its service. Each block is shuffled,
    and `replay` takes the first as the labelled sample.

    Args:
        X: The rows.
        kinds: Each row's kind.
        recipe: For each block and label, the rows to draw of each kind.
        seed: One seed gives one result.

    >>> X, kinds = pd.DataFrame({"size": [1, 2, 3, 50, 900]}), ["web"] * 3 + ["scan", "leak"]
    >>> recipe = {
    ...     "train": {"normal": {"web": 2}, "attack": {"scan": 1}},
    ...     "later": {"normal": {"web": 1}, "attack": {"leak": 1}},
    ... }
    >>> compose(X, kinds, recipe).query("size == 900").to_numpy().tolist()
    [[900, 'attack', 'later']]
    """
    kinds, rng = np.asarray(kinds, object), np.random.RandomState(seed)
    if kinds.shape != (len(X),):
        raise ValueError(f"need a kind for each of the {len(X)} rows, got shape {kinds.shape}")
    if taken := {"label", "block"} & set(X.columns):
        raise ValueError(f"X has a column {taken.pop()!r}: drop it, or rename it")
    unused = {}
    for kind, wanted in rows_needed(recipe).items():
        unused[kind] = rng.permutation(np.flatnonzero(kinds == kind))
        if len(unused[kind]) < wanted:
            raise ValueError(
                f"the recipe needs {wanted:,} rows of {kind!r}, and there are {len(unused[kind]):,}"
            )
    blocks = []
    for block, classes in recipe.items():
        parts = []
        for label, counts in classes.items():
            for kind, count in counts.items():
                drawn, unused[kind] = np.split(unused[kind], [count])
                parts.append(X.iloc[drawn].assign(label=label, block=block))
        blocks.append(pd.concat(parts).sample(frac=1, random_state=rng))
    return pd.concat(blocks, ignore_index=True)


def rows_needed(recipe: Recipe) -> Counter[Any]:
    """Return how many rows of each kind a recipe takes."""
    if not recipe:
        raise ValueError("the recipe has no blocks")
    needed = Counter[Any]()
    for block, classes in recipe.items():
        if not classes or not all(isinstance(c, Mapping) and c for c in classes.values()):
            raise ValueError(f"block {block!r} must have the form {{label: {{kind: rows}}}}")
        for counts in classes.values():
            if not all(isinstance(n, int | np.integer) and n > 0 for n in counts.values()):
                raise ValueError(f"block {block!r} needs whole numbers of rows, got {counts}")
            needed.update(counts)
    return needed

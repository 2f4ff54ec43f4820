"""Synthetic streams whose change points are known, for measuring a detector."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

CLUSTERS = 4
SEPARATION = 6.0  # The least distance between two clusters' centres, in standard deviations.

Sample = tuple[pd.DataFrame, np.ndarray]
Rng = np.random.RandomState


class DriftingStream(NamedTuple):
    """A table with `label` and `block` columns, and the rows of the stream at which it changes.

    Block `train` comes first, and rows count from 0 after it. Each change starts a block.
    """

    table: pd.DataFrame
    changes: list[int]


def drifting_stream(
    kind: str = "abrupt",
    seed: int = 0,
    *,
    n_changes: int = 2,
    block_rows: int = 2000,
    train_rows: int = 500,
    n_features: int = 5,
) -> DriftingStream:
    """Generate a stream that changes every `block_rows` rows.

    The first five kinds start from four Gaussian clusters in two classes.

    | Kind | At each change |
    |---|---|
    | `abrupt` | A cluster jumps to a new place, and to the other class. |
    | `gradual` | The same, but its rows move over one by one, through half a block. |
    | `recurring` | A cluster leaves as in `abrupt`, or comes back. |
    | `labels` | A cluster changes class where it stands. The inputs do not change. |
    | `new-class` | A cluster of a new class joins. |
    | `stagger` | The next of STAGGER's three rules over size, colour and shape takes over. |
    | `hyperplane` | The plane between the classes turns by 45°, through half a block. |

    Args:
        kind: One of `DRIFTS`.
        seed: One seed gives one result.
        n_changes: How many changes.
        block_rows: The rows of each later block.
        train_rows: The rows of the first labelled sample.
        n_features: How many columns.

    >>> table, changes = drifting_stream("labels")
    >>> len(table), changes
    (6500, [2000, 4000])
    """
    if kind not in DRIFTS:
        raise ValueError(f"kind must be one of {', '.join(DRIFTS)}, got {kind!r}")
    if min(block_rows, train_rows) < 1 or n_changes < 0 or n_features < 2:
        raise ValueError(
            "need block_rows and train_rows of 1 or more, n_changes of 0 or more, and 2 features"
        )
    rows = np.arange(-train_rows, (n_changes + 1) * block_rows)
    concept, into_block = np.divmod(rows.clip(0), block_rows)
    # The concept as a real number, which takes half a block to reach its next whole value.
    moving = (concept - 1 + np.minimum(1, 2 * into_block / block_rows)).clip(0)
    timeline = moving if kind in ("gradual", "hyperplane") else concept
    X, y = DRIFTS[kind](timeline, n_features, Rng(seed))
    blocks = np.where(rows < 0, "train", np.char.add("concept-", (concept + 1).astype(str)))
    changes = [block_rows * (i + 1) for i in range(n_changes)]
    return DriftingStream(X.assign(label=y, block=blocks), changes)


def _abrupt(timeline: np.ndarray, n_features: int, rng: Rng) -> Sample:
    concept = np.floor(timeline + rng.random_sample(len(timeline))).astype(int)
    # Each change retires the oldest cluster for a new one.
    clusters = concept + rng.randint(CLUSTERS, size=len(concept))
    return _around(clusters, n_features, rng), (clusters + clusters // CLUSTERS) % 2


def _recurring(timeline: np.ndarray, n_features: int, rng: Rng) -> Sample:
    return _abrupt(timeline % 2, n_features, rng)


def _labels(timeline: np.ndarray, n_features: int, rng: Rng) -> Sample:
    clusters = rng.randint(CLUSTERS, size=len(timeline))
    # The first and second cluster change class in turn, so both classes always have one.
    flips = np.where(clusters < 2, (timeline + 1 - clusters) // 2, 0)
    return _around(clusters, n_features, rng), (clusters + flips) % 2


def _new_class(timeline: np.ndarray, n_features: int, rng: Rng) -> Sample:
    clusters = rng.randint(CLUSTERS + timeline)
    labels = np.where(clusters < CLUSTERS, clusters % 2, clusters - CLUSTERS + 2)
    return _around(clusters, n_features, rng), labels


def _stagger(timeline: np.ndarray, n_features: int, rng: Rng) -> Sample:
    """Schlimmer and Granger's concepts. They have three features, whatever `n_features` is."""
    size = rng.choice(["small", "medium", "large"], len(timeline))
    colour = rng.choice(["red", "green", "blue"], len(timeline))
    shape = rng.choice(["circle", "square", "triangle"], len(timeline))
    rules = [
        (size == "small") & (colour == "red"),
        (colour == "green") | (shape == "circle"),
        size != "small",
    ]
    X = pd.DataFrame({"size": size, "colour": colour, "shape": shape})
    return X, np.choose(timeline % len(rules), rules).astype(int)


def _hyperplane(timeline: np.ndarray, n_features: int, rng: Rng) -> Sample:
    X = rng.random_sample((len(timeline), n_features))
    axes, _ = np.linalg.qr(rng.normal(size=(n_features, 2)))
    along, across = ((X - 0.5) @ axes).T
    angle = timeline * np.pi / 4
    return _named(X), (along * np.cos(angle) + across * np.sin(angle) > 0).astype(int)


def _around(clusters: np.ndarray, n_features: int, rng: Rng) -> pd.DataFrame:
    """Draw each row around its cluster's centre. Centres are random, and kept apart."""
    centres, reach = np.empty((0, n_features)), SEPARATION / 2
    while len(centres) <= clusters.max():
        centre = rng.uniform(-reach, reach, n_features)
        if (np.linalg.norm(centres - centre, axis=1) >= SEPARATION).all():
            centres = np.vstack([centres, centre])
        else:
            reach *= 1.01
    return _named(centres[clusters] + rng.normal(size=(len(clusters), n_features)))


def _named(X: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).add_prefix("x")


DRIFTS: dict[str, Callable[[np.ndarray, int, Rng], Sample]] = {
    "abrupt": _abrupt,
    "gradual": _abrupt,
    "recurring": _recurring,
    "labels": _labels,
    "new-class": _new_class,
    "stagger": _stagger,
    "hyperplane": _hyperplane,
}

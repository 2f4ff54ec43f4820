"""Replay a labelled table as a stream: the model sees a label only when it asks for one."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deap_cmgp.data import Table, concat_features
from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.experiments.report import Block, Report


class _Piece(NamedTuple):
    """Consecutive rows of one block."""

    block: str
    features: pd.DataFrame
    labels: np.ndarray


def replay(
    model: StreamClassifier,
    table: pd.DataFrame | Table | Iterable[Table],
    *,
    label: str = "label",
    block: str | None = None,
    train: int | None = None,
    step: int = 10_000,
    progress: Callable[[int], object] | None = None,
) -> Report:
    """Fit `model` on the start of a labelled table, stream the rest through it, and score it.

    Give either `block` or `train`. Rows with no label are not scored.

    Args:
        model: The model, which is fitted in place.
        table: A DataFrame, a `Table`, or its chunks as a `TableReader` yields them.
        label: A DataFrame's column of classes.
        block: The column that names the blocks, which the model never sees. The first block is
            the labelled sample.
        train: The number of rows at the start that are the labelled sample.
        step: The most rows that the model is given in a call. It does not change the result.
        progress: Is called with the number of rows streamed: 0 once the model is fitted, then
            after each call.
    """
    if (block is None) == (train is None):
        raise ValueError("give either block or train, to say where the labelled sample ends")
    for name, value in (("train", train), ("step", step)):
        if value is not None and value < 1:
            raise ValueError(f"{name} must be at least 1 row, not {value}")
    pieces = _pieces(_chunks(table, label, block), train or 0, step)
    sample: list[_Piece] = []
    for piece in pieces:
        if sample and piece.block != sample[0].block:
            train_rows = _fit(model, sample)
            return _stream(model, chain([piece], pieces), train_rows, progress or (lambda _: None))
        sample.append(piece)
    if rows := sum(len(piece.labels) for piece in sample):
        raise ValueError(f"nothing is left to stream: the labelled sample takes all {rows:,} rows")
    raise ValueError("the table has no rows")


def _chunks(table: Any, label: str, block: str | None) -> Iterator[tuple[Any, Any, Any]]:
    """Yield features, labels, and each row's block name if the table has blocks."""
    if isinstance(table, pd.DataFrame):
        aside = [label] if block is None else [label, block]
        if missing := [name for name in aside if name not in table.columns]:
            raise ValueError(f"the table has no column {missing[0]!r}")
        labels = table[label].to_numpy(dtype=object, na_value=None)
        names = None if block is None else table[block].to_numpy(dtype=object, na_value="")
        yield table.drop(columns=aside), labels, names
        return
    for chunk in [table] if isinstance(table, Table) else table:
        if chunk.labels is None:
            raise ValueError("a replay needs labels: read the table with its label column")
        if block is not None and block not in chunk.aside:
            raise ValueError(f"column {block!r} was not set aside: read with aside=[{block!r}]")
        yield chunk.features, chunk.labels, None if block is None else chunk.aside[block]


def _pieces(chunks: Iterable[tuple[Any, Any, Any]], train: int, step: int) -> Iterator[_Piece]:
    """Cut the chunks at each block edge and every `step` rows."""
    seen = 0
    for features, labels, names in chunks:
        rows = seen + np.arange(len(labels))
        if names is None:
            names = np.where(rows < train, "train", "stream")
        if len(unnamed := rows[names == ""]):
            raise ValueError(f"data row {unnamed[0] + 1:,} has no block name")
        edges = np.flatnonzero(names[1:] != names[:-1]) + 1
        cuts = sorted({*range(0, len(rows), step), *edges, len(rows)})
        for start, stop in pairwise(cuts):
            yield _Piece(str(names[start]), features.iloc[start:stop], labels[start:stop])
        seen += len(rows)


def _fit(model: StreamClassifier, sample: list[_Piece]) -> int:
    """Fit on the sample's labelled rows, and return how many there were."""
    features = concat_features([piece.features for piece in sample])
    labels = np.concatenate([piece.labels for piece in sample])
    labelled = pd.notna(labels)
    if not labelled.any():
        raise ValueError(f"the labelled sample (block {sample[0].block!r}) has no labels")
    model.fit(features[labelled], labels[labelled])
    return int(labelled.sum())


def _stream(
    model: StreamClassifier, pieces: Iterator[_Piece], train_rows: int, progress: Callable[..., Any]
) -> Report:
    labels: list[Any] = []
    classes: dict[Any, Any] = {}  # Rows of a class share one string, so a row costs a pointer.
    layout, results = [], []

    def oracle(rows: np.ndarray) -> np.ndarray:
        return np.array([labels[row] for row in rows.tolist()], dtype=object)

    progress(0)
    for name, block in groupby(pieces, key=lambda piece: piece.block):
        layout.append(Block(name, start=len(labels)))
        for piece in block:
            labels += map(classes.setdefault, piece.labels, piece.labels)
            results.append(model.run(piece.features, oracle))
            progress(len(labels))
    if all(map(pd.isna, classes)):
        raise ValueError("no row after the labelled sample has a label, so nothing can be scored")

    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(result, field) for result in results])

    return Report(
        labels=np.array(labels, dtype=object),
        predictions=joined("predictions"),
        confidence=joined("confidence"),
        novelty=joined("novelty"),
        requested=np.unique(joined("requested")).astype(int),
        alarms=[alarm for result in results for alarm in result.alarms],
        retrains=joined("retrains").astype(int),
        layout=layout,
        train_rows=train_rows,
    )

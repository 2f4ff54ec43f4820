"""Predictions and their reasons, beside the user's own cells."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp.data import Table, TableReader
from deap_cmgp.data.cells import as_text, name_key
from deap_cmgp.data.reading.naming import Schema
from deap_cmgp.data.typed import map_cells
from deap_cmgp.estimators import StreamResult
from deap_cmgp.labelling.answers import row_column, row_number
from deap_cmgp.labelling.reading import cells_to_copy, refuse_faults

FIRST_ROWS = 10  # Explained if none are chosen.


def predict_chunk(
    model: Any, chunk: Table, reader: TableReader, shown: Sequence[Any]
) -> pd.DataFrame:
    """Return each row's prediction, and the probabilities of the classes `shown`, and its cells."""
    X = chunk.features[chunk.is_sound]
    if hasattr(model, "assess"):
        result = model.assess(X) if len(X) else no_result(model)
        added, votes = stream_columns(result), result.probabilities
    else:
        votes = model.predict_proba(X) if len(X) else no_result(model).probabilities
        best = votes.argmax(axis=1)
        added = {"prediction": model.classes_[best], "confidence": np.full(len(X), None)}
        if len(X) and len(model.shares_.counts):  # An old predictor's file does not have them.
            added["confidence"] = model.chances(X)[np.arange(len(X)), best]
    added |= vote_columns(model, X, added["prediction"], votes, shown)
    return beside_cells(for_every_row(added, chunk), cells_to_copy(chunk, reader), reader.schema)


def no_result(model: Any) -> StreamResult:
    """Return the result for no rows, which a model itself refuses."""
    numbers, rows = np.empty(0), np.empty(0, np.int64)
    votes = np.empty((0, len(model.classes_)))
    return StreamResult(model.classes_[:0], numbers, numbers, rows, [], rows, votes)


def stream_columns(result: StreamResult) -> dict[str, np.ndarray]:
    """Return what a stream says of each row."""
    return {
        "prediction": result.predictions,
        "confidence": result.confidence,
        "novelty": result.novelty,
        "unfamiliar": result.unfamiliar,
    }


def vote_columns(
    model: Any, X: pd.DataFrame, predicted: np.ndarray, votes: np.ndarray, shown: Sequence[Any]
) -> dict[str, np.ndarray]:
    """Return the probabilities of the classes `shown`, and each row's deciding rule."""
    by_class = dict(zip(model.classes_.tolist(), votes.T, strict=True))
    rules = model.deciding_rules(X, predicted) if len(X) else np.empty(0, object)
    return {f"p({label})": by_class[label] for label in shown} | {"rule": rules}


def for_every_row(added: dict[str, np.ndarray], chunk: Table) -> dict[str, np.ndarray]:
    """Round the `added` columns, and give each unreadable row gaps in them and its `fault`."""
    is_sound, columns = chunk.is_sound, {}
    for name, values in added.items():
        values = values.round(4) if values.dtype.kind == "f" and name != "prediction" else values
        if not is_sound.all():
            values, known = np.full(len(chunk), None, object), values.tolist()
            values[is_sound] = known
        columns[name] = values
    return columns | {"fault": chunk.faults}


def beside_cells(added: dict[str, np.ndarray], cells: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Return the `added` columns, then a label column, then the user's cells."""
    label, known = schema["label"], schema["columns"]
    taken = set(map(name_key, [*known, *cells]))
    front = {_own_name(name, taken): values for name, values in added.items()}
    front[label] = np.full(len(cells), "", object)
    for name in cells:
        if name == label or (name_key(name) == name_key(label) and name not in known):
            front[label], cells = map_cells(as_text, cells[name]), cells.drop(columns=name)
            break
    return pd.concat([pd.DataFrame(front), cells.reset_index(drop=True)], axis=1)


def _own_name(name: str, taken: Collection[str]) -> str:
    """Return what to call one of our columns, so that it is not taken for one of the user's.

    >>> _own_name("row", {"size"}), _own_name("row", {"row"})
    ('row', 'cmgp row')
    """
    return _own_name(f"cmgp {name}", taken) if name_key(name) in taken else name


def explain_rows(
    model: Any, reader: TableReader, rows: list[int], lines: list[int]
) -> pd.DataFrame:
    """Return `model.explain` for the chosen rows, with the `row` and `line` of each in front."""
    column, parts, count = row_column(reader), [], 0
    missing_rows, missing_lines = set(rows), set(lines)
    for chunk in reader:
        numbers = positions = count + np.arange(len(chunk))
        if column:
            numbers = np.array(list(map(row_number, chunk.cells[column], chunk.lines)), int)
        is_chosen = np.isin(numbers, rows) | np.isin(chunk.lines, lines)
        is_chosen = is_chosen if rows or lines else positions < FIRST_ROWS
        refuse_faults(reader, chunk.faults[is_chosen])
        if is_chosen.any():
            index = pd.MultiIndex.from_arrays([numbers, chunk.lines], names=["row", "line"])
            parts.append(model.explain(chunk.features.set_axis(index)[is_chosen]).reset_index())
            missing_rows -= {*numbers.tolist()}
            missing_lines -= {*chunk.lines.tolist()}
        count += len(chunk)
        if parts and not missing_rows and not missing_lines:
            return pd.concat(parts, ignore_index=True)
    missing = [f"row {n}" for n in rows if n in missing_rows]
    missing += [f"row on line {n}" for n in lines if n in missing_lines]
    raise ValueError(f"{reader.name} has no {missing[0] if missing else 'rows'}")

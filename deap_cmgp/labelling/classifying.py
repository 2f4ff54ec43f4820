"""From a chunk of the user's rows to its predictions, requests and alarms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp.data import Table, TableReader
from deap_cmgp.data.cells import as_text, name_key
from deap_cmgp.data.reading.naming import Schema, match_schema
from deap_cmgp.data.typed import map_cells
from deap_cmgp.estimators import StreamClassifier, StreamResult
from deap_cmgp.labelling.reading import cells_to_copy
from deap_cmgp.labelling.results import LocatedAlarm

Columns = dict[str, Any]


def predict_chunk(
    model: Any, chunk: Table, reader: TableReader, shown: Sequence[Any]
) -> pd.DataFrame:
    """Return each row's prediction beside its cells, and change nothing.

    Args:
        model: Any fitted classifier of ours.
        chunk: The rows.
        reader: The reader that gave them.
        shown: The classes whose probabilities get a column.
    """
    X = chunk.features[chunk.is_sound]
    if hasattr(model, "assess"):
        result = model.assess(X) if len(X) else _nothing(model)
        ours, votes = _verdicts(result), result.probabilities
    else:
        votes = model.predict_proba(X) if len(X) else np.empty((0, len(model.classes_)))
        best = votes.argmax(axis=1)
        ours = {"prediction": model.classes_[best], "confidence": np.full(len(X), None)}
        if len(X) and len(model.shares_.counts):  # An old predictor's file does not have them.
            ours["confidence"] = model.chances(X)[np.arange(len(X)), best]
    ours = _for_all_rows(ours | _reasons(model, X, ours["prediction"], votes, shown), chunk)
    return _beside_cells(ours, cells_to_copy(chunk, reader), reader.schema)


class ChunkRunner:
    """Runs chunks through a stream, and keeps the newest cells, which a later request may name.

    Those cells stay out of the model, since they include columns that it does not use.
    """

    def __init__(self) -> None:
        self._recent = pd.DataFrame()

    def run(
        self, model: StreamClassifier, chunk: Table, reader: TableReader, shown: Sequence[Any]
    ) -> tuple[pd.DataFrame, pd.DataFrame, list[LocatedAlarm]]:
        """Return the chunk's predictions, the rows to label by their worth, and the alarms."""
        state, schema, is_sound = model.state_, reader.schema, chunk.is_sound
        X, first, reach = chunk.features[is_sound], state.seen, state.history.capacity
        # Taken now, because a long chunk pushes earlier rows and their names out of the model.
        earlier = state.history.last(reach) if first else None
        texts = model.preprocessor_.encoder.columns.texts
        result = model.run(X) if len(X) else _nothing(model)

        rows, all_cells = first + np.arange(len(X)), cells_to_copy(chunk, reader)
        ours = {"row": rows} | _verdicts(result)
        ours |= _reasons(model, X, result.predictions, result.probabilities, shown)
        predictions = _beside_cells(_for_all_rows(ours, chunk), all_cells, schema)
        cells = all_cells[is_sound].set_axis(rows)
        if set(self._recent) == set(cells) and not (self._recent.index >= first).any():
            cells = pd.concat([self._recent[cells.columns], cells])
        self._recent = cells.tail(reach)

        wanted = result.requests
        asked, labels = cells.loc[cells.index.intersection(wanted["row"])], result.predictions
        if earlier and len(unkept := np.setdiff1d(wanted["row"], cells.index)):
            lacking = earlier[np.isin(earlier.rows, unkept)]
            held = _held_cells(lacking.X, texts, reader).set_axis(lacking.rows)
            asked = pd.concat([asked, held]) if len(asked) else held
        asked = asked.reindex(wanted["row"])
        if earlier:
            labels = np.concatenate(
                [model.preprocessor_.classes.decode(earlier.predictions), labels]
            )
        ours = {
            "row": wanted["row"].to_numpy(),
            "prediction": labels[wanted["row"].to_numpy() - state.seen],
            "reason": wanted["reason"].to_numpy(),
        }
        requests = _beside_cells(ours, asked, schema).set_axis(wanted["worth"])
        requests[schema["label"]] = ""

        time = reader.time_column if result.alarms else None
        alarms = [
            LocatedAlarm(
                a.row,
                a.cause,
                a.features,
                int(chunk.lines[is_sound][a.row - first]),
                a.moves,
                a.examples,
                time and as_text(cells.loc[a.row, time]),
                a.usual_rows,
            )
            for a in result.alarms
        ]
        return predictions, requests, alarms


def alarm_table(alarms: Sequence[LocatedAlarm]) -> pd.DataFrame:
    """Return a line for each column that moved in each alarm, or one if it names none."""
    lines = [
        (
            a.row,
            a.line,
            a.time,
            a.cause,
            *move,
            " ".join(map(str, a.examples)),
            " to ".join(map(str, a.usual_rows)),
        )
        for a in alarms
        for move in a.moves or [(None, None, None)]
    ]
    names = ["row", "line", "time", "cause", "column", "before", "after", "examples", "usual rows"]
    return pd.DataFrame(lines, columns=names, dtype=object)


def _nothing(model: StreamClassifier) -> StreamResult:
    numbers, rows = np.empty(0), np.empty(0, np.int64)
    votes = np.empty((0, len(model.classes_)))
    return StreamResult(model.classes_[:0], numbers, numbers, rows, [], rows, votes)


def _held_cells(rows: np.ndarray, texts: dict[float, str], reader: TableReader) -> pd.DataFrame:
    """Return rows that the model holds as the reader's cells. Unused columns are empty."""
    cells = pd.DataFrame("" if reader.is_text else None, range(len(rows)), reader.columns, object)
    positions = match_schema(reader.schema, reader.columns, optional=False)
    for feature, values in zip(reader.schema["features"], rows.T.tolist(), strict=True):
        if feature["kind"] == "text":
            values = [texts.get(value, "") for value in values]
        elif reader.is_text:
            values = [
                as_text(v).removesuffix(".0").replace(".", reader.decimal or ".") for v in values
            ]
        cells[reader.columns[positions[feature["name"]]]] = values
    return cells


def _verdicts(result: StreamResult) -> Columns:
    return {
        "prediction": result.predictions,
        "confidence": result.confidence,
        "novelty": result.novelty,
        "unfamiliar": result.unfamiliar,
    }


def _reasons(
    model: Any, X: pd.DataFrame, predicted: np.ndarray, votes: np.ndarray, shown: Sequence[Any]
) -> Columns:
    by_class = dict(zip(model.classes_.tolist(), votes.T, strict=True))
    rules = model.deciding_rules(X, predicted) if len(X) else np.empty(0, object)
    return {f"p({label})": by_class[label] for label in shown} | {"rule": rules}


def _for_all_rows(ours: Columns, chunk: Table) -> Columns:
    """Return our columns, rounded, with a gap and the fault for each row that has one."""
    is_sound, columns = chunk.is_sound, {}
    for name, values in ours.items():
        values = values.round(4) if values.dtype.kind == "f" and name != "prediction" else values
        if not is_sound.all():
            values, known = np.full(len(chunk), None, object), values.tolist()
            values[is_sound] = known
        columns[name] = values
    return columns | {"fault": chunk.faults}


def _beside_cells(ours: Columns, cells: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Return our columns, then a label column, then the user's cells."""
    label, known = schema["label"], schema["columns"]
    labels = [
        name
        for name in cells
        if name_key(name) == name_key(label) and (name == label or name not in known)
    ]
    names = [*known, *cells.columns]
    front = {_own_name(name, names): values for name, values in ours.items()}
    front[label] = (
        map_cells(as_text, cells[labels[0]]) if labels else np.full(len(cells), "", object)
    )
    return pd.concat(
        [pd.DataFrame(front), cells.drop(columns=labels[:1]).reset_index(drop=True)], axis=1
    )


def _own_name(name: str, columns: Sequence[str]) -> str:
    """Return what to call one of our columns, so that it is not taken for one of the user's.

    >>> _own_name("row", ["size"]), _own_name("row", ["Row"])
    ('row', 'cmgp row')
    """
    taken = set(map(name_key, columns))
    while name_key(name) in taken:
        name = f"cmgp {name}"
    return name

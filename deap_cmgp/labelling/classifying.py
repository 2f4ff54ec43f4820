"""From a chunk of the user's rows to its predictions, requests and alarms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp.data import Table, TableReader
from deap_cmgp.data.reading.cells import name_key
from deap_cmgp.data.reading.schema import Schema, match_schema
from deap_cmgp.estimators import StreamClassifier, StreamResult
from deap_cmgp.labelling.reading import cells_to_copy
from deap_cmgp.labelling.results import LocatedAlarm


def predict_chunk(model: Any, chunk: Table, reader: TableReader) -> pd.DataFrame:
    """Return each row's prediction beside its cells, and change nothing."""
    if hasattr(model, "assess"):
        ours = _verdicts(model.assess(chunk.features))
    else:
        votes = model.predict_proba(chunk.features)
        ours = {
            "prediction": model.classes_[votes.argmax(axis=1)],
            "confidence": votes.max(axis=1).round(4),
        }
    return _beside_cells(ours, cells_to_copy(chunk, reader), reader.schema)


class ChunkRunner:
    """Runs chunks through a stream, and keeps the newest cells, which a later request may name.

    Those cells stay out of the model, since they include columns that it does not use.
    """

    def __init__(self) -> None:
        self._recent = pd.DataFrame()

    def run(
        self, model: StreamClassifier, chunk: Table, reader: TableReader
    ) -> tuple[pd.DataFrame, pd.DataFrame, list[LocatedAlarm]]:
        """Return the chunk's predictions, the rows to label, and the alarms."""
        state, schema = model.state_, reader.schema
        first, reach = state.seen, state.history.capacity
        # Taken now, because a long chunk pushes earlier rows and their names out of the model.
        earlier = state.history.last(reach) if first else None
        texts = model.preprocessor_.encoder.columns.texts
        result = model.run(chunk.features)

        rows = first + np.arange(len(chunk))
        cells = cells_to_copy(chunk, reader).set_axis(rows)
        predictions = _beside_cells({"row": rows} | _verdicts(result), cells, schema)
        if set(self._recent) == set(cells) and self._recent.index[-1] < first:
            cells = pd.concat([self._recent[cells.columns], cells])
        self._recent = cells.tail(reach)

        asked = cells.reindex(result.requested, fill_value="")
        if earlier and len(unkept := asked.index.difference(cells.index)):
            lacking = earlier[np.isin(earlier.rows, unkept)]
            positions = match_schema(schema, list(cells), optional=False)
            for feature, values in zip(schema["features"], lacking.X.T.tolist(), strict=True):
                asked.loc[lacking.rows, cells.columns[positions[feature["name"]]]] = [
                    texts.get(value, "") if feature["kind"] == "text" else _as_cell(value, reader)
                    for value in values
                ]
        requests = _beside_cells({"row": result.requested}, asked, schema)
        requests[schema["label"]] = ""
        alarms = [
            LocatedAlarm(a.row, a.cause, a.features, int(chunk.lines[a.row - first]), *a[3:])
            for a in result.alarms
        ]
        return predictions, requests, alarms


def _as_cell(number: float, reader: TableReader) -> str:
    """Return every digit of a number, with the decimal mark of the cells that it will be among."""
    text = "" if np.isnan(number) else repr(number).removesuffix(".0")
    return text.replace(".", reader.decimal or ".")


def _verdicts(result: StreamResult) -> dict[str, np.ndarray]:
    return {
        "prediction": result.predictions,
        "confidence": result.confidence.round(4),
        "novelty": result.novelty.round(4),
    }


def _beside_cells(ours: dict[str, Any], cells: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Return our columns, then a label column, then the user's cells."""
    label, known = schema["label"], schema["columns"]
    labels = [
        name
        for name in cells
        if name_key(name) == name_key(label) and (name == label or name not in known)
    ]
    names = [*known, *cells.columns]
    front = {_own_name(name, names): values for name, values in ours.items()}
    front[label] = cells[labels[0]].to_numpy() if labels else np.full(len(cells), "", object)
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

"""Running a table through a stream, to its predictions, requests and alarms."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp.data import Table, TableReader
from deap_cmgp.data.cells import as_text
from deap_cmgp.data.reading.naming import feature_kinds, find_features
from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.labelling import predicting
from deap_cmgp.labelling.outputs import Output, joined
from deap_cmgp.labelling.predicting import beside_cells
from deap_cmgp.labelling.reading import cells_to_copy
from deap_cmgp.labelling.results import LocatedAlarm

REMEMBERED_FILES = 1000
SORTED_AT_ONCE = 20_000  # Requests. More would not all wait in the model, and would fill memory.


@dataclass
class Run:
    """What one call of `Workflow.run` writes to, and has done so far.

    `recent` has the newest rows' cells by row number, since a later request may name them. They
    stay out of the model, because they include columns that it does not use.
    """

    reader: TableReader
    outputs: Sequence[Output]  # For the predictions, the requests and the alarms.
    shown: Sequence[Any]  # The classes whose probabilities are written.
    progress: Callable[[int], None]
    on_alarm: Callable[[LocatedAlarm], None]
    recent: pd.DataFrame
    rows: int = 0
    bad_rows: int = 0
    requested: int = 0
    alarms: list[LocatedAlarm] = field(default_factory=list)

    def process(self, model: StreamClassifier, chunks: Iterable[Table], *, again: bool) -> None:
        """Run chunks that succeed or fail together. Refuse a file that has been run before."""
        predicted, asked, alarmed = self.outputs
        digest, requests = blake2b(digest_size=8), []
        for chunk in chunks:
            predictions, wanted, fired = self._run_chunk(model, chunk)
            digest.update(chunk.as_bytes())
            predicted.add(predictions)
            alarmed.add(_alarm_table(fired))
            requests.append(wanted)
            if sum(map(len, requests)) > SORTED_AT_ONCE:
                asked.add(_by_worth(requests))
                requests = [wanted[:0]]  # No rows, but the columns.
            self.rows += len(chunk) - chunk.bad_rows
            self.bad_rows += chunk.bad_rows
            self.requested += len(wanted)
            self.alarms += fired
            for alarm in fired:
                self.on_alarm(alarm)
            self.progress(self.rows)
        asked.add(_by_worth(requests))
        if self.reader.is_file and self.rows:
            if digest.hexdigest() in model.record_.files and not again:
                raise ValueError(
                    f"{self.reader.name} has been run before, so its rows would count twice; use "
                    "'predict' to look at it, or add --again (again=True in Python)"
                )
            model.record_.files = [*model.record_.files, digest.hexdigest()][-REMEMBERED_FILES:]

    def _run_chunk(
        self, model: StreamClassifier, chunk: Table
    ) -> tuple[pd.DataFrame, pd.DataFrame, list[LocatedAlarm]]:
        """Return the chunk's predictions, the rows to label by their worth, and the alarms."""
        state, reader, X = model.state_, self.reader, chunk.features[chunk.is_sound]
        first, capacity = state.seen, state.history.capacity
        # Taken now, because a long chunk pushes earlier rows and their names out of the model.
        earlier = state.history.last(capacity) if first else None
        texts = model.preprocessor_.columns.texts
        result = model.run(X) if len(X) else predicting.no_result(model)

        added = {"row": first + np.arange(len(X))} | predicting.stream_columns(result)
        labels, cells = result.predictions, cells_to_copy(chunk, reader)
        added |= predicting.vote_columns(model, X, labels, result.probabilities, self.shown)
        table = beside_cells(predicting.for_every_row(added, chunk), cells, reader.schema)

        cells = cells[chunk.is_sound].set_axis(added["row"])
        if set(self.recent) == set(cells) and not (self.recent.index >= first).any():
            cells = pd.concat([self.recent[cells.columns], cells])
        self.recent = cells.tail(capacity)

        # A request may name a row of an earlier command, whose cells only the model still has.
        wanted = result.requests
        rows, reasons = wanted["row"].to_numpy(), wanted["reason"].to_numpy()
        asked = cells.loc[cells.index.intersection(rows)]
        if earlier:
            labels = np.append(model.preprocessor_.classes.decode(earlier.predictions), labels)
            if len(missing := np.setdiff1d(rows, cells.index)):
                held = earlier[np.isin(earlier.rows, missing)]
                asked = joined([asked, _as_cells(held.X, texts, reader).set_axis(held.rows)])
        from_end = rows - state.seen  # Negative, since `labels` ends at the newest row.
        added = {"row": rows, "prediction": labels[from_end], "reason": reasons}
        requests = beside_cells(added, asked.reindex(rows), reader.schema)
        requests[reader.schema["label"]] = ""

        alarms, lines = [], chunk.lines[chunk.is_sound]
        time_column = reader.time_column if result.alarms else None
        for alarm in result.alarms:
            time = time_column and as_text(cells.loc[alarm.row, time_column])
            line = int(lines[alarm.row - first])
            alarms.append(LocatedAlarm(**alarm._asdict(), line=line, time=time))
        return table, requests.set_axis(wanted["worth"]), alarms


def _as_cells(rows: np.ndarray, texts: dict[float, str], reader: TableReader) -> pd.DataFrame:
    """Return rows that the model holds as the reader's cells. Unused columns are empty."""
    cells = pd.DataFrame("" if reader.is_text else None, range(len(rows)), reader.columns, object)
    kinds, mark = feature_kinds(reader.schema), reader.decimal or "."
    positions = find_features(kinds, reader.columns, optional=False)
    for name, values in zip(kinds, rows.T.tolist(), strict=True):
        if kinds[name] == "text":
            values = [texts.get(value, "") for value in values]
        elif reader.is_text:
            values = [as_text(value).removesuffix(".0").replace(".", mark) for value in values]
        cells[reader.columns[positions[name]]] = values
    return cells


def _by_worth(requests: list[pd.DataFrame]) -> pd.DataFrame:
    """Join requests that are indexed by their worth, the most useful first."""
    return joined(requests).sort_index(ascending=False, kind="stable").reset_index(drop=True)


def _alarm_table(alarms: Sequence[LocatedAlarm]) -> pd.DataFrame:
    """Return a line for each column that moved in each alarm, or one if it names none."""
    lines = []
    for alarm in alarms:
        rows = " ".join(map(str, alarm.examples)), " to ".join(map(str, alarm.usual_rows))
        for move in alarm.moves or [(None, None, None)]:
            lines.append((alarm.row, alarm.line, alarm.time, alarm.cause, *move, *rows))
    names = ["row", "line", "time", "cause", "column", "before", "after", "examples", "usual rows"]
    return pd.DataFrame(lines, columns=names, dtype=object)

"""One chunk of `run`: from the user's rows to predictions, requests and alarms."""

from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp.cli.desk import Desk
from deap_cmgp.cli.sheets import Sheet, beside_cells
from deap_cmgp.data import Table
from deap_cmgp.estimators import StreamResult


def verdicts(result: StreamResult) -> dict[str, np.ndarray]:
    """Return the columns that say what the model made of each row."""
    return {
        "prediction": result.predictions,
        "confidence": result.confidence.round(4),
        "novelty": result.novelty.round(4),
    }


def classify(
    desk: Desk, chunk: Table, cells: pd.DataFrame, out: Sheet, requests: Sheet
) -> list[dict[str, Any]]:
    """Run a chunk through the model, add to both sheets, and return its alarms."""
    state, label, known = desk.model.state_, desk.schema["label"], desk.schema["columns"]
    rows = state.seen + np.arange(len(chunk))
    result = desk.model.run(chunk.features)
    out.add(beside_cells({"row": rows} | verdicts(result), cells, label, known))

    # A request may name the last rows of an earlier call, so their cells are kept until then.
    cells = cells.set_axis(rows)
    if (tail := desk.notes.get("tail")) and tail["index"]:
        cells = pd.concat([pd.DataFrame(**tail), cells]).reindex(columns=cells.columns)
    kept = state.seen % state.spacing if desk.model.method == "active" else state.window
    desk.notes["tail"] = cells.tail(kept).to_dict("split")

    asked = beside_cells({"row": result.requested}, cells.reindex(result.requested), label, known)
    requests.add(asked.assign(**{label: ""}))
    return [
        alarm._asdict() | {"line": int(chunk.lines[alarm.row - rows[0]])} for alarm in result.alarms
    ]

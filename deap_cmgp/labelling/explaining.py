"""Why chosen rows of a file get their labels."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp.data import TableReader
from deap_cmgp.labelling.answers import row_column, row_number

FIRST_ROWS = 10  # Explained if none are chosen.


def explain_rows(
    model: Any, reader: TableReader, rows: Collection[int], lines: Collection[int]
) -> pd.DataFrame:
    """Return `model.explain` for the chosen rows, with the `row` and `line` of each in front."""
    column, parts, count = row_column(reader.columns, reader.schema["columns"]), [], 0
    found = {"row": set[int](), "line": set[int]()}
    for chunk in reader:
        numbers = positions = count + np.arange(len(chunk))
        if column:
            numbers = np.array(list(map(row_number, chunk.cells[column], chunk.lines)), int)
        is_chosen = np.isin(numbers, list(rows)) | np.isin(chunk.lines, list(lines))
        is_chosen = is_chosen if rows or lines else positions < FIRST_ROWS
        if fault := next(filter(None, chunk.faults[is_chosen]), ""):
            raise ValueError(f"{reader.name}: {fault}")
        if is_chosen.any():
            index = {"row": numbers[is_chosen], "line": chunk.lines[is_chosen]}
            X = chunk.features[is_chosen].set_axis(pd.MultiIndex.from_frame(pd.DataFrame(index)))
            parts.append(model.explain(X).reset_index())
            found = {name: known | set(index[name].tolist()) for name, known in found.items()}
        count += len(chunk)
        if parts and found["row"] >= set(rows) and found["line"] >= set(lines):
            return pd.concat(parts, ignore_index=True)
    lacking = [f"row {n}" for n in rows if n not in found["row"]]
    lacking += [f"row on line {n}" for n in lines if n not in found["line"]]
    raise ValueError(f"{reader.name} has no {next(iter(lacking), 'rows')}")

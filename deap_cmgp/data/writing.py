"""Writing tables that are safe to open in a spreadsheet."""

import csv
import os
from typing import Any, TextIO

import pandas as pd

from deap_cmgp.data.cells import protect_cell

__all__ = ["write_csv"]


def write_csv(
    target: str | os.PathLike[str] | TextIO, frame: pd.DataFrame, *, header: bool = True
) -> None:
    """Write a frame as UTF-8 CSV, without its index, so that no cell runs as a formula.

    `target` is a path, which is overwritten, or a text file opened with ``newline=""``.
    `TableReader` gives the cells back as they were.

    >>> import sys
    >>> write_csv(sys.stdout, pd.DataFrame({"x": [-1.5, None], "note": ["=A1", "fine"]}))
    x,note
    -1.5,'=A1
    ,fine
    """
    if isinstance(target, str | os.PathLike):
        with open(target, "w", encoding="utf-8", newline="") as file:
            write_csv(file, frame, header=header)
        return
    plain = csv.writer(target, lineterminator="\n")
    quoting = csv.writer(target, lineterminator="\n", quoting=csv.QUOTE_ALL)
    if header:
        _write_row(frame.columns, plain, quoting)
    for values in frame.astype(object).where(frame.notna(), "").itertuples(False, None):
        _write_row(values, plain, quoting)


def _write_row(values: Any, plain: Any, quoting: Any) -> None:
    cells = [protect_cell(str(value)) for value in values]
    # Unquoted, a leading space is lost, and a spreadsheet that splits at semicolons or
    # tabs would find a formula in "a;=1+1".
    fragile = any(c.startswith(" ") or ";" in c or "\t" in c or "\r" in c for c in cells)
    (quoting if fragile else plain).writerow(cells)

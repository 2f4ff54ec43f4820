"""Writing tables that are safe to open in a spreadsheet."""

import csv
import io
import os
import re
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from deap_cmgp.data.reading.cells import protect_cell

__all__ = ["write_csv"]

# Unquoted, a leading space is lost, and a spreadsheet that splits at semicolons or tabs would find
# a formula in "a;=1+1".
_FRAGILE = re.compile(r"^ |[;\t\r]")


def write_csv(
    target: str | os.PathLike[str] | TextIO, frame: pd.DataFrame, *, header: bool = True
) -> None:
    """Write a frame as UTF-8 CSV, without its index, so that no cell runs as a formula.

    `target` is a path, which is overwritten, or a text file opened with ``newline=""``.
    `TableReader` gives the cells back as they were. A path with more than ASCII in it gets a byte
    order mark, without which Excel would garble that text.

    Args:
        target: A path, or an open file.
        frame: What to write.
        header: Whether to write the columns' names.

    >>> import sys
    >>> write_csv(sys.stdout, pd.DataFrame({"x": [-1.5, None], "note": ["=A1", "fine"]}))
    x,note
    -1.5,'=A1
    ,fine
    """
    if isinstance(target, str | os.PathLike):
        write_csv(text := io.StringIO(newline=""), frame, header=header)
        content = text.getvalue()
        Path(target).write_bytes(content.encode("utf-8" if content.isascii() else "utf-8-sig"))
        return
    plain = csv.writer(target, lineterminator="\n")
    quoting = csv.writer(target, lineterminator="\n", quoting=csv.QUOTE_ALL)
    rows = frame.to_numpy(object, na_value="", copy=True)
    if header:
        rows = np.vstack([frame.columns.to_numpy(object), rows])
    cells = list(map(str, rows.ravel().tolist()))
    if any(map(_needs_care, set(cells))):
        cells = list(map(protect_cell, cells))
        for start in range(0, len(cells), frame.shape[1]):
            row = cells[start : start + frame.shape[1]]
            (quoting if any(map(_FRAGILE.search, row)) else plain).writerow(row)
    else:
        plain.writerows(zip(*[iter(cells)] * frame.shape[1], strict=True))


def _needs_care(cell: str) -> bool:
    return bool(_FRAGILE.search(cell)) or protect_cell(cell) != cell

"""Writing tables that are safe to open in a spreadsheet."""

import csv
import io
import os
import re
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from deap_cmgp.data.cells import as_text
from deap_cmgp.data.typed import distinct

_FORMULA = re.compile(r"['\s]*[=+@-]|'*[\t\r]")
_SIGNED_NUMBER = re.compile(r"[+-][.,]?\d[\d., \u00a0\u202f'\u2019]*+([eE][+-]?\d+)?")
# Unquoted, a leading space is lost, and a spreadsheet that splits at semicolons or tabs would find
# a formula in "a;=1+1".
_FRAGILE = re.compile(r"^ |[;\t\r]")


def protect_cell(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    Args:
        cell: A cell's text.

    >>> protect_cell("=1+1"), protect_cell("-1.5")
    ("'=1+1", '-1.5')
    """
    return "'" + cell if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell


def restore_cell(cell: str) -> str:
    """Undo `protect_cell`.

    Args:
        cell: A cell's text.
    """
    return cell[1:] if cell and cell[0] == "'" and protect_cell(cell[1:]) == cell else cell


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
    text = csv_text(frame, header)
    if isinstance(target, str | os.PathLike):
        Path(target).write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    else:
        target.write(text)


def csv_text(frame: pd.DataFrame, header: bool = True) -> str:
    """Return what `write_csv` writes."""
    text = io.StringIO(newline="")
    plain = csv.writer(text, lineterminator="\n")
    quoting = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for part in [pd.DataFrame([frame.columns], dtype=object)] * header + [frame]:
        columns, are_fragile = zip(*(_written(column) for _, column in part.items()), strict=True)
        rows = zip(*columns, strict=True)
        if any(are_fragile):
            for row in rows:
                (quoting if any(map(_FRAGILE.search, row)) else plain).writerow(row)
        else:
            plain.writerows(rows)
    return text.getvalue()


def _written(column: pd.Series) -> tuple[list[str], bool]:
    """Return a column's protected text, and whether any of it needs quotes."""
    codes, cells = distinct(column)
    texts = list(map(as_text, cells))
    is_safe = column.dtype.kind in "biuf" and "-inf" not in texts
    texts = texts if is_safe else list(map(protect_cell, texts))
    return np.array(texts, object)[codes].tolist(), not is_safe and any(map(_FRAGILE.search, texts))

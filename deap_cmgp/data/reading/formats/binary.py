"""Parquet files and workbooks, through the libraries that the extras install."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import closing
from importlib import import_module
from itertools import count, islice
from typing import Any

from deap_cmgp.data.reading.records import Record, Records

BATCH_ROWS = 2000


def open_parquet(file: Any) -> Records:
    """Start reading a Parquet file. Its first row counts as line 2, as below a header."""
    arrow, parquet = (_library(name, "parquet") for name in ("pyarrow", "pyarrow.parquet"))
    table = parquet.ParquetFile(file)

    def flat(part: Any) -> Any:
        while any(map(arrow.types.is_struct, part.schema.types)):
            part = part.flatten()
        return part

    def rows() -> Iterator[Record]:
        numbers = count(2)
        for batch in table.iter_batches(BATCH_ROWS):
            columns = (column.to_pylist() for column in flat(arrow.table(batch)).columns)
            for cells in zip(*columns, strict=True):
                yield next(numbers), ["" if cell is None else str(cell) for cell in cells], ""

    schema = flat(table.schema_arrow.empty_table()).schema
    names = ["" if name.startswith("__index_level_") else name for name in schema.names]
    declared = {i: "text" for i, kind in enumerate(schema.types) if arrow.types.is_dictionary(kind)}
    return Records(rows(), len(names), names, declared=declared)


def sheet_as_text(file: Any) -> Iterator[str]:
    """Yield a workbook's one sheet as CSV, so that titles and totals are found as in any table."""
    workbook = _library("openpyxl", "excel").load_workbook(file, read_only=True, data_only=True)
    with closing(workbook):
        # A sheet that is empty, or has only a column of remarks, is no table.
        sheets = [s for s in workbook.worksheets if _width(islice(s.values, 100)) > 1]
        sheets = sheets or workbook.worksheets[:1]
        if len(sheets) > 1:
            titles = ", ".join(repr(sheet.title) for sheet in sheets[:5])
            raise ValueError(f"this workbook has several sheets ({titles}); save one alone")
        rows, width = iter(sheets[0].values), 0
        while batch := list(islice(rows, BATCH_ROWS)):
            width = max(width, *map(len, batch))
            padded = ([*map(_cell, row), *[None] * (width - len(row))] for row in batch)
            csv.writer(text := io.StringIO()).writerows(padded)
            yield text.getvalue()


def _width(rows: Iterable[tuple[Any, ...]]) -> int:
    return max((sum(cell is not None for cell in row) for row in rows), default=0)


def _cell(value: Any) -> Any:
    """Write a number with three decimals so that they cannot be taken for thousands."""
    return f"{value}0" if isinstance(value, float) and repr(value)[-4:-3] == "." else value


def _library(name: str, extra: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise ValueError(
            f"reading this file needs the '{extra}' extra: pip install {name.partition('.')[0]}"
        ) from None

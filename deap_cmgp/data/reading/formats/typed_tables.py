"""Frames, Parquet files and workbooks, whose cells keep their types."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta
from importlib import import_module
from itertools import chain, islice
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from deap_cmgp.data.cells import as_text, clean
from deap_cmgp.data.frames import as_table, with_nested
from deap_cmgp.data.reading.contents import SAMPLE_ROWS, Contents, Record
from deap_cmgp.data.reading.formats.delimited import HEAD_LINES, table_of
from deap_cmgp.data.reading.formats.header import Row
from deap_cmgp.data.typed import TIME_TYPES, has_codes, in_seconds


def open_frame(source: Any, expected: Sequence[str]) -> Contents:
    """Start reading a pandas, Polars or Arrow frame, without its index."""
    if not isinstance(frame := as_table(source), pd.DataFrame):
        raise TypeError(f"a source is a path or a frame, not a {type(source).__name__}")
    if not all(isinstance(name, str) for name in frame.columns):
        raise ValueError("its columns need names that are text")
    frame = with_nested(frame, expected)

    def frames(size: int) -> Iterator[pd.DataFrame]:
        return (frame.iloc[start : start + size] for start in range(0, len(frame), size))

    return _typed(frame, frames, "category")


def open_parquet(file: Any) -> Contents:
    """Start reading a Parquet file."""
    arrow, parquet = (_library(name, "parquet") for name in ("pyarrow", "pyarrow.parquet"))
    stored = parquet.ParquetFile(file)

    def as_frame(table: Any) -> pd.DataFrame:
        while any(map(arrow.types.is_struct, table.schema.types)):
            table = table.flatten()
        return as_table(table.to_pandas(ignore_metadata=True, integer_object_nulls=True))

    def frames(size: int) -> Iterator[pd.DataFrame]:
        return (as_frame(arrow.table(batch)) for batch in stored.iter_batches(size))

    first = next(frames(SAMPLE_ROWS), as_frame(stored.schema_arrow.empty_table()))
    first.columns = ["" if "__index_level_" in name else name for name in first]
    # A dictionary may be only a way to store text, so it does not settle that these are categories.
    return _typed(first, frames, "text")


def _typed(
    first: pd.DataFrame, frames: Callable[[int], Iterable[pd.DataFrame]], coded: str
) -> Contents:
    """Return the contents of frames like the `first`. `coded` is what their category type says."""
    declared = {}
    for position, (_, column) in enumerate(first.iloc[:SAMPLE_ROWS].items()):
        if isinstance(column.dtype, pd.CategoricalDtype):
            declared[position] = coded
        elif infer_dtype(column) in TIME_TYPES:
            declared[position] = "time"
        elif has_codes(column):
            declared[position] = "text"

    def numbered(size: int) -> Iterator[pd.DataFrame]:
        for frame in frames(size):
            columns = (in_seconds(column) for _, column in frame.items())
            yield pd.DataFrame(dict(enumerate(columns)), copy=False).reset_index(drop=True)

    return Contents(first.shape[1], list(map(clean, first)), frames=numbered, declared=declared)


def open_workbook(file: Any, expected: Iterable[str]) -> Contents:
    """Start reading a workbook's one table. Titles and totals are found as in a text file."""
    workbook = _library("openpyxl", "excel").load_workbook(file, read_only=True, data_only=True)
    for sheet in workbook.worksheets:
        sheet.reset_dimensions()  # The size that a file states may be too small.
    # A sheet that is empty, or has only a column of remarks, is no table.
    sheets = [s for s in workbook.worksheets if _most_filled(islice(s.values, 100)) > 1]
    if len(sheets) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in sheets[:5])
        raise ValueError(f"this workbook has several sheets ({titles}); save one alone")
    rows = enumerate((sheets or workbook.worksheets)[0].values, start=1)
    head = list(islice(rows, HEAD_LINES))
    widest = max((len(cells) for _, cells in head), default=0)

    def padded(cells: tuple[Any, ...]) -> list[Any]:
        own = [c.total_seconds() if isinstance(c, timedelta) else c for c in cells]
        return [*own, *[None] * (widest - len(cells))]

    def read(start: int, width: int) -> Iterator[Record]:
        return ((line, padded(cells), "") for line, cells in chain(head[start - 1 :], rows))

    texts = [Row(line, list(map(clean, padded(cells)))) for line, cells in head]
    contents = table_of([row for row in texts if any(row.cells)], expected, read)
    first = contents.peek(HEAD_LINES).cells
    contents.declared = {i: "text" for i, column in first.items() if has_codes(column)}
    contents.usual_decimal = None  # A number that was typed as text may have either mark.
    return contents


def _most_filled(rows: Iterable[tuple[Any, ...]]) -> int:
    return max((sum(as_text(cell) != "" for cell in row) for row in rows), default=0)


def _library(name: str, extra: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        package = name.partition(".")[0]
        message = f"reading this file needs the '{extra}' extra: pip install {package}"
        raise ValueError(message) from None

"""Opening the user's tables. A DataFrame is read as its CSV file would be."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from deap_cmgp.data import Table, TableReader, write_csv
from deap_cmgp.data.encoding.columns import as_table
from deap_cmgp.data.reading.schema import ColumnName, Schema, find_column
from deap_cmgp.storage.atomic import FilePath

Source: TypeAlias = FilePath | pd.DataFrame
Notify = Callable[[str], None]

CHUNK_ROWS = 10_000
_SECOND_LABEL = re.compile(r"(detail(ed)?|sub|attack|true)[-_. ]?label", re.IGNORECASE)
_THOUSANDS = r"^(\s*[+-]?[1-9]\d{0,2})\.(\d{3}\s*%?\s*)$"


@contextmanager
def open_labelled(
    source: Source,
    notify: Notify,
    *,
    keep: list[ColumnName],
    categorical: list[ColumnName],
    **options: Any,
) -> Iterator[TableReader]:
    """Open a table to learn from, and note what is left out. The options are `TableReader`'s."""
    with _open(source, keep=keep, categorical=categorical, **options) as reader:
        kept = {reader.columns[find_column(c, reader.columns)] for c in keep + categorical}
        for name in [feature["name"] for feature in reader.schema["features"]]:
            if name.casefold() == "block" and name not in kept:
                reader.leave_out(name, "it would tell the model when the stream changes")
            elif _SECOND_LABEL.fullmatch(name) and name not in kept:
                reader.leave_out(name, "its name says that it is another label")
        with _passing_on(reader.notes, notify):
            yield reader


@contextmanager
def open_like(
    source: Source, schema: Schema, notify: Notify, **options: Any
) -> Iterator[TableReader]:
    """Open a table that has the columns which a model learned from."""
    with (
        _open(source, schema=schema, chunk_rows=CHUNK_ROWS, **options) as reader,
        _passing_on(reader.notes, notify),
    ):
        yield reader


@contextmanager
def _passing_on(notes: list[str], notify: Notify) -> Iterator[None]:
    """Tell the notes that there are, and at the end those that the rows have added."""
    for note in (first := list(notes)):
        notify(note)
    yield
    for note in notes[len(first) :]:
        notify(note)


def turns(reader: TableReader) -> Iterable[Iterable[Table]]:
    """Group chunks that succeed or fail together. A pipe cannot be read again, so its go singly."""
    return [reader] if reader.is_file else ([chunk] for chunk in reader)


def cells_to_copy(chunk: Table, reader: TableReader) -> pd.DataFrame:
    """Return the user's cells, but 8485 for 8.485: between commas, that point would be decimal."""
    names = [reader.columns[position] for position in reader.numeric_positions]
    if reader.decimal != "," or not names:
        return chunk.cells
    return chunk.cells.replace(dict.fromkeys(names, _THOUSANDS), r"\1\2", regex=True)


def as_frame(source: Any) -> pd.DataFrame:
    """Return a pandas, Polars or Arrow frame as a pandas one."""
    if not isinstance(frame := as_table(source), pd.DataFrame):
        raise TypeError(f"a source is a path or a frame, not a {type(source).__name__}")
    return frame


@contextmanager
def _open(source: Source, decimal: str | None = None, **options: Any) -> Iterator[TableReader]:
    if isinstance(source, str | os.PathLike):
        with TableReader(source, decimal=decimal, **options) as reader:
            yield reader
        return
    source, options = as_frame(source), options | {"encoding": "utf-8"}
    if not all(isinstance(name, str) for name in source.columns):
        raise ValueError("the DataFrame's columns need names that are text")
    cells = source.astype(object)
    cells.loc[source.isna().all(axis=1).to_numpy()] = "?"  # An empty line would be skipped.
    with tempfile.TemporaryDirectory() as folder:
        write_csv(path := Path(folder, "DataFrame"), cells)
        try:
            with TableReader(path, decimal=".", **options) as reader:
                reader.name = path.name
                yield reader
        except ValueError as error:
            if folder in str(error):
                error.args = (str(error).replace(folder + os.sep, ""),)
            raise

"""Opening the user's tables, and passing on the notes about them."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd

from deap_cmgp.data import Table, TableReader
from deap_cmgp.data.reading.naming import Schema, feature_kinds
from deap_cmgp.data.reading.tables import Source

Notify = Callable[[str], None]

CHUNK_ROWS = 10_000
_SECOND_LABEL = re.compile(r"(detail(ed)?|sub|attack|true)[-_. ]?label", re.IGNORECASE)
_THOUSANDS = r"^(\s*[+-]?[1-9]\d{0,2})\.(\d{3}\s*%?\s*)$"


@contextmanager
def open_labelled(source: Source, notify: Notify, **options: Any) -> Iterator[TableReader]:
    """Open a table to learn from, and note what is left out. The options are `TableReader`'s."""
    with TableReader(source, chunk_rows=CHUNK_ROWS, **options) as reader:
        for name in feature_kinds(reader.schema):
            if name.casefold() == "block":
                reader.leave_out(name, "it would tell the model when the stream changes")
            elif _SECOND_LABEL.fullmatch(name):
                reader.leave_out(name, "its name says that it is another label")
        yield from _noting(reader, notify)


@contextmanager
def open_for_model(
    source: Source, schema: Schema, notify: Notify, **options: Any
) -> Iterator[TableReader]:
    """Open a table that has the columns which a model learned from."""
    reader = TableReader(source, schema=schema, tolerant=True, chunk_rows=CHUNK_ROWS, **options)
    with reader:
        yield from _noting(reader, notify)


def _noting(reader: TableReader, notify: Notify) -> Iterator[TableReader]:
    """Tell the notes that there are, and at the end those that the rows have added."""
    for note in (first := list(reader.notes)):
        notify(note)
    yield reader
    for note in reader.notes[len(first) :]:
        notify(note)


def transactions(reader: TableReader) -> Iterable[Iterable[Table]]:
    """Group the chunks that succeed or fail together: a whole file, or each chunk of a pipe."""
    return [reader] if reader.is_file else ([chunk] for chunk in reader)


def refuse_faults(reader: TableReader, faults: Iterable[str]) -> None:
    """Raise the first of some rows' faults, if they have any."""
    for fault in filter(None, faults):
        raise ValueError(f"{reader.name}: {fault}")


def cells_to_copy(chunk: Table, reader: TableReader) -> pd.DataFrame:
    """Return the cells without points between thousands, which our CSV would make decimal."""
    names = [reader.columns[position] for position in reader.numeric_positions]
    if reader.decimal != "," or not names:
        return chunk.cells
    return chunk.cells.replace(dict.fromkeys(names, _THOUSANDS), r"\1\2", regex=True)

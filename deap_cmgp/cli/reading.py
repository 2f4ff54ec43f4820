"""Opening the user's tables."""

import argparse
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from deap_cmgp.cli.console import say
from deap_cmgp.data import Table, TableReader, concat_features
from deap_cmgp.data.reading.schema import Schema, find_column

CHUNK_ROWS = 10_000
_THOUSANDS = r"^(\s*[+-]?[1-9]\d{0,2})\.(\d{3}\s*%?\s*)$"


def open_labelled(args: argparse.Namespace, aside: Sequence[str] = ()) -> TableReader:
    """Open a file to learn from, and say what is left out of it."""
    options = {name: getattr(args, name) for name in ("ignore", "keep", "categorical", "decimal")}
    reader = TableReader(args.file, label=args.label, aside=aside, **options)
    kept = {reader.columns[find_column(c, reader.columns)] for c in args.keep + args.categorical}
    for name in [feature["name"] for feature in reader.schema["features"]]:
        if name.casefold() == "block" and name not in kept:
            reader.leave_out(name, "it would tell the model when the stream changes")
    for note in reader.notes:
        say(note)
    if any(note.startswith("Left out") for note in reader.notes):
        say("--keep COLUMN brings back a column that was left out.")
    return reader


def open_like(args: argparse.Namespace, schema: Schema, **options: Any) -> TableReader:
    """Open a file that has the columns which a model learned from."""
    reader = TableReader(
        args.file, schema=schema, decimal=args.decimal, chunk_rows=CHUNK_ROWS, **options
    )
    for note in reader.notes:
        say(note)
    return reader


def cells_to_copy(chunk: Table, reader: TableReader) -> pd.DataFrame:
    """Return the user's cells, but 8485 for 8.485: between commas, that point would be decimal."""
    names = [reader.columns[position] for position in reader.numeric_positions]
    if reader.decimal != "," or not names:
        return chunk.cells
    return chunk.cells.replace(dict.fromkeys(names, _THOUSANDS), r"\1\2", regex=True)


def read_labelled(args: argparse.Namespace) -> tuple[pd.DataFrame, np.ndarray, TableReader]:
    """Return a whole file's features and labels, without ever holding all of its text."""
    with open_labelled(args) as reader:
        features, labels = zip(*((chunk.features, chunk.labels) for chunk in reader), strict=True)
    return concat_features(features), np.concatenate(labels), reader

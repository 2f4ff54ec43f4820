"""Reading a table whole, or a chunk at a time. docs/files.md describes the formats."""

import codecs
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, Self

import numpy as np
import pandas as pd

from deap_cmgp.data.limits import MAX_CLASSES
from deap_cmgp.data.reading.cells import clean, decimal_mark, is_gap
from deap_cmgp.data.reading.chunks import (
    Batch,
    Table,
    as_categories,
    as_labels,
    as_numbers,
    batches,
    map_cells,
)
from deap_cmgp.data.reading.formats import open_records
from deap_cmgp.data.reading.records import Record
from deap_cmgp.data.reading.schema import (
    ENOUGH_VALUES,
    MAX_SPELLINGS,
    TIME,
    ColumnName,
    Schema,
    column_names,
    find_column,
    kind_of,
    match_schema,
    reason_to_leave_out,
    respelled,
    spelling_note,
    whole_number_key,
)
from deap_cmgp.data.reading.source import Lines, Source

__all__ = ["TableReader", "read_table"]

SAMPLE_ROWS = 5_000  # Columns are typed on these, whatever the size of a chunk.
CHUNK_CELLS = 500_000  # Wide tables come in fewer rows at a time.

Names = ColumnName | Iterable[ColumnName]


class TableReader:
    """Read a file in any of the manual's formats as `Table` chunks, in bounded memory.

    Columns are given by name, ignoring case and spaces, or by position: 1 is the first and
    -1 the last. Once the reader is made, `columns` names all the file's columns, `notes`
    says what was left out and why, and `schema` describes the features as plain data.
    `decimal` is the mark in use, and `is_file` is false for a pipe.

    Args:
        source: A path, or `"-"` for standard input, whose rows come as they arrive.
        label: The column of class labels.
        aside: Columns that are carried along as text and never become features.
        ignore: Columns to drop.
        keep: Columns to learn from although they look like an index, time or identifier.
        categorical: Columns to read as text although they hold numbers.
        schema: Another reader's schema, to get its features instead of choosing anew.
        features_optional: Whether a file that lacks some of them is read with the rest.
        decimal: `"."` or `","`, for a file whose numbers leave it in doubt.
        encoding: The text's encoding, such as `"cp1251"`. None tells it from the bytes.
        tolerant: Whether a bad row is handed on, with its fault in `Table.faults`. Otherwise it is
            an error.
        chunk_rows: The most rows in a chunk.
    """

    def __init__(
        self,
        source: Source,
        *,
        label: ColumnName | None = None,
        aside: Names = (),
        ignore: Names = (),
        keep: Names = (),
        categorical: Names = (),
        schema: Schema | None = None,
        features_optional: bool = False,
        decimal: str | None = None,
        encoding: str | None = None,
        tolerant: bool = False,
        chunk_rows: int = 2_000,
    ) -> None:
        if chunk_rows < 1:
            raise ValueError(f"chunk_rows must be 1 or more, not {chunk_rows!r}")
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
        try:
            self._encoding = encoding and codecs.lookup(encoding).name
            b"a".decode(self._encoding or "ascii", "ignore")  # Not every codec gives text.
        except LookupError:
            raise ValueError(f"there is no encoding {encoding!r}; try utf-8 or cp1252") from None
        self.name = "standard input" if source == "-" else os.fspath(source)
        self._source, self._tolerant = source, tolerant
        self._features_optional = features_optional
        self._classes: dict[str, str] = {}  # Each class's first spelling.
        options = {"label": () if label is None else label, "aside": aside, "ignore": ignore}
        options |= {"keep": keep, "categorical": categorical}
        asked = {role: _as_list(names) for role, names in options.items()}
        self._lines = Lines(source, self._encoding)
        self.is_file = self._lines.is_file
        with self._naming_the_file():
            self._read_head(asked, schema)
            self._assign_roles(asked)
            self._features = self._choose_features() if schema is None else self._follow(schema)
        self._follows = schema is not None
        self.schema: Schema = schema or self._describe()
        self.decimal = decimal or self._find_decimal_mark()
        self._note_spellings()
        rows = chain(self._sample, self._records.rows)
        self._batches = batches(
            rows, min(chunk_rows, CHUNK_CELLS // len(self.columns)), len(self.columns)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Table]:
        with self._naming_the_file():
            if self._sample_is_all and not any(self._sample):
                yield self._table(self._no_rows)
            yield from map(self._table, self._batches)
        self.close()

    def read(self) -> Table:
        """All the rows not yet read, as one table."""
        with self._naming_the_file():
            parts = zip(self._no_rows, *self._batches, strict=True)
            return self._table(Batch(*map(np.concatenate, parts)))

    @property
    def time_column(self) -> str | None:
        """The first column that looks like a timestamp, if any does."""
        columns = enumerate(map(_values, self._sample_text.T))
        return next((self.columns[i] for i, v in columns if self._judge(i, v)[1] == TIME), None)

    @property
    def numeric_positions(self) -> list[int]:
        """Where the numeric features are among `columns`."""
        return [position for position, _, kind in self._features if kind == "numeric"]

    def leave_out(self, name: str, reason: str) -> None:
        """Stop reading a column as a feature, and note why.

        Args:
            name: The column.
            reason: Why, in words.
        """
        self._features = [feature for feature in self._features if feature[1] != name]
        self.schema = self._describe()
        self.notes.append(f"Left out column {name!r}: {reason}.")

    def close(self) -> None:
        """Close the file."""
        self._lines.close()

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.close()
            raise ValueError(f"{self.name}: {error}") from None

    def _read_head(self, asked: dict[str, list[ColumnName]], schema: Schema | None) -> None:
        self._expected = [str(name) for name in chain(*asked.values())]
        self._expected += schema["columns"] if schema else []
        self._records = records = open_records(self._lines, self._expected, schema)
        self.columns = column_names(records.header, records.width, schema)
        self.notes = records.notes
        self._sample: list[Record] = []
        size = min(SAMPLE_ROWS, CHUNK_CELLS // max(1, records.width))
        self._sample_is_all = False
        for record in records.rows:
            if record or self._sample:
                self._sample.append(record)
            if len(self._sample) >= size or (record is None and self._sample):
                break
        else:
            self._sample_is_all = True
        faults = [record[2] for record in self._sample if record and record[2]]
        if faults and not self._tolerant:
            raise ValueError(faults[0])
        if not any(self._sample) and not schema:
            raise ValueError("there are no rows of data below the header")
        self._no_rows = Batch.of([], [], [], records.width)
        sound = (record for record in self._sample if record and not record[2])
        self._sample_text = next(batches(sound, size, records.width), self._no_rows).text

    def _assign_roles(self, asked: dict[str, list[ColumnName]]) -> None:
        """Find the columns that the options name. Only 'keep' and 'categorical' may share one."""
        self._roles: dict[int, str] = {}
        written = self._records.header or self.columns
        for role, names in asked.items():
            for name in names:
                position = find_column(name, self.columns)
                twins = [i for i, other in enumerate(written) if other == written[position]]
                by_name = not str(name).lstrip("-").isdecimal() and twins[0] == position
                if role == "label" and by_name and len(twins) > 1:
                    raise ValueError(
                        f"columns {twins[0] + 1} and {twins[1] + 1} are both called {name!r}; "
                        "give the label by position, and ignore the other"
                    )
                for twin in twins if by_name and written[position] else [position]:
                    if (other := self._roles.get(twin, role)) not in (role, "keep"):
                        raise ValueError(
                            f"column {self.columns[twin]!r} is given as both '{other}' and "
                            f"'{role}'; choose one"
                        )
                    self._roles[twin] = role
        self._label = next((i for i, role in self._roles.items() if role == "label"), None)
        self._aside = {name: find_column(name, self.columns) for name in asked["aside"]}

    def _follow(self, schema: Schema) -> list[tuple[int, str, str]]:
        positions = match_schema(schema, self.columns, optional=self._features_optional)
        for name, position in positions.items():
            cells = map(clean, self._sample_text[:, position])
            if len(self._sample) >= ENOUGH_VALUES and all(map(is_gap, cells)):
                self.notes.append(f"Column {name!r} was learned from, but starts with only gaps.")
            if self._roles.get(position) in ("label", "ignore"):
                raise ValueError(
                    f"column {self.columns[position]!r} was learned from, so it cannot be "
                    f"given as '{self._roles[position]}'"
                )
        kinds = {feature["name"]: feature["kind"] for feature in schema["features"]}
        return [(position, name, kinds[name]) for name, position in positions.items()]

    def _choose_features(self) -> list[tuple[int, str, str]]:
        """The position, name and kind of each column to learn from."""
        taken = {i for i, role in self._roles.items() if role in ("label", "aside", "ignore")}
        values = {
            i: _values(column) for i, column in enumerate(self._sample_text.T) if i not in taken
        }
        self._look_ahead(values)
        features = []
        for position, found in values.items():
            name = self.columns[position]
            kind, reason = self._judge(position, found)
            if reason:
                self.notes.append(f"Left out column {name!r}: {reason}.")
            else:
                features.append((position, name, kind))
        if not features:
            raise ValueError(" ".join(["no column is left to learn from.", *self.notes]))
        return features

    def _judge(self, position: int, values: list[str]) -> tuple[str, str | None]:
        """A column's kind, and the reason to leave it out if there is one."""
        role, declared = self._roles.get(position), self._records.declared.get(position)
        if role == "categorical" or declared == "text":
            return "text", None
        kind = declared or kind_of(values)
        read_as = "numeric" if kind in ("numeric", "time") else "text"
        if role == "keep":
            return read_as, None
        if not values and not declared and (self._sample_is_all or self._lines.is_file):
            return read_as, "it has only gaps"
        header = self._records.header
        return read_as, reason_to_leave_out(header[position] if header else None, kind, values)

    def _look_ahead(self, values: dict[int, list[str]]) -> None:
        """Add values for columns that have few in the sample, by reading the file again."""
        sparse = {
            i: found
            for i, found in values.items()
            if len(found) < ENOUGH_VALUES and i not in self._records.declared
        }
        if not sparse or self._sample_is_all or not self._lines.is_file:
            return
        size = len(self._sample)
        with closing(Lines(self._source, self._encoding)) as lines:
            rows = islice(open_records(lines, self._expected, None).rows, size, None)
            for _, text, _ in batches(rows, size, len(self.columns)):
                for position, found in sparse.items():
                    found += _values(text[:, position])[: size - len(found)]
                if all(len(found) >= ENOUGH_VALUES for found in sparse.values()):
                    return

    def _describe(self) -> Schema:
        return {
            "features": [{"name": name, "kind": kind} for _, name, kind in self._features],
            "columns": list(self.columns),
            "label": None if self._label is None else self.columns[self._label],
            "spellings": {name: [] for _, name, kind in self._features if kind == "text"},
        } | ({"event": self._records.event} if self._records.event else {})

    def _find_decimal_mark(self) -> str | None:
        cells = map(clean, set(self._sample_text[:, self.numeric_positions].ravel()))
        return decimal_mark(cells, self._records.usual_decimal)

    def _note_spellings(self) -> None:
        text = self._sample_text
        texts = [i for i, _, kind in self._features if kind == "text"]
        values = {i: as_categories(text[:, i]).dropna() for i in texts}
        if self._label is not None:
            values[self._label] = as_labels(text[:, self._label])
        self.notes += filter(None, (spelling_note(self.columns[i], v) for i, v in values.items()))

    def _table(self, batch: Batch) -> Table:
        lines, text, faults = batch
        labels = None if self._label is None else self._read_labels(text[:, self._label])
        advice = "" if self._follows else ". Or name the column as 'ignore' or 'categorical'"

        def fail(name: str, row: int, error: ValueError) -> None:
            faults[row] = faults[row] or f"line {lines[row]}, column {name!r}: {error}{advice}"

        features: dict[str, Any] = {
            name: as_numbers(text[:, position], self.decimal, partial(fail, name))
            if kind == "numeric"
            else as_categories(text[:, position])
            for position, name, kind in self._features
        }
        if not self._tolerant and (fault := next(filter(None, faults), "")):
            raise ValueError(fault)
        for name in features.keys() & self.schema["spellings"]:
            known = self.schema["spellings"][name]
            if self._follows:
                features[name] = respelled(features[name], known)
            else:
                known[:] = [*dict.fromkeys([*known, *features[name].categories])][:MAX_SPELLINGS]
        aside = {name: map_cells(clean, text[:, i]) for name, i in self._aside.items()}
        frame = pd.DataFrame(features)
        return Table(
            frame, labels, aside, lines, faults, self.columns, self.schema, self.notes, text
        )

    def _read_labels(self, cells: np.ndarray) -> np.ndarray:
        labels = as_labels(cells)
        given = pd.notna(labels)
        labels[given] = map_cells(
            lambda label: self._classes.setdefault(whole_number_key(label), label), labels[given]
        )
        if len(self._classes) > MAX_CLASSES:
            raise ValueError(
                f"the label column has more than the limit of {MAX_CLASSES:,} different values; "
                "name the column that holds each row's class"
            )
        return labels


def read_table(source: Source, **options: Any) -> Table:
    """Read a whole file as one `Table`. The options are those of `TableReader`.

    Args:
        source: A path, or `"-"` for standard input.
        **options: Passed to `TableReader`.
    """
    with TableReader(source, **options) as reader:
        return reader.read()


def _as_list(names: Names) -> list[ColumnName]:
    return [names] if isinstance(names, str | int) else list(names)


def _values(column: np.ndarray) -> list[str]:
    """The clean cells of a column that are not gaps."""
    values = map_cells(lambda cell: "" if is_gap(text := clean(cell)) else text, column)
    return list(filter(None, values))

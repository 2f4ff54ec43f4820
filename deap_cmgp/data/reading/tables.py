"""Reading a table whole, or a chunk at a time. docs/files.md describes the formats."""

import codecs
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from deap_cmgp.data.cells import IN_DOUBT, as_text, clean, plain, whole_number
from deap_cmgp.data.limits import MAX_CLASSES
from deap_cmgp.data.reading import choosing, naming
from deap_cmgp.data.reading.chunks import Table
from deap_cmgp.data.reading.contents import SAMPLE_ROWS, Batch, Contents
from deap_cmgp.data.reading.formats import open_contents
from deap_cmgp.data.reading.formats.typed_tables import open_frame
from deap_cmgp.data.reading.naming import ColumnName, Schema
from deap_cmgp.data.reading.roles import ENOUGH_VALUES, TIME, role_of
from deap_cmgp.data.reading.source import Lines
from deap_cmgp.data.spelling import MAX_SPELLINGS, Spelling, are_flags, near_twins
from deap_cmgp.data.typed import as_categories, as_numbers, decimal_marks, map_cells, values_of

CHUNK_CELLS = 500_000  # Wide tables come in fewer rows at a time.

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Names = ColumnName | Iterable[ColumnName]


class TableReader:
    """Read a file in any of the manual's formats as `Table` chunks, in bounded memory.

    Columns are given by name, ignoring case and spaces, or by position: 1 is the first and
    -1 the last. Once the reader is made, `columns` names all the file's columns, `notes`
    says what was left out and why, and `schema` describes the features as plain data.
    `decimal` is the mark in use, `is_file` is false for a pipe, and `is_text` for typed cells.

    Args:
        source: A path; `"-"` for standard input, whose rows come as they arrive; or a pandas,
            Polars or Arrow frame.
        label: The column of class labels.
        aside: Columns that are carried along as text and never become features.
        ignore: Columns to drop.
        keep: Columns to learn from although they look like an index, time or identifier.
        categorical: Columns to read as text although they hold numbers.
        numeric: Columns to read as quantities although they look like ports or other codes.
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
        numeric: Names = (),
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
        path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        self.name = {None: "DataFrame", "-": "standard input"}.get(path, str(path))
        self._source, self._tolerant, self._given = source, tolerant, schema
        self._files = ExitStack()
        self._classes: dict[str, str] = {}  # Each class's first spelling.
        options = {"label": () if label is None else label, "aside": aside, "ignore": ignore}
        options |= {"keep": keep, "categorical": categorical, "numeric": numeric}
        asked = {k: [v] if isinstance(v, str | int) else list(v) for k, v in options.items()}
        self._expected = [*map(str, chain(*asked.values())), *(schema or {}).get("columns", ())]
        with self._naming_the_file():
            self._contents = contents = self._open()
            self.columns = naming.column_names(contents.header, contents.width, schema)
            self.notes = contents.notes
            self._sample = contents.peek(self._rows(SAMPLE_ROWS))
            self._refuse_faults(self._sample.faults)
            # A later file may have the first one's twin of the label.
            header = None if schema and schema["label"] == label else contents.header
            self._options = choosing.options_by_position(asked, self.columns, header)
            self._kinds = naming.feature_kinds(schema) if schema else self._choose()
            self._positions = naming.find_features(self._kinds, self.columns, features_optional)
            sound = self._sample.sound_cells
            if schema:
                self._check_features(sound)
        self._label = next((i for i, option in self._options.items() if option == "label"), None)
        self._aside = {name: naming.find_column(name, self.columns) for name in asked["aside"]}
        self._find_decimal_mark(decimal, sound)
        self.schema: Schema = schema or self._describe()
        spellings = (schema or {}).get("spellings", {})
        self._spellings = {name: Spelling.of(name, texts) for name, texts in spellings.items()}
        self._note_spellings(sound)
        self._batches = contents.batches(self._rows(chunk_rows))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Table]:
        batches = self._batches if len(self._sample.lines) else [self._sample]
        with self._naming_the_file():
            yield from map(self._table, batches)
        self.close()

    def read(self) -> Table:
        """All the rows not yet read, as one table."""
        with self._naming_the_file():
            batches = list(self._batches) or [Batch.of([], [], [], len(self.columns))]
            lines, cells, faults = zip(*batches, strict=True)
            joined = pd.concat(cells, ignore_index=True)
            return self._table(Batch(np.concatenate(lines), joined, np.concatenate(faults)))

    @property
    def time_column(self) -> str | None:
        """The first column that looks like a timestamp, if any does."""
        for name, (i, cells) in zip(self.columns, self._sample.sound_cells.items(), strict=True):
            if role_of(name, self._contents.declared.get(i), values_of(cells[:100])).reason == TIME:
                return name
        return None

    @property
    def numeric_positions(self) -> list[int]:
        """Where the numeric features are among `columns`."""
        return [i for name, i in self._positions.items() if self._kinds[name] == "numeric"]

    def leave_out(self, name: str, reason: str) -> None:
        """Stop reading a column as a feature, unless an option names it, and note why.

        Args:
            name: The column.
            reason: Why, in words.
        """
        if self.columns.index(name) not in self._options:
            self._positions.pop(name, None)
            self.schema = self._describe()
            self.notes.append(choosing.left_out(name, reason))

    def close(self) -> None:
        """Close the file."""
        self._files.close()

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.close()
            raise ValueError(f"{self.name}: {error}") from None

    def _open(self) -> Contents:
        if not isinstance(self._source, str | os.PathLike):
            self.is_file, self.is_text = True, False
            return open_frame(self._source, (self._given or {}).get("columns", ()))
        lines = Lines(self._source, self._encoding, self._files)
        self.is_file, self.is_text = lines.is_file, not lines.container
        return open_contents(lines, self._expected, self._given)

    def _rows(self, most: int) -> int:
        return min(most, CHUNK_CELLS // max(1, self._contents.width))

    def _refuse_faults(self, faults: np.ndarray) -> None:
        if not self._tolerant and (fault := next(filter(None, faults), "")):
            raise ValueError(fault)

    def _check_features(self, sound: pd.DataFrame) -> None:
        """Note a schema's features that have gone empty, and refuse those that an option drops."""
        for name, position in self._positions.items():
            has_values = values_of(sound[position][:10]) or values_of(sound[position])
            if len(sound) >= ENOUGH_VALUES and not has_values:
                self.notes.append(f"Column {name!r} was learned from, but starts with only gaps.")
            if self._options.get(position) in ("label", "ignore"):
                raise ValueError(
                    f"column {self.columns[position]!r} was learned from, so it cannot be "
                    f"given as '{self._options[position]}'"
                )

    def _choose(self) -> dict[str, str]:
        if not len(self._sample.lines):
            raise ValueError("there are no rows of data below the header")
        size, options = self._rows(SAMPLE_ROWS), self._options

        def batches() -> Iterator[Batch]:
            yield self._sample
            if self.is_file and len(self._sample.lines) == size:
                yield from islice(self._open().batches(size), 1, None)

        taken = {i for i, option in options.items() if option in ("label", "aside", "ignore")}
        free = [i for i in range(len(self.columns)) if i not in taken]
        values = choosing.first_values(free, batches(), size)
        is_all = self.is_file or self._contents.has_ended
        return choosing.choose_features(self._contents, self.columns, options, values, is_all)

    def _describe(self) -> Schema:
        kinds = {name: self._kinds[name] for name in self._positions}
        label = None if self._label is None else self.columns[self._label]
        schema = naming.make_schema(kinds, self.columns, label)
        schema["spellings"] = {name: [] for name, kind in kinds.items() if kind == "text"}
        others = {"event": self._contents.event, "decimal": self._stored_decimal}
        return schema | {key: value for key, value in others.items() if value}

    def _find_decimal_mark(self, given: str | None, sound: pd.DataFrame) -> None:
        proven, has_commas = decimal_marks(sound[i] for i in self.numeric_positions)
        usual = None if has_commas else self._contents.usual_decimal
        self.decimal = given or proven or usual or (self._given or {}).get("decimal")
        self._stored_decimal = self.decimal if has_commas or self.decimal == "," else None

    def _note_spellings(self, sound: pd.DataFrame) -> None:
        texts = [i for name, i in self._positions.items() if self._kinds[name] == "text"]
        for i in texts if self._label is None else [*texts, self._label]:
            name, read = self.columns[i], clean if i == self._label else plain
            values = list(filter(None, dict.fromkeys(map_cells(read, sound[i]))))
            if (twins := near_twins(values)) and (i == self._label or not are_flags(name, values)):
                self.notes.append(
                    f"Column {name!r} has both {twins[0]!r} and {twins[1]!r}, which are read as "
                    "different values; if they are one, spell them alike."
                )

    def _table(self, batch: Batch) -> Table:
        lines, cells, faults = batch
        columns = [column for _, column in cells.items()]
        labels = None if self._label is None else self._read_labels(columns[self._label])
        advice = "" if self._given else ". Or name the column as 'ignore' or 'categorical'"
        features: dict[str, Any] = {}
        for name, position in self._positions.items():
            if self._kinds[name] == "text":
                features[name] = self._read_text(name, columns[position])
                continue
            numbers, errors = as_numbers(columns[position], self.decimal or IN_DOUBT)
            is_gap = np.isinf(numbers) & ("spellings" in self.schema)
            features[name] = np.where(is_gap, np.nan, numbers)
            for row, error in errors.items():
                faults[row] = faults[row] or f"line {lines[row]}, column {name!r}: {error}{advice}"
        self._refuse_faults(faults)
        aside = {name: map_cells(clean, columns[i]) for name, i in self._aside.items()}
        described = self.columns, self.schema, self.notes
        frame = pd.DataFrame(features, copy=False)
        return Table(frame, labels, aside, lines, faults, *described, cells, self.is_text)

    def _read_text(self, name: str, cells: pd.Series) -> pd.Categorical:
        if self._given:
            spelling = self._spellings.get(name)
            return as_categories(spelling.read if spelling else as_text, cells)
        column = as_categories(lambda cell: "" if (text := plain(cell)) == "?" else text, cells)
        known = self.schema["spellings"][name]
        known[:] = [*dict.fromkeys([*known, *column.categories])][:MAX_SPELLINGS]
        return column

    def _read_labels(self, cells: pd.Series) -> np.ndarray:
        def read(cell: Any) -> str | None:
            if (label := clean(cell)) in ("", "?"):
                return None
            return self._classes.setdefault(whole_number(label), label)

        labels = map_cells(read, cells)
        if len(self._classes) > MAX_CLASSES:
            raise ValueError(
                f"the label column has more than the limit of {MAX_CLASSES:,} different values; "
                "name the column that holds each row's class"
            )
        return labels


def read_table(source: Source, **options: Any) -> Table:
    """Read a whole file as one `Table`. The options are those of `TableReader`.

    Args:
        source: A path, `"-"` for standard input, or a frame.
        **options: Passed to `TableReader`.
    """
    options.setdefault("chunk_rows", CHUNK_CELLS)
    with TableReader(source, **options) as reader:
        return reader.read()

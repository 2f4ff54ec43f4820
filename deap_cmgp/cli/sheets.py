"""The CSV files that `run` and `predict` write. Rows wait in a draft until they are published."""

import io
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, Self, TextIO

import numpy as np
import pandas as pd

from deap_cmgp.cli.console import report, say
from deap_cmgp.data import write_csv
from deap_cmgp.data.reading.cells import name_key


def own_name(name: str, columns: Sequence[str]) -> str:
    """Return what to call one of our columns, so that it is not taken for one of the user's.

    >>> own_name("row", ["size"]), own_name("row", ["Row"])
    ('row', 'cmgp row')
    """
    taken = set(map(name_key, columns))
    while name_key(name) in taken:
        name = f"cmgp {name}"
    return name


def beside_cells(
    ours: dict[str, Any], cells: pd.DataFrame, label: str, known: Sequence[str]
) -> pd.DataFrame:
    """Return our columns, then a label column, then the user's cells. `known` names are theirs."""
    labels = [
        name
        for name in cells
        if name_key(name) == name_key(label) and (name == label or name not in known)
    ]
    names = [*known, *cells.columns]
    front = {own_name(name, names): values for name, values in ours.items()}
    front[label] = cells[labels[0]].to_numpy() if labels else np.full(len(cells), "", object)
    return pd.concat(
        [pd.DataFrame(front), cells.drop(columns=labels[:1]).reset_index(drop=True)], axis=1
    )


class Sheet:
    """Rows for standard output: as CSV, or as the list `predictions` of one JSON object."""

    def __init__(self, *, as_json: bool = False) -> None:
        self.rows = 0
        self._as_json = as_json
        self._has_header = False
        self._draft: TextIO = self._new_draft()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._draft.close()

    def add(self, frame: pd.DataFrame) -> None:
        """Add rows to the draft."""
        if self._as_json:
            self._draft.write(",\n" if self.rows else '{"predictions": [\n')
            self._draft.write(",\n".join(map(json.dumps, frame.to_dict("records"))))
        else:
            write_csv(self._draft, frame, header=not self._has_header)
        self.rows, self._has_header = self.rows + len(frame), True

    def prepare(self) -> None:
        """Do what is slow, or may fail, before `publish`. Standard output is both."""
        self._draft.seek(0)
        sys.stdout.flush()
        shutil.copyfileobj(self._draft.buffer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        self._draft.seek(0)
        self._draft.truncate()

    def publish(self) -> None:
        """Put the draft's rows where the user will find them."""

    def _new_draft(self) -> TextIO:
        return tempfile.TemporaryFile("w+", encoding="utf-8", newline="")


class FileSheet(Sheet):
    """Rows for a new file. One that exists, or that anyone else has changed, is never written to.

    Attributes:
        paths: The files that hold rows: `path`, and then `path` with a number if it was changed.
    """

    def __init__(self, path: Path, *, even_empty: bool = True) -> None:
        if os.path.lexists(path):
            raise FileExistsError(
                f"{path} exists and may hold your labels, so it is not replaced; "
                "give another name, or delete it"
            )
        if not path.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {path.parent} to write {path.name} in")
        self.paths: list[Path] = []
        self._path, self._even_empty = path, even_empty
        self._draft_path = path.with_name(f".{path.name}.{os.getpid()}.draft")
        self._header = b""
        self._stamp: tuple[int, int] | None = None
        super().__init__()

    def __exit__(self, *_: object) -> None:
        self._draft.close()
        self._draft_path.unlink(missing_ok=True)

    def add(self, frame: pd.DataFrame) -> None:
        if not len(frame) and (self._header or not self._even_empty):
            return
        self._has_header = bool(self._draft.tell())  # Any draft may have to become a file.
        super().add(frame)
        self._header = self._header or _header_of(frame)

    def prepare(self) -> None:
        self._draft.flush()
        os.fsync(self._draft.fileno())

    def publish(self) -> None:
        if not self._draft.tell():
            return
        self._draft.close()
        if self.paths and _stamp(self.paths[-1]) == self._stamp:
            with open(self.paths[-1], "ab") as file:
                file.write(self._draft_path.read_bytes()[len(self._header) :])
        else:
            self.paths.append(free_path(self._path))
            self._draft_path.rename(self.paths[-1])
            if self.paths[-1] != self._path:
                say(f"{self._path} has been changed or moved, so rows now go to {self.paths[-1]}")
        self._stamp, self._draft = _stamp(self.paths[-1]), self._new_draft()

    def _new_draft(self) -> TextIO:
        return open(self._draft_path, "w", encoding="utf-8", newline="")


def free_path(path: Path) -> Path:
    """Return `path`, or the first of `name-2.csv`, `name-3.csv` and so on that does not exist."""
    paths = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(each for each in paths if not os.path.lexists(each))


def _header_of(frame: pd.DataFrame) -> bytes:
    write_csv(text := io.StringIO(), frame[:0])
    return text.getvalue().encode()


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


def conclude(out: Sheet, summary: dict[str, Any], lines: Sequence[str], *, as_json: bool) -> None:
    """Print a summary: as the result, unless the predictions are, and then beside them."""
    if isinstance(out, FileSheet):
        report(summary, lines, as_object=as_json)
    elif as_json:
        print(f"\n], {json.dumps(summary)[1:]}")
    else:
        for line in lines:
            say(line)

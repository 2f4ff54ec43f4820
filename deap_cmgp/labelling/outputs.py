"""Where predictions and requests go. Rows are held back until they are published."""

import os
import shutil
import tempfile
from codecs import BOM_UTF8
from itertools import count
from pathlib import Path
from typing import BinaryIO, Self

import pandas as pd

from deap_cmgp.data.reading.writing import csv_text
from deap_cmgp.labelling.reading import Notify
from deap_cmgp.storage.atomic import Draft, FilePath


class Output:
    """A place for rows. Subclass it to send them elsewhere than to a file or a DataFrame.

    A `Workflow` enters it as a context, adds rows, and then calls `prepare` and `publish`: once for
    a file, and for a pipe after each chunk. Rows that were never published must be dropped.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Drop the rows that were not published."""

    def add(self, frame: pd.DataFrame) -> None:
        """Hold more rows.

        Args:
            frame: The rows, perhaps none.
        """
        raise NotImplementedError

    def prepare(self) -> None:
        """Do what is slow, or may fail. If it fails, the model stays as it was."""

    def publish(self) -> None:
        """Put the held rows where the user will find them. The model is replaced next."""

    def retract(self) -> None:
        """Undo the last `publish` as far as can be, since the model could not be replaced."""


class FrameOutput(Output):
    """Rows for a DataFrame."""

    def __init__(self) -> None:
        self.parts: list[pd.DataFrame] = []

    def add(self, frame: pd.DataFrame) -> None:
        self.parts.append(frame)

    def frame(self) -> pd.DataFrame:
        """Return all the rows."""
        return joined(self.parts).reset_index(drop=True)


class FileOutput(Output):
    """Rows for a new CSV file. One that exists, or that anyone has changed, is never written to.

    Args:
        path: The file to make.
        optional: Make no file if there are no rows, and add a number to a name that is taken.
        notify: Is told when rows go to another file.

    Attributes:
        paths: The files that hold rows: `path`, and then `path` with a number if it was changed.
    """

    def __init__(
        self, path: FilePath, *, optional: bool = False, notify: Notify = lambda note: None
    ) -> None:
        self.path = path = _free_path(Path(path)) if optional else Path(path)
        if os.path.lexists(path):
            raise FileExistsError(
                f"{path} exists and may hold your labels, so it is not replaced; "
                "give another name, or delete it"
            )
        if not path.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {path.parent} to write {path.name} in")
        self.paths: list[Path] = []
        self._optional, self._notify = optional, notify
        self._header = b""
        self._stamp: tuple[int, int] | None = None
        self._draft: Draft | None = None
        self._size_before: int | None = None  # Of the file that the last `publish` changed.

    def __enter__(self) -> Self:
        self._draft = Draft(self.path)  # So that a folder which cannot be written fails at once.
        return self

    def __exit__(self, *_: object) -> None:
        if self._draft:
            self._draft.close()

    def add(self, frame: pd.DataFrame) -> None:
        """Add rows to a hidden draft."""
        if not len(frame) and (self._header or self._optional):
            return
        self._draft = self._draft or Draft(_free_path(self.path))
        with open(self._draft.path, "r+b") as file:
            is_first = not file.seek(0, os.SEEK_END)  # Any draft may have to become a file.
            file.write(content := csv_text(frame, header=is_first).encode())
            if not content.isascii():
                _mark_as_utf8(file)
        self._header = self._header or csv_text(frame[:0]).encode()

    def prepare(self) -> None:
        """Put the draft on the disk."""
        if self._draft:
            self._draft.sync()

    def publish(self) -> None:
        """Rename the draft, or add its rows to the file that an earlier draft became."""
        self._size_before = None
        if not self._draft or not self._draft.path.stat().st_size:
            return
        if not self._append(self._draft.path):
            self._draft.publish(path := _free_path(self.path))
            self.paths.append(path)
            self._size_before = 0
            if path != self.path:
                self._notify(f"{self.path} is changed, moved or in use, so rows now go to {path}")
        self._draft.close()
        self._stamp, self._draft = _stamp(self.paths[-1]), None

    def retract(self) -> None:
        """Remove the file that the last `publish` made, or the rows that it added."""
        if self._size_before == 0:
            self.paths.pop().unlink()
        elif self._size_before:
            os.truncate(self.paths[-1], self._size_before)
        self._size_before = None

    def _append(self, draft: Path) -> bool:
        """Add a draft's rows to the newest file, unless that has been changed or is in use."""
        if not self.paths or _stamp(self.paths[-1]) != self._stamp:
            return False
        content = draft.read_bytes()
        try:
            file = open(self.paths[-1], "r+b")  # noqa: SIM115
        except PermissionError:  # On Windows, a spreadsheet that shows the file holds it.
            return False
        with file:
            if content.startswith(BOM_UTF8):
                _mark_as_utf8(file)
            self._size_before = file.seek(0, os.SEEK_END)
            file.write(content.removeprefix(BOM_UTF8)[len(self._header) :])
        return True


def joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Join frames. Those without rows would change the columns' types."""
    return pd.concat(list(filter(len, frames)) or frames)


def _mark_as_utf8(file: BinaryIO) -> None:
    """Put a byte order mark in front, without which Excel would garble all but ASCII."""
    file.seek(0)
    if file.read(len(BOM_UTF8)) != BOM_UTF8:
        with tempfile.TemporaryFile() as marked:
            marked.write(BOM_UTF8)
            for source, target in ((file, marked), (marked, file)):
                file.seek(0)
                source.seek(0)
                shutil.copyfileobj(source, target)


def _free_path(path: Path) -> Path:
    """Return `path`, or the first of `name-2.csv`, `name-3.csv` and so on that does not exist."""
    paths = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(each for each in paths if not os.path.lexists(each))


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None

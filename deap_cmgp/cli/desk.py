"""A model file as the commands share it: locked while it changes, and in step with its outputs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from deap_cmgp.cli.console import say
from deap_cmgp.cli.sheets import Sheet
from deap_cmgp.cli.signals import uninterrupted
from deap_cmgp.data.reading.schema import Schema
from deap_cmgp.estimators import StreamClassifier, load, save
from deap_cmgp.estimators.table_classifier import TableClassifier


class Desk:
    """The model at `path`. Its `desk_` holds what only the commands need to remember."""

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))
        self.model: Any = None
        self._name = path
        self._stamp: tuple[int, ...] | None = None

    def open(self, *, stream: bool = False) -> Any:
        """Return the model, read again if another command has saved it since."""
        if (stamp := self._current_stamp()) != self._stamp:
            self.model, self._stamp = load(self._name), stamp
        if not isinstance(self.model, TableClassifier) or not hasattr(self.model, "preprocessor_"):
            raise ValueError(f"{self._name} does not hold a fitted classifier")
        if stream and not isinstance(self.model, StreamClassifier):
            kind = type(self.model).__name__
            raise ValueError(f"{self._name} holds a {kind}, which can only 'predict' and 'show'")
        return self.model

    @property
    def notes(self) -> dict[str, Any]:
        """Plain data that is saved with the model."""
        return vars(self.model).setdefault("desk_", {})

    @property
    def schema(self) -> Schema:
        """The columns that the model reads: of the file it was fitted on, or of its table."""
        columns = self.model.preprocessor_.encoder.columns
        kinds = ("text" if is_text else "numeric" for is_text in columns.is_text)
        features = [{"name": n, "kind": k} for n, k in zip(columns.names, kinds, strict=True)]
        label = "true label" if "label" in map(str.lower, columns.names) else "label"
        own = {
            "features": features,
            "columns": [*columns.names, label],
            "label": label,
            "spellings": {},
        }
        stored = self.notes.get("schema", own)
        return stored if len(stored["features"]) == len(features) else own

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other commands from changing the model, waiting for them if need be."""
        if not self.path.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {self.path.parent}")
        lock = filelock.FileLock(self._beside("lock"))
        try:
            lock.acquire(timeout=1)
        except filelock.Timeout:
            say(f"Waiting for another command to finish with {self._name}...")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def commit(self, sheets: Sequence[Sheet] = ()) -> None:
        """Publish the sheets and the model together. The slow part comes first, and aside."""
        draft = self._beside("next")
        try:
            draft.touch()
            if self.path.exists():
                draft.chmod(self.path.stat().st_mode)
            save(self.model, draft)
            for sheet in sheets:
                sheet.prepare()
            with uninterrupted():
                for sheet in sheets:
                    sheet.publish()
                draft.replace(self.path)
            self._stamp = self._current_stamp()
        finally:
            draft.unlink(missing_ok=True)

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(f".{self.path.name}.{suffix}")

    def _current_stamp(self) -> tuple[int, ...]:
        status = self._name.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size

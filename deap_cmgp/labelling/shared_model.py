"""A model file as processes share it: locked while it changes, and in step with its outputs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import filelock

from deap_cmgp.data.reading.naming import Schema, feature_kinds, make_schema
from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.estimators.table_classifier import TableClassifier
from deap_cmgp.labelling.outputs import Output
from deap_cmgp.labelling.reading import Notify
from deap_cmgp.labelling.signals import uninterrupted
from deap_cmgp.storage import load, save
from deap_cmgp.storage.atomic import Draft


class SharedModel:
    """The model at `path`, which other processes may replace at any time that it is not locked."""

    def __init__(self, path: Path, notify: Notify) -> None:
        self._path, self._notify = path, notify
        self._model: Any = None
        self._stamp: tuple[int, ...] | None = None

    def read(self) -> Any:
        """Return the model, loaded again if it has been saved since."""
        if (stamp := self._current_stamp()) != self._stamp:
            self._model, self._stamp = load(self._path), stamp
        is_fitted = hasattr(self._model, "preprocessor_")
        if not is_fitted or not isinstance(self._model, TableClassifier):
            raise ValueError(f"{self._path} does not hold a fitted classifier")
        return self._model

    def read_stream(self) -> StreamClassifier:
        """Return the model, which must be one that can be run and taught."""
        if not isinstance(model := self.read(), StreamClassifier):
            kind = type(model).__name__
            raise ValueError(f"{self._path} holds a {kind}, which can only 'predict' and be read")
        return model

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes from changing the model, waiting for them if need be."""
        path = Path(os.path.realpath(self._path))
        if not path.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {path.parent}")
        # The lock file stays, and taking it needs write access, so every account has that.
        lock = filelock.FileLock(path.with_name(f".{path.name}.lock"), mode=0o666)
        try:
            lock.acquire(timeout=1)
        except filelock.Timeout:
            self._notify(f"Waiting for another command to finish with {self._path}...")
            lock.acquire()
        except PermissionError as error:
            if not os.path.exists(lock.lock_file):
                raise
            raise PermissionError(
                f"this account cannot write {lock.lock_file}; delete it while no command runs"
            ) from error
        try:
            yield
        except BaseException:
            self._stamp = None  # The model in memory may have changes that the file has not.
            raise
        finally:
            lock.release()

    def publish(self, model: StreamClassifier, outputs: Sequence[Output] = ()) -> None:
        """Publish the outputs and the model together. The slow part comes first, and aside."""
        with Draft(self._path) as draft:
            save(model, draft.path)
            draft.sync()
            for output in outputs:
                output.prepare()
            with uninterrupted(), ExitStack() as undo:
                for output in outputs:
                    output.publish()
                    undo.callback(output.retract)
                draft.publish()
                undo.pop_all()
        self._model, self._stamp = model, self._current_stamp()

    def _current_stamp(self) -> tuple[int, ...]:
        status = self._path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size


def schema_of(model: Any) -> Schema:
    """Return the columns that a model reads: of the file it was fitted on, or of its table."""
    columns = model.preprocessor_.encoder.columns
    stored = model.record_.schema if hasattr(model, "record_") else None
    if stored and list(feature_kinds(stored)) == columns.names:
        return stored
    kinds = ("text" if is_text else "numeric" for is_text in columns.is_text)
    label = "true label" if "label" in map(str.lower, columns.names) else "label"
    return make_schema(dict(zip(columns.names, kinds, strict=True)), [*columns.names, label], label)

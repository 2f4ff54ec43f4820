"""Writing a file aside and renaming it, so that its name never holds half of it."""

import os
import stat
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Self

if sys.platform != "win32":
    import fcntl


FilePath = str | os.PathLike[str]

_DRAFT_NAME = ".deap-cmgp-*.draft"


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield an empty file to write, which replaces `path` unless the block raises."""
    if Path(path).match(_DRAFT_NAME):  # Its owner will publish it, and must keep its lock on it.
        yield Path(path)
        return
    with Draft(path) as draft:
        yield draft.path
        draft.sync()
        draft.publish()


class Draft:
    """A hidden file to write, `path`, which is removed on leaving `with` unless it was published.

    It then replaces `target`: a symbolic link is followed, and the mode is kept. To change several
    files together, write and `sync` each draft, and then `publish` each. Making a draft removes
    those that killed processes have left in its folder.
    """

    def __init__(self, target: FilePath) -> None:
        self.target = Path(os.path.realpath(target))
        folder = self.target.parent
        if not folder.is_dir():
            raise FileNotFoundError(f"there is no folder {folder} to save {self.target.name} in")
        _clear_abandoned(folder)
        self._mode = stat.S_IMODE(self.target.stat().st_mode) if self.target.exists() else None
        while not self._create(folder):
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def sync(self) -> None:
        """Put what was written on the disk. This is the part that is slow, or may fail."""
        os.fsync(self._file.fileno())
        if self._mode is not None:
            self.path.chmod(self._mode)

    def publish(self, target: Path | None = None) -> None:
        """Rename the draft to its target, or to another `target` in the same folder."""
        if sys.platform == "win32":
            self._file.close()  # Windows does not rename an open file.
        try:
            self.path.replace(target := target or self.target)
        except PermissionError:
            raise PermissionError(
                f"{target} cannot be replaced, and is as it was. If another program has it open, "
                "close it there and try again"
            ) from None

    def close(self) -> None:
        """Remove the draft, unless it was published."""
        self._file.close()
        self.path.unlink(missing_ok=True)

    def _create(self, folder: Path) -> bool:
        """Make the file and lock it. Return False if it was cleared before it was locked."""
        self.path = folder / _DRAFT_NAME.replace("*", uuid.uuid4().hex)
        mode = 0o666 if self._mode is None else self._mode | 0o600
        try:
            self._file = open(self.path, "xb", opener=partial(os.open, mode=mode))  # noqa: SIM115
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.target)) from None
        if sys.platform != "win32":
            with suppress(OSError):  # A file system without locks has no drafts cleared either.
                fcntl.flock(self._file, fcntl.LOCK_EX)
        return self.path.exists()


def _clear_abandoned(folder: Path) -> None:
    """Remove the drafts that no process holds, as far as this account may."""
    for path in folder.glob(_DRAFT_NAME):
        with suppress(OSError):
            if sys.platform == "win32":
                path.unlink()  # This fails while its writer has it open.
            elif path.is_file():
                with open(path, "rb") as file:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                    path.unlink()

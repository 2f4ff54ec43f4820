"""Saving tables and pictures in an `--out` folder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from deap_cmgp.cli.console import say


def prepare_folder(folder: Path | None, files: Iterable[str], source: str | None = None) -> None:
    """Find out before a long run, not after it, whether its results can be saved."""
    if folder is None:
        return
    for path in (folder / name for name in files):
        if source and source != "-" and path.exists() and path.samefile(source):
            raise ValueError(f"--out would replace the input, {source}: choose another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OSError(f"cannot use {folder} as the --out folder: {error.strerror}") from error


@contextmanager
def saving(folder: Path) -> Iterator[Path]:
    """Yield a place to write files, and then move them to `folder`, so none is half-written."""
    with TemporaryDirectory(dir=folder) as aside:
        yield Path(aside)
        names = sorted(path.name for path in Path(aside).iterdir())
        for name in names:
            Path(aside, name).replace(folder / name)
    say(f"Saved {', '.join(names)} in {folder}")


@contextmanager
def drawing(path: Path, inches: tuple[float, float], title: str = "") -> Iterator[Any]:
    """Yield a figure, and then save it. Unlike one made by pyplot, it needs no display."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=inches, dpi=150, layout="constrained")
    if title:
        figure.suptitle(title, parse_math=False)
    yield figure
    figure.savefig(path)

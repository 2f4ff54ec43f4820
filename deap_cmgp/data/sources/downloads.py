"""Finding a public data file on this machine, or downloading it once."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

import pooch

Folder = str | os.PathLike[str] | None


class RemoteFile(NamedTuple):
    """A file's path inside the data folder, where it is published, and its SHA-256."""

    path: str
    url: str
    sha256: str


def folders(data_home: Folder = None) -> list[Path]:
    """Return where data is looked for: `data_home`, or `$DEAP_CMGP_DATA` and then the cache."""
    if data_home is not None:
        return [Path(data_home).expanduser()]
    named = [os.environ["DEAP_CMGP_DATA"]] if os.environ.get("DEAP_CMGP_DATA") else []
    return [*(Path(name).expanduser() for name in named), Path(pooch.os_cache("deap-cmgp"))]


def find(path: str, data_home: Folder = None) -> Path | None:
    """Return the file at `path` in the first data folder that has it, or None.

    Args:
        path: Its path inside the data folder.
        data_home: The folder of data. None is `$DEAP_CMGP_DATA`, and then a cache.
    """
    return next((folder / path for folder in folders(data_home) if (folder / path).is_file()), None)


def fetch(file: RemoteFile, data_home: Folder = None, *, download: bool = True) -> Path:
    """Return a checked copy of `file`. A download is kept only when it is whole and correct.

    Args:
        file: What to get.
        data_home: The folder of data. None is `$DEAP_CMGP_DATA`, and then a cache.
        download: Whether a missing file may be downloaded.
    """
    if found := find(file.path, data_home):
        if pooch.file_hash(str(found)) != file.sha256:
            raise ValueError(f"{found} is damaged or is another file: replace it with {file.url}")
        return found
    wanted, target = (folders(data_home)[i] / file.path for i in (0, -1))
    advice = f"Get {file.url} and save it as {wanted}"
    if not download:
        raise FileNotFoundError(f"{file.path} is not on this machine. {advice}")
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty())
    try:
        pooch.retrieve(file.url, file.sha256, target.name, target.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        cause = "it arrived damaged" if isinstance(error, ValueError) else type(error).__name__
        raise OSError(f"could not download {file.path} ({cause}). {advice}") from error
    return target

"""Model files: a ZIP archive of one JSON description and plain arrays. Loading one runs no code."""

import json
import os
import uuid
import zipfile
import zlib
from pathlib import Path
from typing import Any

from deap_cmgp.estimators.plain_data import Packer, Unpacker

__all__ = ["FORMAT_VERSION", "MAX_FILE_BYTES", "load", "save"]

FORMAT, FORMAT_VERSION = "deap-cmgp", 1
MAX_FILE_BYTES = 1 << 30
"""The most that a model file may hold, once decompressed."""
MAX_DESCRIPTION_BYTES = 1 << 27
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
    RuntimeError,
    OverflowError,
)

FilePath = str | os.PathLike[str]


class _Refusal(ValueError):
    """A file that is whole, but not one to open."""


def save(model: Any, path: FilePath) -> None:
    """Write an estimator, or a checkpoint, so that `path` is always either the old or the new file.

    A checkpoint is a `cmgp.Evolution`, an `xcs.Population`, a `stream.StreamState`, a team, a
    logbook or a random generator, or lists and dicts of these and plain values.

    Raises:
        TypeError: Some part is code and not data, such as a preset of your own. It is named.
    """
    packer = Packer()
    description = json.dumps(
        {"format": FORMAT, "version": FORMAT_VERSION, "content": packer.pack(model, "model")}
    )
    if (
        len(description) > MAX_DESCRIPTION_BYTES
        or len(description) + len(packer.arrays) > MAX_FILE_BYTES
    ):
        raise ValueError(f"the model is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise FileNotFoundError(f"there is no folder {target.parent} to save {target.name} in")
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.writestr("model.json", description)
                archive.writestr("arrays.bin", packer.arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load(path: FilePath) -> Any:
    """Read what `save` wrote.

    Raises:
        ValueError: The file is damaged, foreign, too large, or from a newer release.
    """
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _read(archive)
        except _Refusal as refusal:
            raise ValueError(f"{path} {refusal}") from None
        except (*_DAMAGE, OSError) as error:
            raise ValueError(
                f"{path} is not a deap-cmgp model file, or is truncated or damaged ({error})"
            ) from error


def _read(archive: zipfile.ZipFile) -> Any:
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    if sum(sizes.values()) > MAX_FILE_BYTES or sizes["model.json"] > MAX_DESCRIPTION_BYTES:
        raise _Refusal(f"is too large: the limit is {MAX_FILE_BYTES >> 20} MiB, decompressed")
    with archive.open("model.json") as member:
        description = json.loads(member.read(sizes["model.json"]))
    if description["format"] != FORMAT:
        raise _Refusal("is not a deap-cmgp model file")
    if description["version"] > FORMAT_VERSION:
        raise _Refusal(
            f"has format version {description['version']}, from a newer release; this one reads up "
            f"to version {FORMAT_VERSION}, so upgrade deap-cmgp"
        )
    with archive.open("arrays.bin") as member:
        return Unpacker(member.read(sizes["arrays.bin"])).unpack(description["content"])

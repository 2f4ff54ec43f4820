"""The ZIP archive around a model: JSON descriptions and `.npy` arrays, within size limits."""

import io
import json
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from deap_cmgp.storage import atomic

MAX_FILE_BYTES = 1 << 30
"""The most that a model file may hold, once decompressed."""
MAX_JSON_BYTES = 1 << 27


class Refusal(ValueError):
    """A file that is whole, but not one to open."""


def write(path: Path, members: dict[str, Any]) -> None:
    """Replace `path` with an archive of `members`: arrays and JSON values, by name."""
    contents = {name: _as_bytes(value) for name, value in members.items()}
    if _is_too_large({name: len(content) for name, content in contents.items()}):
        raise ValueError(f"the model is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    with atomic.replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content, zipfile.ZIP_DEFLATED, compresslevel=1)


def read(archive: zipfile.ZipFile) -> dict[str, Any]:
    """Return the members by name: JSON parsed, `.npy` as arrays, and anything else as bytes."""
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    if _is_too_large(sizes):
        raise Refusal(f"is too large: the limit is {MAX_FILE_BYTES >> 20} MiB, decompressed")
    members = {}
    for name, size in sizes.items():
        with archive.open(name) as member:
            parse: Any = {".json": json.loads, ".npy": _array}.get(Path(name).suffix, bytes)
            members[name] = parse(member.read(size))
    return members


def _is_too_large(sizes: dict[str, int]) -> bool:
    described = sum(size for name, size in sizes.items() if name.endswith(".json"))
    return sum(sizes.values()) > MAX_FILE_BYTES or described > MAX_JSON_BYTES


def _as_bytes(value: Any) -> bytes:
    if not isinstance(value, np.ndarray):
        return json.dumps(value, allow_nan=False, separators=(",", ":")).encode()
    file = io.BytesIO()
    np.lib.format.write_array(file, value, (1, 0), allow_pickle=False)
    return file.getvalue()


def _array(content: bytes) -> np.ndarray:
    # Not `np.load`, which allocates what the header claims before it reads.
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, is_by_column, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.kind not in "biuf" or min(shape, default=0) < 0:
        raise ValueError(f"an array must hold numbers, not {dtype} of shape {shape}")
    flat = np.frombuffer(content, dtype, math.prod(shape), file.tell())
    return flat.astype(dtype.newbyteorder("=")).reshape(shape, order="F" if is_by_column else "C")

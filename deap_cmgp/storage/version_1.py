"""Reading the tagged lists of format version 1, and describing the same data in version 2.

This goes from data to data: it names none of today's classes or attributes.
"""

import math
from typing import Any

import numpy as np

from deap_cmgp.storage.description import Entry
from deap_cmgp.storage.version_1_objects import RENAMED_OPERATORS, converted


def migrated(members: dict[str, Any]) -> Any:
    """Return what the members of a version 1 archive hold, as the decoded data of version 2."""
    return _Decoder(members["arrays.bin"]).value(members["model.json"]["content"])


class _Decoder:
    """Turns tagged lists into plain values, with an `Entry` for anything else."""

    def __init__(self, arrays: bytes) -> None:
        self._arrays, self._unread = arrays, len(arrays)
        self._shared: list[Any] = []

    def value(self, packed: Any) -> Any:
        match packed:
            case None | bool() | int() | float() | str():
                return packed
            case ["constant", name]:
                return Entry(named=_constant(*name.split(" ")))
            case ["again", number]:
                return self._shared[number]
        value = self._new(packed)
        self._shared.append(value)
        return value

    def _new(self, packed: Any) -> Any:
        match packed:
            case ["array", dtype, shape, start] if (
                np.dtype(dtype).kind in "biuf" and min(shape, default=0) >= 0
            ):
                flat = np.frombuffer(self._arrays, dtype, math.prod(shape), start)
                self._unread -= flat.nbytes
                if self._unread >= 0:
                    return flat.reshape(shape).astype(flat.dtype.newbyteorder("="))
            case ["list", items]:
                return list(map(self.value, items))
            case ["tuple", items]:
                return tuple(map(self.value, items))
            case ["objects", items]:
                return Entry(cells=list(map(self.value, items)))
            case ["dict", pairs]:
                return {self.value(key): self.value(value) for key, value in pairs}
            case ["Random", state]:
                _, words, gauss = self.value(state)
                words = np.array(words, np.uint32)
                return Entry(kind="python generator", words=words, next_gaussian=gauss)
            case ["Generator", state]:
                return Entry(kind="numpy generator", state=self.value(state))
            case ["RandomState", state]:
                return Entry(kind="numpy legacy generator", state=self.value(state))
            case ["execute", iset]:
                return self.value(iset)
            case ["object", name, items, fields]:
                items = [self.value(item) for item in items or ()]
                return converted(name, items, {k: self.value(v) for k, v in fields.items()})
        raise ValueError(f"unknown entry {str(packed)[:40]}")


def _constant(sort: str, name: str) -> str:
    if sort == "operator":
        return f"operator {RENAMED_OPERATORS.get(name, name)}"
    return f"{sort if name in ('tuned', 'thesis', 'literal') else 'method'} {name}"

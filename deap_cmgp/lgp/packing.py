"""A population's instructions as one array, for compiled code."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types

from deap_cmgp.compiled import IS_COMPILING, object_kernel
from deap_cmgp.lgp.instructions import RECORD, Instruction

Programs = Sequence[Sequence[Instruction]]
_WORDS = RECORD.itemsize // 8
_External: Any = types.ExternalFunction


# From CPython's stable interface. `bytes.join` would take longer than running the programs.
_item = _External("PyList_GetItem", types.intp(types.intp, types.intp))
_length = _External("PyList_Size", types.intp(types.intp))
_size = _External("PyBytes_Size", types.intp(types.intp))
_bytes = _External("PyBytes_AsString", types.CPointer(types.uint64)(types.intp))
_clear_error = _External("PyErr_Clear", types.void())


def joined(programs: Programs) -> tuple[np.ndarray, np.ndarray]:
    """Return all instructions as records, end to end, and where each program starts."""
    lists = list(programs)
    if not all(issubclass(kind, list) for kind in set(map(type, lists))):
        lists = list(map(list, lists))
    code, starts = np.empty(sum(map(len, lists)), RECORD), np.zeros(len(lists) + 1, np.int64)
    if not IS_COMPILING:
        code[:] = np.frombuffer(b"".join(map(b"".join, lists)), RECORD)
        starts[1:] = np.cumsum(list(map(len, lists)))
    elif not _copy(id(lists), code.view(np.uint64), starts):
        raise TypeError("expected a list of programs, each a list of instructions")
    return code, starts


@object_kernel
def _copy(programs: int, words: np.ndarray, starts: np.ndarray) -> bool:
    """Fill `words` and `starts`, and say whether every item was an instruction."""
    n = 0
    for i in range(len(starts) - 1):
        program = _item(programs, i)
        for position in range(_length(program)):
            instruction = _item(program, position)
            if _size(instruction) != 8 * _WORDS or _WORDS * n == len(words):
                _clear_error()
                return False
            source = _bytes(instruction)
            for word in range(_WORDS):
                words[_WORDS * n + word] = source[word]
            n += 1
        starts[i + 1] = n
    return True

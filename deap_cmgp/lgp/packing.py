"""A population's instructions as one array, for compiled code."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import carray, types
from numba.core.typing import signature

from deap_cmgp.compiled import object_kernel
from deap_cmgp.lgp.instructions import RECORD, Instruction

Programs = Sequence[Sequence[Instruction]]
_WORDS = RECORD.itemsize // 8


def _cpython(name: str, result: Any, *arguments: Any) -> Any:
    return types.ExternalFunction(name, signature(result, *arguments))


# From CPython's stable interface. `bytes.join` would take longer than running the programs.
_item = _cpython("PyList_GetItem", types.intp, types.intp, types.intp)
_length = _cpython("PyList_Size", types.intp, types.intp)
_size = _cpython("PyBytes_Size", types.intp, types.intp)
_bytes = _cpython("PyBytes_AsString", types.CPointer(types.uint64), types.intp)
_clear_error = _cpython("PyErr_Clear", types.void)


def joined(programs: Programs) -> tuple[np.ndarray, np.ndarray]:
    """Return all instructions as records, end to end, and where each program starts."""
    lists = [program if isinstance(program, list) else list(program) for program in programs]
    words, starts = _copied(id(lists), len(lists))
    if starts[-1] < 0:
        raise TypeError("expected a list of programs, each a list of instructions")
    return words.view(RECORD), starts


@object_kernel
def _copied(programs: int, n: int) -> tuple[np.ndarray, np.ndarray]:
    starts = np.zeros(n + 1, np.int64)
    for i in range(n):
        starts[i + 1] = starts[i] + _length(_item(programs, i))
    words = np.empty(_WORDS * starts[n], np.uint64)
    for i in range(n):
        program = _item(programs, i)
        for position in range(starts[i], starts[i + 1]):
            instruction = _item(program, position - starts[i])
            if _size(instruction) != 8 * _WORDS:
                _clear_error()
                starts[n] = -1
                return words, starts
            source = carray(_bytes(instruction), _WORDS)
            for word in range(_WORDS):
                words[_WORDS * position + word] = source[word]
    return words, starts

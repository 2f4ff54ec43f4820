"""A user's own operators, as machine code that the interpreter calls by its address."""

import ctypes
import pickle
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import cloudpickle
import numba
import numpy as np
from llvmlite import ir
from numba import types

from deap_cmgp.compiled import IS_COMPILING, primitive
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.operators import Operator

# Each takes two blocks of doubles and their length, and writes its results over the first.
_DOUBLES = ctypes.POINTER(ctypes.c_double)
_Callback = ctypes.CFUNCTYPE(None, _DOUBLES, _DOUBLES, ctypes.c_ssize_t)
_SIGNATURE = types.void(types.CPointer(types.float64), types.CPointer(types.float64), types.intp)

STACKED = 512  # The most rows that an operator is given at a time.
_compiled: dict[Any, Any] = {}
_NONE = np.empty(0, np.intp)
_thread = threading.local()  # An exception cannot pass through compiled code, so it waits here.


def addresses_of(iset: InstructionSet) -> np.ndarray:
    """Return the address of each operator that was added to `iset`, for a kernel to call."""
    if len(iset.operators) == len(op.OPERATORS):
        return _NONE
    _thread.in_use = routines = list(map(_routine, iset.own_operators))  # The cache may drop them.
    return np.array([ctypes.cast(routine, ctypes.c_void_p).value for routine in routines], np.intp)


def raise_failure() -> None:
    """Raise what a user's operator raised during this thread's last kernel, if anything."""
    if error := vars(_thread).pop("error", None):
        raise error


@primitive(lambda: np.empty(STACKED))
def on_stack(context: Any) -> Any:
    """In a kernel, return a pointer to room for `STACKED` doubles."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(ir.DoubleType(), STACKED)

    return types.CPointer(types.float64)(), generate


def _call(address: int, first: np.ndarray, second: np.ndarray, n: int) -> None:
    _Callback(int(address))(first.ctypes.data_as(_DOUBLES), second.ctypes.data_as(_DOUBLES), n)


@primitive(_call)
def call_address(context: Any, address: Any, first: Any, second: Any, n: Any) -> Any:
    """In a kernel, call the routine at `address` with pointers to two blocks of `n`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        block = ir.DoubleType().as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [block, block, arguments[3].type])
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return types.void(address, first, second, n), generate


@lru_cache(256)
def _routine(operator: Operator) -> Any:
    """Return the operator compiled if that works and gives the same, and else a callback."""
    callback = _Callback(_calling_python(operator))
    key: Any = operator
    with suppress(Exception):
        # A pool sends a new copy of a script's function with each call, so its content is the key.
        # One that can be imported is pickled only by its name, which a reload would keep.
        if pickle.loads(content := cloudpickle.dumps(operator)) != operator:
            key = content
    if key not in _compiled:
        if len(_compiled) == 256:
            _compiled.clear()
        _compiled[key] = IS_COMPILING and _compile(operator, callback)
    return _compiled[key] or callback


def _compile(operator: Operator, callback: Any) -> Any:
    forms: list[Any] = [_by_element, _by_block]
    if op.is_on_floats(operator):  # Compiled, `math.log` raises nothing for it to catch.
        forms = [] if op.catches_errors(operator.function) else [partial(_on_floats, callback)]
    try:
        for form in forms:
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                compiled = numba.cfunc(_SIGNATURE, error_model="numpy")(form(operator))
                routine: Any = compiled.ctypes
                routine.owners = compiled, callback  # The machine code lasts as long as they do.
                if np.allclose(_probed(routine), _probed(callback)):
                    return routine
        return None
    finally:
        vars(_thread).pop("error", None)


def _probed(routine: Any) -> np.ndarray:
    a, b = op.PROBE.copy()
    for i in range(len(a)):  # One at a time, since some may fail.
        routine(a[i:].ctypes.data_as(_DOUBLES), b[i:].ctypes.data_as(_DOUBLES), 1)
    return op.protect(a)


def _of_two(operator: Operator, errors: Any = "numpy") -> Callable[[Any, Any], Any]:
    function: Any = operator.function
    if hasattr(function, "__code__") and not hasattr(function, "py_func"):
        function = numba.njit(error_model=errors)(function)
    both = (lambda a, b: function(a, b)) if operator.arity == 2 else (lambda a, b: function(b))
    return numba.njit(error_model=errors)(both)


def _on_floats(callback: Any, operator: Operator) -> Callable[..., None]:
    """Python gets a row that fails, has no finite result, or might overflow a 64-bit integer."""
    function = _of_two(operator, "python")

    def routine(first: Any, second: Any, n: int) -> None:
        a, b = numba.carray(first, n), numba.carray(second, n)
        for i in range(n):
            try:
                value = np.float64(function(a[i], b[i]))
            except Exception:
                value = np.float64(np.nan)
            if np.isfinite(value) and max(abs(a[i]), abs(b[i])) <= op.LIMIT:
                a[i] = value
            else:
                callback(a[i:].ctypes, b[i:].ctypes, 1)

    return routine


def _by_element(operator: Operator) -> Callable[..., None]:
    function = _of_two(operator)

    def routine(a: Any, b: Any, n: int) -> None:
        for i in range(n):
            a[i] = function(a[i], b[i])

    return routine


def _by_block(operator: Operator) -> Callable[..., None]:
    function = _of_two(operator)

    def routine(a: Any, b: Any, n: int) -> None:
        results = function(numba.carray(a, n), numba.carray(b, n))
        for i in range(n):
            a[i] = results[i]

    return routine


def _calling_python(operator: Operator) -> Callable[..., None]:
    def routine(first: Any, second: Any, n: int) -> None:
        a, b = (np.ctypeslib.as_array(block, (n,)) for block in (first, second))
        try:
            a[:] = op.evaluate(operator, *(a.copy(), b.copy())[-operator.arity :])
        except BaseException as error:
            _thread.error = error

    return routine

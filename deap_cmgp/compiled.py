"""How the library's hot loops are compiled, and cached on disk."""

import gc
import logging
import multiprocessing
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic, overload, register_jitable

IS_COMPILING = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]
_PACKAGE = Path(__file__).parent
# Parsing every module would add a quarter of a second to each start.
_IMPORT = re.compile(r"^ *(?:from|import) (deap_cmgp[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)
# No fast-math: a row's result must not depend on where it falls in a vectorised loop.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": False, "no_cfunc_wrapper": True}
_AS_PART: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}
_SUMMING = {"fastmath": {"reassoc"}}
_cache_failed = False


def _compiler(**own: Any) -> Callable[[Any], Any]:
    """Return a decorator for a function that both Python and other kernels may call."""
    options = _OPTIONS | own

    def decorate(function: Any) -> Any:
        if not IS_COMPILING:
            return np.errstate(all="ignore")(function)  # Compiled code does not warn either.
        call = _cached(function, options)
        as_part: Any = options | _AS_PART
        overload(call, jit_options=as_part, strict=False)(lambda *_: function)
        return call

    return decorate


def _inliner(**own: Any) -> Callable[[Any], Any]:
    return register_jitable(**_OPTIONS | own, **_AS_PART, _nrt=False)


def _cached(function: Any, options: dict[str, Any]) -> Any:
    """Compile a function on its first call, through a cache that is never a cause of failure."""
    # numba watches only a kernel's own file, though other files' constants and functions are
    # compiled into it. So their digest joins the name under which it is cached.
    source, name = Path(function.__code__.co_filename), function.__qualname__
    try:
        digest = _digest(source)  # Never remembered, since a module may be edited and reloaded.
        function.__qualname__ += f"_{digest}"
        compiled: Any = numba.njit(cache=True, **options)(function)
        _remove_outdated(Path(compiled.stats.cache_path), source, digest)
    except (OSError, RuntimeError):  # numba raises the second when it finds no folder.
        _report_no_cache("no folder for it can be written")
        compiled = numba.njit(**options)(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*arguments)
        except Exception as error:  # Unpickling a damaged file may raise anything.
            compiled = _recovered(compiled, options, arguments, error)
        return compiled(*arguments)

    call.__qualname__ = name
    return call


def _recovered(compiled: Any, options: dict[str, Any], arguments: Any, error: Exception) -> Any:
    """Return what to call instead of a kernel whose cache has failed. Raise any other `error`."""
    is_ready = tuple(map(numba.typeof, arguments)) in compiled.signatures
    if not isinstance(error, OSError):
        if is_ready or isinstance(error, numba.NumbaError):
            raise error
        with suppress(OSError):
            compiled.recompile()  # This empties its cache.
            return compiled
    _report_no_cache(f"{compiled.stats.cache_path}: {getattr(error, 'strerror', 'it is damaged')}")
    return compiled if is_ready else numba.njit(**options)(compiled.py_func)


@cache
def _remove_outdated(folder: Path, source: Path, digest: str) -> None:
    """Remove what was compiled from other versions of a module, or from deleted modules."""
    for path in folder.glob("*.nb[ic]"):
        module = path.name.partition(".")[0]
        is_own = module == source.stem
        if digest not in path.name if is_own else not source.with_stem(module).exists():
            with suppress(OSError):
                path.unlink()


def _digest(path: Path) -> str:
    """A digest of a module, and of the package's modules that it imports, directly or not."""
    sources, due = {}, [path]
    while due:
        if (path := due.pop()) not in sources:
            sources[path] = path.read_bytes()
            due += _imported_files(sources[path])
    return blake2b(b"\0".join(sorted(sources.values())), digest_size=8).hexdigest()


@cache
def _imported_files(source: bytes) -> list[Path]:
    """The package's files that `source` imports from. The linter forbids relative imports."""
    files = []
    for module, names in _IMPORT.findall(source.decode()):
        members = re.findall(r"\w+", names) or [""]
        files += [_file(f"{module}.{name}".rstrip(".")) or _file(module) for name in members]
    return [file for file in files if file]


def _file(module: str) -> Path | None:
    path = _PACKAGE.joinpath(*module.split(".")[1:])
    return next(filter(Path.is_file, [path / "__init__.py", path.with_suffix(".py")]), None)


def _report_no_cache(reason: str) -> None:
    global _cache_failed
    if not _cache_failed and multiprocessing.parent_process() is None:  # Not once a worker.
        logging.getLogger(__name__).warning(
            "deap-cmgp is compiling without a cache (%s), so every run starts slowly. "
            "Set NUMBA_CACHE_DIR to a folder of your own.",
            reason,
        )
    _cache_failed = True


class _Watcher(event.Listener):
    """Announces that compiling has begun, and pauses the garbage collector, which saves a tenth."""

    def __init__(self) -> None:
        self.callbacks: list[Callable[[], Any]] = []
        self._was_collecting: list[bool] = []

    def on_start(self, started: event.Event) -> None:
        self._was_collecting.append(gc.isenabled())
        while self.callbacks and not _cache_failed:
            self.callbacks.pop()()
        if str(started.data["dispatcher"].py_func.__module__).startswith("deap_cmgp."):
            gc.disable()

    def on_end(self, _: event.Event) -> None:
        if self._was_collecting.pop():
            gc.enable()


event.register("numba:compile", _watcher := _Watcher())


@contextmanager
def on_compile(callback: Callable[[], Any]) -> Iterator[None]:
    """Call `callback` as the first kernel is compiled for the cache, instead of loaded from it."""
    _watcher.callbacks.append(callback)
    try:
        yield
    finally:
        with suppress(ValueError):
            _watcher.callbacks.remove(callback)


kernel = _compiler(nogil=True, _nrt=True)
# For a loop that creates no array. It counts no references, so it compiles and runs sooner.
bare_kernel = _compiler(nogil=True, _nrt=False)
# For a part of a kernel, which creates no array either. From Python, it runs as plain Python.
inlined = _inliner()
# For sums over a training sample. Reordering them lets them vectorise, the same way in every run.
summing_kernel = _compiler(nogil=True, **_SUMMING)
summing_inlined = _inliner(**_SUMMING)
# For a bare loop that reads Python objects, and so must keep other threads out.
object_kernel = _compiler(_nrt=False)


def primitive(in_python: Callable[..., Any]) -> Any:
    """Mark a function that writes machine code itself. Kernels call it without its first argument.

    Args:
        in_python: What is called in its place while nothing is compiled.
    """
    return intrinsic if IS_COMPILING else lambda _: in_python


@inlined
def fill(row: Any, value: Any) -> None:
    """In a kernel, set all of a row to one value. `row.fill` takes much longer to compile."""
    for i in range(len(row)):
        row[i] = value


@inlined
def copy_into(target: Any, source: Any) -> None:
    """In a kernel, fill a row from the start of another. A slice takes much longer to compile."""
    for i in range(len(target)):
        target[i] = source[i]

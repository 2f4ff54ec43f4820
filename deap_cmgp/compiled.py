"""How the library's hot loops are compiled, and cached on disk."""

import gc
import logging
import multiprocessing
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import binding as llvm
from numba import types
from numba.core import caching, codegen, compiler, event
from numba.core.registry import cpu_target
from numba.core.typing import templates
from numba.extending import intrinsic, lower_builtin

IS_COMPILING = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]
_PACKAGE = Path(__file__).parent
# Parsing every module would add a quarter of a second to each start.
_IMPORT = re.compile(r"^ *(?:from|import) (deap_cmgp[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)
_cache_failed = False
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def _compiler(**options: Any) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        if not IS_COMPILING:
            return np.errstate(all="ignore")(function)  # Compiled code does not warn either.
        dispatcher: Any = numba.njit(pipeline_class=_Compiler, **_OPTIONS, **options)(function)
        try:
            dispatcher._cache = _SourceCache(function)  # What `cache=True` sets.
        except (OSError, RuntimeError):  # numba raises the second when it finds no folder.
            _report_no_cache("no folder for it can be written")
        return dispatcher

    return decorate


def _inliner(**options: Any) -> Callable[[Any], Any]:
    """Return a decorator that teaches numba a function, which it then copies into its callers."""
    options |= _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}

    def decorate(function: Any) -> Any:
        @cache
        def translated(arguments: tuple[Any, ...]) -> Any:
            flags: Any = compiler.Flags()
            context = cpu_target.target_context
            cpu_target.options.parse_as_flags(flags, {"nopython": True, **options})
            flags.no_compile, library = True, _Unfinished(context.codegen(), function.__name__)
            return compiler.compile_extra(
                context.typing_context, context, function, arguments, None, flags, {}, library
            )

        class Template(templates.AbstractTemplate):
            key = function

            def generic(self, arguments: Any, keywords: Any) -> Any:
                return translated(tuple(map(types.unliteral, arguments))).signature

        def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result = translated(signature.args)
            context.add_linking_libs([result.library])
            return context.call_internal(builder, result.fndesc, signature, values)

        templates.infer_global(function, types.Function(Template))
        lower_builtin(function, types.VarArg(types.Any))(call)
        return function

    return decorate


class _Library(codegen.JITCodeLibrary):
    """Code that counts no references, and so gains nothing from numba's first, slow tidying."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        # Unrolled loops take much longer to compile, and these run hardly faster for it.
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization = True
        options.slp_vectorization = options.loop_unrolling = options.loop_interleaving = False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _Unfinished(_Library):
    """Code that is only ever copied into a kernel. numba would also compile it alone, in vain."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Compiler(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        if not self.state.flags.nrt:
            self.state.library = _Library(self.state.targetctx.codegen(), function.__name__)
            self.state.library.enable_object_caching()
        was_collecting = gc.isenabled()
        gc.disable()  # Compiling makes millions of objects, and collecting would take a tenth.
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


# No fast-math: a row's result must not depend on where it falls in a vectorised loop.
kernel = _compiler(nogil=True, _nrt=True)
# For a loop that creates no array. It compiles sooner, and its slices cost nothing.
bare_kernel = _compiler(nogil=True, _nrt=False)
# For a part of a kernel, which creates no array either. From Python, it runs as plain Python.
inlined = _inliner(fastmath=False)
# For sums over a training sample. Reordering them lets them vectorise, the same way in every run.
summing_kernel = _compiler(nogil=True, fastmath={"reassoc"})
summing_inlined = _inliner(fastmath={"reassoc"})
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
    """In a kernel, fill a row from the start of another."""
    for i in range(len(target)):
        target[i] = source[i]


class _SourceCache(caching.FunctionCache):
    """numba's cache, keyed on every source that a kernel can use, and never a cause of failure.

    numba watches only the kernel's own file, though constants and kernels from other files are
    compiled into it.
    """

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._source = Path(function.__code__.co_filename)
        # Read on import: by the first call, an upgrade may have replaced the files.
        self._key = _source_key(self._source)
        name = f"{self._impl.filename_base}.{self._key}"
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, self._key)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except OSError as error:
            _report_no_cache(f"{self.cache_path}: {error.strerror}")
        except Exception:  # Unpickling a damaged file may raise anything.
            with suppress(OSError):
                self.flush()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            self._remove_outdated()
            super().save_overload(sig, data)
        except OSError as error:
            _report_no_cache(f"{self.cache_path}: {error.strerror}")

    def _remove_outdated(self) -> None:
        """Remove what was compiled from other versions of this module, or from deleted ones."""
        for path in Path(self.cache_path).glob("*.nb[ic]"):
            source = self._source.with_stem(path.name.partition(".")[0])
            if not source.exists() or (source == self._source and self._key not in path.name):
                with suppress(OSError):
                    path.unlink()


def _source_key(path: Path) -> str:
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


class _FirstCompile(event.Listener):
    def __init__(self, callback: Callable[[], Any]) -> None:
        self.pending = [callback]

    def on_start(self, _: event.Event) -> None:
        if self.pending and not _cache_failed:
            self.pending.pop()()

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def on_compile(callback: Callable[[], Any]) -> Iterator[None]:
    """Watch for the first kernel that is compiled for the cache, instead of loaded from it.

    Args:
        callback: Is called at most once, as compiling starts.
    """
    with event.install_listener("numba:compile", _FirstCompile(callback)):
        yield

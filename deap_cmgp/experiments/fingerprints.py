"""A digest of a model's settings and code, which is the same in every process.

A pickle will not do: it names imported code without holding it, and differs between processes.
"""

import ast
import gc
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from dis import get_instructions
from functools import cache
from hashlib import blake2b
from importlib.metadata import distributions, packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from numba.extending import is_jitted

_LIBRARY = "deap_cmgp"
_DEPENDENCIES = ("deap", "numba", "numpy", "pandas", "scikit-learn", "scipy")
# Python writes these into a class, and they do not change what it does.
_BOOKKEEPING = ("__slotnames__", "__annotations__", "__firstlineno__", "_abc_impl")


def fingerprint(value: Any) -> str:
    """Return a digest that changes with `value`, and with any code that it may run.

    It covers the user's functions and classes as they are in memory, the source files of every
    package that those come from or import, this library's files, and its dependencies' versions.
    """
    digest, packages = blake2b(digest_size=12), {_LIBRARY}
    seen: dict[int, tuple[int, Any]] = {}  # Holds each object, so no id is used twice.
    due = [value, _LIBRARY_AS_IMPORTED, *map(version, _DEPENDENCIES)]
    while due:
        value = due.pop()
        if type(value) in (type(None), bool, int, float, complex, str, bytes):
            digest.update(f"{value!r},".encode())
        elif type(value) in (tuple, frozenset, set):
            due += value if type(value) is tuple else sorted(value, key=repr)
            due.append(f"{type(value).__name__} of {len(value)}")
        elif id(value) in seen:
            due.append(f"object {seen[id(value)][0]}")
        else:
            seen[id(value)] = len(seen), value
            packages.update(_packages_of(value))
            due.append(_parts(value))

    followed: set[str] = set()
    while packages - followed:
        followed.add(package := min(packages - followed))
        digest.update(_digest(sources := _sources(package)))
        if _is_users(package):
            packages.update(*map(_imports, sources))
    return digest.hexdigest()


def _parts(value: Any) -> tuple[Any, ...]:
    """What an object consists of. Code that is not the user's own is only named."""
    if isinstance(value, ModuleType):
        return (value.__name__,)
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names, value.co_varnames
    if isinstance(value, FunctionType):
        parts = value.__qualname__, value.__defaults__, value.__kwdefaults__, value.__closure__
        if not _is_users(*_packages_of(value)):
            return value.__module__, *parts
        used = _used(value.__globals__, sorted(_names(value.__code__)))
        return *parts, value.__code__, vars(value), *used
    if isinstance(value, type):
        if not _is_users(*_packages_of(value)):
            return value.__module__, value.__qualname__
        members = (item for item in vars(value).items() if item[0] not in _BOOKKEEPING)
        return value.__qualname__, value.__bases__, *members
    if is_jitted(value):
        return (value.py_func,)
    if not isinstance(value, MethodType):  # Its pickle would only name its function.
        with suppress(Exception):
            if isinstance(reduced := value.__reduce_ex__(4), str):
                return reduced, getattr(value, "__wrapped__", None)
            return *reduced[:3], *(tuple(items or ()) for items in reduced[3:5])
    return type(value), *gc.get_referents(value)  # It has no pickle: a property, say, or a lock.


def _packages_of(value: Any) -> Iterator[str]:
    """The package that an object comes from, or those that a piece of code imports."""
    if isinstance(value, CodeType):
        yield from (_top(s.argval) for s in get_instructions(value) if s.opname == "IMPORT_NAME")
    elif isinstance(value, FunctionType):
        yield _top(value.__globals__.get("__name__"))
    elif isinstance(value, ModuleType):
        yield _top(value.__name__)
    else:
        yield _top(getattr(value, "__module__", None))


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _used(space: dict[str, Any], names: list[str], *outer: Any) -> Iterator[tuple[str, Any]]:
    """The globals that have one of `names`, and likewise the attributes of the user's modules."""
    for name in filter(space.__contains__, names):
        yield name, (value := space[name])
        if isinstance(value, ModuleType) and value not in outer and _is_users(_top(value.__name__)):
            yield from _used(vars(value), names, value, *outer)


def _imports(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # A compiled module, or one that could not run.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (_top(alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield _top(node.module)


def _top(module: Any) -> str:
    return str(module or "__main__").partition(".")[0]


def _places(package: str) -> list[Path]:
    """A package's folders, or a module's file. A script has none, so its last lines may change."""
    with suppress(ValueError):
        if package != "__main__" and (spec := find_spec(package)):
            return list(map(Path, spec.submodule_search_locations or filter(None, [spec.origin])))
    return []


def _is_standard(package: str) -> bool:
    """Whether it is the standard library's, and not a user's module of the same name."""
    return package in sys.stdlib_module_names and all(
        place.is_relative_to(sys.base_prefix) for place in _places(package) if place.is_absolute()
    )


def _is_users(package: str) -> bool:
    return not (package == _LIBRARY or _is_standard(package) or package in _installed(*sys.path))


@cache
def _installed(*search_path: str) -> set[str]:
    """The packages that a distribution provides, wherever it lies, unless it is editable."""
    origins = {d.name: json.loads(d.read_text("direct_url.json") or "{}") for d in distributions()}
    editable = {name for name, url in origins.items() if url.get("dir_info", {}).get("editable")}
    return {name for name, by in packages_distributions().items() if editable.isdisjoint(by)}


def _sources(package: str) -> list[bytes]:
    places = [] if _is_standard(package) else _places(package)
    files = (file for place in places for file in [place, *sorted(place.rglob("*.py"))])
    return [file.read_bytes() for file in files if file.is_file()]


def _digest(sources: list[bytes]) -> bytes:
    return blake2b(b"\0".join(sources)).digest()


# An upgrade while Python runs changes the files, but not the code that runs.
_LIBRARY_AS_IMPORTED = _digest(_sources(_LIBRARY))

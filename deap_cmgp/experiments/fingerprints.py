"""A digest of a model's settings and code, which is the same in every process."""

import ast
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
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from numba.core.dispatcher import Dispatcher

_LIBRARY = "deap_cmgp"
_DEPENDENCIES = ("deap", "numba", "numpy", "pandas", "scikit-learn", "scipy")
_PLAIN = (type(None), bool, int, float, complex, str, bytes)
# Python writes these into a class, and they do not change what it does.
_BOOKKEEPING = ("__slotnames__", "__annotations__", "__firstlineno__", "_abc_impl")
# Types that have no pickle, or whose pickle does not identify the code inside.
_WRAPPERS: dict[type, tuple[str, ...]] = {
    CellType: ("cell_contents",),
    Dispatcher: ("py_func",),
    MethodType: ("__func__", "__self__"),
    classmethod: ("__func__",),
    staticmethod: ("__func__",),
    property: ("fget", "fset"),
}


def fingerprint(value: Any) -> str:
    """Return a digest that changes with `value`, and with any code that it may run.

    It covers the user's functions and classes as they are in memory, the source files of every
    package that those come from or import, this library's files, and its dependencies' versions.

    Args:
        value: A model, or any other object.
    """
    walk = _Walk()
    walk.add((value, _LIBRARY_AS_IMPORTED, [version(name) for name in _DEPENDENCIES]))
    digests, due = {}, walk.packages | {_LIBRARY}
    while due:
        if (package := due.pop()) not in digests:
            sources = _sources(package)
            digests[package] = _digest(sources)
            if _is_users(package):
                due.update(*map(_imported_packages, sources))
    walk.add(sorted(digests.items()))
    return walk.digest.hexdigest()


class _Walk:
    """Digests objects by content. A pickle names imported code, and differs between processes."""

    def __init__(self) -> None:
        self.digest = blake2b(digest_size=12)
        self.packages: set[str] = set()
        self._seen: dict[int, tuple[int, Any]] = {}  # Holds each object, so no id is used twice.

    def add(self, value: Any) -> None:
        due = [value]
        while due:
            value = due.pop()
            if type(value) in _PLAIN:
                self.digest.update(f"{value!r},".encode())
            elif type(value) in (tuple, frozenset, set):
                due += value if type(value) is tuple else sorted(value, key=repr)
                due.append(f"{type(value).__name__} of {len(value)}")
            elif id(value) in self._seen:
                due.append(f"object {self._seen[id(value)][0]}")
            else:
                self._seen[id(value)] = len(self._seen), value
                due.append(self._parts(value))

    def _parts(self, value: Any) -> tuple[Any, ...]:
        if type(value) in (list, dict):
            return type(value), *(value.items() if type(value) is dict else value)
        if isinstance(value, ModuleType):
            self._note(value.__name__)
            return (value.__name__,)
        if isinstance(value, CodeType):
            steps = get_instructions(value)
            self.packages |= {_top(step.argval) for step in steps if step.opname == "IMPORT_NAME"}
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, FunctionType):
            cells = value.__closure__
            parts = value.__qualname__, value.__defaults__, value.__kwdefaults__, cells
            if not self._note(value.__globals__.get("__name__")):
                return value.__module__, *parts
            used = _used(value.__globals__, sorted(_names(value.__code__)))
            return *parts, value.__code__, vars(value), *used
        if isinstance(value, type):
            if not self._note(value.__module__):
                return value.__module__, value.__qualname__
            members = (item for item in vars(value).items() if item[0] not in _BOOKKEEPING)
            return value.__qualname__, value.__bases__, *members
        with suppress(Exception):
            for kind, names in _WRAPPERS.items():
                if isinstance(value, kind):
                    return tuple(getattr(value, name) for name in names)
            if not isinstance(reduced := value.__reduce_ex__(4), str):
                return *reduced[:3], *(tuple(items or ()) for items in reduced[3:5])
            self._note(getattr(value, "__module__", None))
            return reduced, getattr(value, "__wrapped__", None)
        return type(value), getattr(value, "__dict__", None)  # Such as a lock or an open file.

    def _note(self, module: str | None) -> bool:
        """Record that `module` is used, and return whether it is the user's own."""
        self.packages.add(package := _top(module))
        return _is_users(package)


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _used(space: dict[str, Any], names: list[str], *outer: Any) -> Iterator[tuple[str, Any]]:
    """The globals that have one of `names`, and likewise the attributes of the user's modules."""
    for name in names:
        if name in space:
            yield name, (value := space[name])
            is_new_module = isinstance(value, ModuleType) and value not in outer
            if is_new_module and _is_users(_top(value.__name__)):
                yield from _used(vars(value), names, value, *outer)


def _top(module: str | None) -> str:
    return (module or "__main__").partition(".")[0]


def _places(package: str) -> list[Path]:
    """A package's folders, or a module's file, found without importing it."""
    if package == "__main__":  # Only its functions count, so a script's last lines may change.
        return []
    spec = getattr(sys.modules[package], "__spec__", None) if package in sys.modules else None
    with suppress(ValueError):
        spec = spec or find_spec(package)
    if spec is None:
        return []
    return list(map(Path, spec.submodule_search_locations or filter(None, [spec.origin])))


def _is_standard(package: str) -> bool:
    """Whether it is the standard library's, and not a user's module of the same name."""
    places = (place for place in _places(package) if place.is_absolute())
    return package in sys.stdlib_module_names and all(
        place.is_relative_to(sys.base_prefix) for place in places
    )


def _is_users(package: str) -> bool:
    return not (package == _LIBRARY or _is_standard(package) or package in _installed(*sys.path))


@cache
def _installed(*search_path: str) -> set[str]:
    """The packages that a distribution provides, wherever it lies, unless it is editable."""
    editable = {
        each.name
        for each in distributions()
        if json.loads(each.read_text("direct_url.json") or "{}").get("dir_info", {}).get("editable")
    }
    return {
        name for name, owners in packages_distributions().items() if editable.isdisjoint(owners)
    }


def _sources(package: str) -> list[bytes]:
    if _is_standard(package):
        return []
    files = (file for place in _places(package) for file in [place, *sorted(place.rglob("*.py"))])
    return [file.read_bytes() for file in files if file.is_file()]


def _digest(sources: list[bytes]) -> str:
    return blake2b(b"\0".join(sources)).hexdigest()


def _imported_packages(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # A compiled module, or one that could not run.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (_top(alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield _top(node.module)


# An upgrade during a session changes the files, but not the code that runs.
_LIBRARY_AS_IMPORTED = _digest(_sources(_LIBRARY))

"""Objects as JSON values and arrays, and back. Only the schema's kinds can be rebuilt."""

import itertools
import math
from functools import cache
from typing import Any

import numpy as np
from pydantic import ValidationError

from deap_cmgp import lgp, presets
from deap_cmgp.storage import programs
from deap_cmgp.storage.kinds import KINDS, kind_of
from deap_cmgp.storage.schema import Fields, Kind, NotData

NAMED: dict[str, Any] = {
    **{f"preset {name}": preset for name, preset in presets.LEARNERS.items()},
    **{f"method {name}": method for name, method in presets.METHODS.items()},
    **{f"operator {name}": lgp.OPERATORS[opcode] for name, opcode in programs.OPCODES.items()},
}
_NAMES = {id(value): name for name, value in NAMED.items()}
_PLAIN = {type(None), bool, int, str}


class Writer:
    """Describes a value in one part, or in two: the predictor first, and then the rest."""

    def __init__(self, substitutes: dict[int, Any]) -> None:
        self._substitutes = substitutes  # To describe in the place of some objects, by their `id`.
        self.arrays: dict[str, np.ndarray] = {}
        self._objects: dict[str, dict[str, Any]] = {}
        # By `id`, each with its value, so that no `id` is used again.
        self._references: dict[int, tuple[dict[str, str], Any]] = {}
        self._postponed: list[tuple[str, type[Kind], Any, str]] = []
        self._part, self._keys = "predictor", itertools.count()

    def predictor(self, model: Any) -> dict[str, Any]:
        """Return the part that holds what `model` needs to predict."""
        return {"content": self._value(model, "model"), "objects": self._objects}

    def continuation(self, model: Any) -> dict[str, Any]:
        """Return the part that holds all that has not been described yet."""
        self._part, self._objects = "continuation", {}
        for key, kind, value, where in reversed(self._postponed):  # The outermost first.
            self._objects[key] = self._fields(kind.ToGoOn, value, where)
        return {"content": self._value(model, "model"), "objects": self._objects}

    def _value(self, value: Any, where: str) -> Any:
        if type(value) in _PLAIN or (type(value) is float and math.isfinite(value)):
            return value
        value = self._substitutes.get(id(value), value)
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = value.item()
        if isinstance(value, lgp.Instruction):
            return {"instruction": programs.write_instruction(value)}
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if type(value) in (list, tuple):
            items = [self._value(item, f"{where}[{i}]") for i, item in enumerate(value)]
            return items if type(value) is list else {"tuple": items}
        if type(value) is dict:
            pairs = ((self._value(k, where), v, f"{where}[{k!r}]") for k, v in value.items())
            return {"dict": [[key, self._value(item, place)] for key, item, place in pairs]}
        if id(value) in _NAMES:
            return {"named": _NAMES[id(value)]}
        if id(value) in self._references:
            return self._references[id(value)][0]
        if type(value) is np.ndarray and value.dtype.kind in "biuf":
            name = f"{self._part}/{len(self.arrays)}.npy"
            self.arrays[name], self._references[id(value)] = value, ({"array": name}, value)
            return {"array": name}
        if type(value) is np.ndarray and value.ndim == 1:
            return {"cells": self._value(value.tolist(), where)}
        return self._object(value, where)

    def _object(self, value: Any, where: str) -> dict[str, str]:
        if (name := kind_of(value)) is None:
            raise _refusal(value, where)
        kind, key = KINDS[name], str(next(self._keys))
        self._objects[key] = entry = {"kind": name}
        entry.update(self._fields(kind, value, where))
        if self._part == "continuation":
            entry.update(self._fields(kind.ToGoOn, value, where))
        elif kind.ToGoOn.places():
            self._postponed.append((key, kind, value, where))
        self._references[id(value)] = {"object": key}, value
        return {"object": key}

    def _fields(self, fields: type[Fields], value: Any, where: str) -> dict[str, Any]:
        entry = {}
        for name, (attribute, source) in fields.places().items():
            try:
                entry[name] = self._value(source(value), f"{where}.{attribute}")
            except NotData as error:
                raise _refusal(error.args[0], f"{where}.{attribute}") from None
        return entry


def _refusal(value: Any, where: str) -> TypeError:
    name = getattr(value, "__name__", value if isinstance(value, str) else type(value).__name__)
    name = value.name if isinstance(value, lgp.Operator) else name
    return TypeError(f"cannot store {where}, {name}, as data; use pickle for such a model")


class Entry(dict[str, Any]):
    """A stored object that has not been built yet, as against a dict that was saved."""

    __hash__ = object.__hash__  # type: ignore[assignment]  # What it describes may be a dict's key.


def decoded(members: dict[str, Any]) -> Any:
    """Return what `Writer` described as plain values and arrays, with an `Entry` for the rest."""
    parts = [members[f"{part}.json"] for part in members["model.json"]["parts"]]

    @cache  # What is described once is decoded once, and so shared.
    def referred_to(key: str) -> Any:
        halves = (part["objects"].get(key, {}) for part in parts)
        return value({name: field for half in halves for name, field in half.items()})

    def value(stored: Any) -> Any:
        if not isinstance(stored, dict):
            return list(map(value, stored)) if isinstance(stored, list) else stored
        match stored:
            case {"object": key}:
                return referred_to(key)
            case {"tuple": list(items)}:
                return tuple(map(value, items))
            case {"dict": pairs}:
                return {value(key): value(item) for key, item in pairs}
            case {"array": name} if isinstance(members[name], np.ndarray):
                return members[name]
            case {"float": text}:
                return float(text)
        return Entry({name: value(field) for name, field in stored.items()})

    return value(parts[0]["content"])


def built(content: Any, *, can_go_on: bool) -> Any:
    """Return decoded `content` with each `Entry` checked, and replaced by what it describes."""
    by_id: dict[int, Any] = {}

    def value(stored: Any) -> Any:
        if not isinstance(stored, list | tuple | dict):
            return stored
        if id(stored) not in by_id:
            by_id[id(stored)] = new(stored)
        return by_id[id(stored)]

    def new(stored: Any) -> Any:
        if not isinstance(stored, dict):
            return type(stored)(map(value, stored))
        if not isinstance(stored, Entry):
            return {value(key): value(item) for key, item in stored.items()}
        match stored:
            case {"kind": name} if name in KINDS:
                # A migration may leave fields that are no longer declared. They are not built.
                declared = KINDS[name].places() | KINDS[name].ToGoOn.places()
                fields = {key: value(stored[key]) for key in declared if key in stored}
                return _object(name, fields, can_go_on)
            case {"cells": list(items)}:
                return np.fromiter(map(value, items), object)
            case {"instruction": instruction}:
                return programs.read_instruction(instruction)
            case {"named": name}:
                return NAMED[name]
        raise ValueError(f"unknown entry with {', '.join(stored)[:60]}")

    return value(content)


def _object(name: str, fields: dict[str, Any], can_go_on: bool) -> Any:
    axis_lengths: dict[str, int] = {}
    try:
        kind = KINDS[name].model_validate(fields, context=axis_lengths)
        attributes = dict(kind.by_attribute())
        if can_go_on:
            further = kind.ToGoOn.model_validate(fields, context=axis_lengths)
            attributes.update(further.by_attribute())
    except ValidationError as error:
        fault = error.errors()[0]
        field, reason = fault["loc"][0], fault["msg"].removeprefix("Value error, ")
        raise ValueError(f"the {field!r} of {name!r} is not valid: {reason}") from None
    value = kind.build(**attributes)
    kind.check(value)
    if can_go_on:
        kind.check_to_go_on(value)
    return value

"""Objects as JSON values and arrays, and back. Only the schema's kinds can be rebuilt."""

import itertools
import math
from typing import Any

import numpy as np

from deap_cmgp import lgp, presets
from deap_cmgp.storage import programs
from deap_cmgp.storage.fields import Field, Kind, NotData, bare, require
from deap_cmgp.storage.kinds import KINDS, kind_of

NAMED: dict[str, Any] = {
    **{f"preset {name}": preset for name, preset in presets.LEARNERS.items()},
    **{f"method {name}": method for name, method in presets.METHODS.items()},
    **{f"operator {name}": lgp.OPERATORS[opcode] for name, opcode in programs.OPCODES.items()},
}
_NAMES = {id(value): name for name, value in NAMED.items()}
_PLAIN = {type(None), bool, int, str}


class Writer:
    """Describes a value in one part, or in two: the predictor first, and then the rest.

    Args:
        substitutes: What to describe in the place of some objects, by their `id`.
    """

    def __init__(self, substitutes: dict[int, Any]) -> None:
        self._substitutes = substitutes
        self.arrays: dict[str, np.ndarray] = {}
        self._objects: dict[str, dict[str, Any]] = {}
        # By `id`, each with its value, so that no `id` is used again.
        self._references: dict[int, tuple[dict[str, str], Any]] = {}
        self._postponed: list[tuple[str, Kind, Any, str]] = []
        self._part, self._keys = "predictor", itertools.count()

    def predictor(self, model: Any) -> dict[str, Any]:
        """Return the part that holds what `model` needs to predict."""
        return {"content": self._value(model, "model"), "objects": self._objects}

    def continuation(self, model: Any) -> dict[str, Any]:
        """Return the part that holds all that has not been described yet."""
        self._part, self._objects = "continuation", {}
        for key, kind, value, where in reversed(self._postponed):  # The outermost first.
            self._objects[key] = self._fields(kind.to_go_on, value, where)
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
        entry.update(self._fields(kind.fields, value, where))
        if self._part == "continuation":
            entry.update(self._fields(kind.to_go_on, value, where))
        elif kind.to_go_on:
            self._postponed.append((key, kind, value, where))
        self._references[id(value)] = {"object": key}, value
        return {"object": key}

    def _fields(self, fields: dict[str, Field], value: Any, where: str) -> dict[str, Any]:
        entry, axes = {}, dict[str, int]()
        for name, field in fields.items():
            place = f"{where}.{field.attribute}"
            try:
                stored = field.write(value) if field.write else getattr(value, field.attribute)
            except NotData as error:
                raise _refusal(error.args[0], place) from None
            stored = stored.item() if isinstance(stored, np.generic) else stored
            entry[name] = self._value(stored, place)
            # Checked here too, so that a file that would not open never replaces one that does.
            require(field.check(stored, axes), f"cannot store {place}: its value is not valid")
        return entry


def _refusal(value: Any, where: str) -> TypeError:
    name = getattr(value, "__name__", value if isinstance(value, str) else type(value).__name__)
    name = value.name if isinstance(value, lgp.Operator) else name
    return TypeError(f"cannot store {where}, {name}, as data; use pickle for such a model")


class Reader:
    """Undoes `Writer`, and checks each object as it is rebuilt."""

    def __init__(self, members: dict[str, Any]) -> None:
        parts = [members[f"{part}.json"] for part in members["model.json"]["parts"]]
        self.can_go_on = "continuation" in members["model.json"]["parts"]
        self._members, self._content = members, parts[0]["content"]
        self._objects: dict[str, dict[str, Any]] = {}
        for part in parts:
            for key, entry in part["objects"].items():
                self._objects.setdefault(key, {}).update(entry)
        self._built: dict[int, Any] = {}

    def content(self) -> Any:
        """Return what was saved."""
        return self._value(self._content)

    def _value(self, stored: Any) -> Any:
        if not isinstance(stored, list | dict):
            return stored
        if isinstance(stored, dict) and stored.keys() == {"object"}:
            stored = self._objects[stored["object"]]
        if id(stored) not in self._built:  # What is described once is built once, and so shared.
            self._built[id(stored)] = self._build(stored)
        return self._built[id(stored)]

    def _build(self, stored: Any) -> Any:
        match stored:
            case list():
                return list(map(self._value, stored))
            case {"kind": name} if name in KINDS:
                return self._object(name, stored)
            case {"tuple": list(items)}:
                return tuple(map(self._value, items))
            case {"dict": pairs}:
                return {self._value(key): self._value(value) for key, value in pairs}
            case {"cells": list(items)}:
                return np.fromiter(map(self._value, items), object)
            case {"array": name} if isinstance(self._members[name], np.ndarray):
                return self._members[name]
            case {"float": text}:
                return float(text)
            case {"instruction": instruction}:
                return programs.read_instruction(instruction)
            case {"named": name}:
                return NAMED[name]
        raise ValueError(f"unknown entry with {', '.join(stored)[:60]}")

    def _object(self, name: str, entry: dict[str, Any]) -> Any:
        kind, attributes, axes = KINDS[name], {}, dict[str, int]()
        fields = kind.fields | (kind.to_go_on if self.can_go_on else {})
        for key, field in fields.items():
            require(key in entry, f"{name!r} lacks its {key!r}")
            value = self._value(entry[key])
            require(field.check(value, axes), f"the {key!r} of {name!r} is not valid")
            attributes[field.attribute] = field.read(value) if field.read else value
        value = kind.build(**attributes) if kind.build else bare(kind.type, **attributes)
        for check in (kind.check, self.can_go_on and kind.check_to_go_on):
            if check:
                check(value)
        return value

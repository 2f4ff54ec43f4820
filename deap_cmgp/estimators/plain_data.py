"""A model as JSON values and array bytes, and back. Only the types listed here can be rebuilt."""

import inspect
import math
import random
from functools import partial
from typing import Any

import numpy as np
from deap import base, creator, tools

from deap_cmgp import cmgp, lgp, presets, stream, xcs
from deap_cmgp.data import Columns, Encoder, UnitScaler
from deap_cmgp.data.encoding.encoder import Input
from deap_cmgp.data.encoding.unit_scaling import Scale
from deap_cmgp.estimators.classes import Classes
from deap_cmgp.estimators.cmgp_classifier import CMGPClassifier
from deap_cmgp.estimators.estimator_trainer import EstimatorTrainer
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.stream_classifier import StreamClassifier
from deap_cmgp.estimators.team_trainer import TeamTrainer
from deap_cmgp.estimators.xcs_classifier import XCSClassifier
from deap_cmgp.lgp.program import created_class
from deap_cmgp.stream.state import Request

# These names, and these types' attributes, are the file format.
_TYPES: tuple[type, ...] = (
    *(CMGPClassifier, StreamClassifier, XCSClassifier, TeamTrainer, EstimatorTrainer),
    *(Classes, Preprocessor, Columns, Encoder, Input, UnitScaler, Scale),
    *(cmgp.Evolution, cmgp.Niche, cmgp.Archive, cmgp.Points, cmgp.Gaussians, cmgp.Sigmoids),
    *(cmgp.Team, cmgp.VotingTeam, cmgp.Legend, cmgp.Learner, cmgp.Fitness, cmgp.GainFitness),
    *(stream.StreamState, stream.Examples, stream.History, stream.Window, stream.Alarm, Request),
    *(xcs.Population, xcs.Rules, xcs.Settings),
    *(lgp.Program, lgp.InstructionSet, tools.Logbook),
)
TYPES = {kind.__name__: kind for kind in _TYPES} | {"base.Fitness": base.Fitness}
_TYPE_NAMES = {kind: name for name, kind in TYPES.items()}
CONSTANTS: dict[str, Any] = {
    **{f"preset {name}": f for name, f in (presets.LEARNERS | presets.METHODS).items()},
    **{f"operator {operator.name}": operator for operator in lgp.OPERATORS},
}
_CONSTANT_NAMES = {id(value): name for name, value in CONSTANTS.items()}


class Packer:
    """Turns a value into JSON, in which anything but a number or a string is a tagged list."""

    def __init__(self) -> None:
        self.arrays = bytearray()
        self._shared: dict[int, tuple[int, Any]] = {}

    def pack(self, value: Any, where: str) -> Any:
        """Return `value` as JSON values. `where` names it in an error."""
        if isinstance(value, np.generic) and value.dtype.kind in "biufU":
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if id(value) in _CONSTANT_NAMES:
            return ["constant", _CONSTANT_NAMES[id(value)]]
        if id(value) in self._shared:
            return ["again", self._shared[id(value)][0]]
        packed = self._pack_new(value, where)
        self._shared[id(value)] = len(self._shared), value
        return packed

    def _pack_new(self, value: Any, where: str) -> list[Any]:
        kind = type(value)
        if kind is np.ndarray and value.dtype.kind in "biuf":
            start, little_endian = len(self.arrays), value.dtype.newbyteorder("<")
            self.arrays += value.astype(little_endian, copy=False).tobytes()
            return ["array", little_endian.str, value.shape, start]
        if kind is np.ndarray and value.ndim == 1:
            return ["objects", self._items(value.tolist(), where)]
        if kind in (list, tuple):
            return [kind.__name__, self._items(value, where)]
        if kind is dict:
            return [
                "dict",
                [[self.pack(k, where), self.pack(v, f"{where}[{k!r}]")] for k, v in value.items()],
            ]
        if kind is random.Random:
            return ["Random", self.pack(value.getstate(), where)]
        if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
            return ["Generator", self.pack(value.bit_generator.state, where)]
        if kind is np.random.RandomState:
            return ["RandomState", self.pack(value.get_state(), where)]
        if kind is partial and value.func is lgp.execute:
            return ["execute", self.pack(value.keywords["iset"], f"{where}.iset")]
        if kind in _TYPE_NAMES or isinstance(value, lgp.Program | base.Fitness):
            items = self._items(value, where) if isinstance(value, list | tuple) else None
            fields = {} if isinstance(value, tuple) else _attributes(value)
            packed_fields = {name: self.pack(v, f"{where}.{name}") for name, v in fields.items()}
            return ["object", _pack_type(kind, where), items, packed_fields]
        name = value.name if kind is lgp.Operator else getattr(value, "__name__", kind.__name__)
        raise TypeError(f"cannot store {where}, {name}, as data; use pickle for such a model")

    def _items(self, values: Any, where: str) -> list[Any]:
        return [self.pack(value, f"{where}[{i}]") for i, value in enumerate(values)]


def _attributes(value: Any) -> dict[str, Any]:
    if isinstance(value, tools.Logbook):
        return vars(value) | {"chapters": dict(value.chapters)}
    return {name: v for name, v in vars(value).items() if not name.startswith("_")}


def _pack_type(kind: type, where: str) -> Any:
    if kind in _TYPE_NAMES:
        return _TYPE_NAMES[kind]
    if not isinstance(kind, creator.MetaCreator):
        raise TypeError(f"cannot store {where}, of class {kind.__name__}, as data; use pickle")
    name, parent, members = kind.reduce_args
    types = {k: _pack_type(v, where) for k, v in members.items() if isinstance(v, type)}
    if others := set(members) - set(types) - {"weights"}:
        raise TypeError(f"cannot store {where}: its class {name} has the attribute {others.pop()}")
    return [name, _pack_type(parent, where), types, members.get("weights")]


class Unpacker:
    """Undoes `Packer`."""

    def __init__(self, arrays: bytes) -> None:
        self._arrays = arrays
        self._unread = len(arrays)
        self._shared: list[Any] = []

    def unpack(self, packed: Any) -> Any:
        """Return the value that `packed` describes."""
        match packed:
            case None | bool() | int() | float() | str():
                return packed
            case ["constant", name]:
                return CONSTANTS[name]
            case ["again", number]:
                return self._shared[number]
        value = self._unpack_new(packed)
        self._shared.append(value)
        return value

    def _unpack_new(self, packed: Any) -> Any:
        match packed:
            case ["array", dtype, shape, start] if (
                np.dtype(dtype).kind in "biuf" and min(shape, default=0) >= 0
            ):
                flat = np.frombuffer(self._arrays, dtype, math.prod(shape), start)
                self._unread -= flat.nbytes
                if self._unread >= 0:
                    return flat.reshape(shape).astype(flat.dtype.newbyteorder("="))
            case ["list", items]:
                return list(map(self.unpack, items))
            case ["tuple", items]:
                return tuple(map(self.unpack, items))
            case ["objects", items]:
                return np.fromiter(map(self.unpack, items), object)
            case ["dict", pairs]:
                return {self.unpack(key): self.unpack(value) for key, value in pairs}
            case ["Random", state]:
                rng = random.Random()
                rng.setstate(self.unpack(state))
                return rng
            case ["Generator", state]:
                generator = np.random.default_rng()
                generator.bit_generator.state = self.unpack(state)
                return generator
            case ["RandomState", state]:
                legacy = np.random.RandomState()
                legacy.set_state(self.unpack(state))
                return legacy
            case ["execute", iset]:
                return partial(lgp.execute, iset=self.unpack(iset))
            case ["object", kind, items, fields]:
                return self._object(_unpack_type(kind), items, fields)
        raise ValueError(f"unknown entry {str(packed)[:40]}")

    def _object(self, kind: Any, items: Any, fields: dict[str, Any]) -> Any:
        values = [self.unpack(item) for item in items or ()]
        attributes = {name: self.unpack(value) for name, value in fields.items()}
        if issubclass(kind, tuple):
            return kind(*values)
        instance = tools.Logbook() if kind is tools.Logbook else kind.__new__(kind)
        if kind is tools.Logbook:
            instance.chapters.update(attributes.pop("chapters"))
        if values:
            instance.extend(
                map(lgp.Instruction, values) if issubclass(kind, lgp.Program) else values
            )
        for name in attributes:
            if name.startswith("_") or inspect.isroutine(getattr(kind, name, None)):
                raise ValueError(f"{kind.__name__} cannot have the attribute {name}")
        vars(instance).update(attributes)
        if hasattr(instance, "check"):
            instance.check()  # Compiled code trusts its arrays to agree with each other.
        return instance


def _unpack_type(packed: Any) -> type:
    if isinstance(packed, str):
        return TYPES[packed]
    name, parent, types, weights = packed
    members: dict[str, Any] = {key: _unpack_type(kind) for key, kind in types.items()}
    if weights is not None:
        members["weights"] = tuple(map(float, weights))
    parent = _unpack_type(parent)
    if not issubclass(parent, lgp.Program | base.Fitness) or any(key[:1] == "_" for key in members):
        raise ValueError(f"{name} is not a program or a fitness")
    return created_class(name, parent, members)

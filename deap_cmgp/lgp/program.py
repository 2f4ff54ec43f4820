"""The individual."""

import copy
from typing import Any, NamedTuple, Self

from deap import base, creator

from deap_cmgp.lgp.instructions import Instruction
from deap_cmgp.lgp.listings import listing


class Program(list[Instruction]):
    """A list of instructions: the base class to give to `creator.create`.

    `print` and notebooks show its code with inputs as `x0`, `x1` and so on; `listing` uses their
    names.
    """

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Instructions are immutable, so only the attributes need a deep copy.
        twin = type(self).__new__(type(self))
        twin.extend(self)
        for name, value in vars(self).items():
            setattr(twin, name, _copied(value, memo))
        return twin

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        # dill does not use DEAP's hook for pickling what `creator` makes, and then a pool hangs.
        # So classes travel as recipes, from which a worker finds or rebuilds them.
        attributes = dict(vars(self))
        fitness = attributes.pop("fitness", None)
        scores = None if fitness is None else (_recipe(type(fitness)), vars(fitness))
        return _unpickled, (_recipe(type(self)), list(map(bytes, self)), scores), attributes or None

    def __str__(self) -> str:
        return listing(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))  # What IPython and notebooks show.


def clone(individual: Any) -> Any:
    """A quick `toolbox.clone` for programs and trees. It keeps all that their fitness holds.

    Args:
        individual: A program, or any other DEAP individual.
    """
    if isinstance(individual, Program):
        return individual.__deepcopy__({})
    twin = copy.deepcopy(individual)
    if hasattr(individual, "fitness"):
        twin.fitness = _copied(individual.fitness, {})
    return twin


def _copied(value: Any, memo: dict[int, Any]) -> Any:
    if not isinstance(value, base.Fitness):
        return copy.deepcopy(value, memo)
    # DEAP's own copy is slow, and drops everything but the values, such as `constraint_violation`.
    fitness = object.__new__(type(value))
    for name, part in vars(value).items():
        setattr(fitness, name, part if name == "wvalues" else copy.deepcopy(part, memo))
    return fitness


_rebuilt: list[type] = []


def created_class(name: str, parent: type, members: dict[str, Any]) -> type:
    """Return the class that `creator.create(name, parent, **members)` made here, or a stand-in."""
    wanted = _recipe_of(name, parent, members)
    for kind in (getattr(creator, name, None), *_rebuilt):
        if isinstance(kind, creator.MetaCreator) and _recipe(kind) == wanted:
            return kind
    _rebuilt.append(creator.MetaCreator(name, parent, dict(members)))
    return _rebuilt[-1]


def _recipe(value: Any) -> Any:
    """Describe a class that `creator` made by its arguments. Anything else stays as it is."""
    return _recipe_of(*value.reduce_args) if isinstance(value, creator.MetaCreator) else value


def _recipe_of(name: str, parent: type, members: dict[str, Any]) -> Any:
    return _Recipe(name, _recipe(parent), {key: _recipe(value) for key, value in members.items()})


class _Recipe(NamedTuple):
    name: str
    parent: Any
    members: dict[str, Any]


def _class_of(recipe: Any) -> Any:
    if not isinstance(recipe, _Recipe):
        return recipe
    members = {key: _class_of(value) for key, value in recipe.members.items()}
    return created_class(recipe.name, _class_of(recipe.parent), members)


def _unpickled(recipe: Any, code: list[bytes], scores: Any) -> Program:
    kind = _class_of(recipe)
    program = kind.__new__(kind)
    program.extend(map(Instruction, code))
    if scores is not None:
        fitness = _class_of(scores[0])
        program.fitness = fitness.__new__(fitness)
        vars(program.fitness).update(scores[1])
    return program

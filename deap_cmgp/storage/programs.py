"""Programs in a model file: operators by name, and the classes that `creator` makes as recipes."""

import inspect
from functools import partial
from typing import Any

import numpy as np
from deap import base, creator

from deap_cmgp import cmgp, lgp, rules
from deap_cmgp.lgp.instructions import Mode
from deap_cmgp.lgp.operators import FIRST_CUSTOM_OPCODE
from deap_cmgp.lgp.program import created_class
from deap_cmgp.storage.schema import NotData, require

_SAME_NAME = (
    "add sub mul div aq pow min max copy abs square log log1p_abs exp sin cos "
    "lt le gt ge eq and or xor not if if_gt if_le"
)
OPERATORS = {name: name for name in _SAME_NAME.split()} | {"sqrt_abs": "sqrt"}
"""Each stored name, which means one function for ever, and what `lgp` calls that function."""
OPERANDS = {
    "register": Mode.REGISTER,
    "input": Mode.INPUT,
    "constant": Mode.CONSTANT,
    "scaled input": Mode.SCALED_INPUT,
}
CLASSES: dict[str, type] = {
    "program": lgp.Program,
    "learner": cmgp.Learner,
    "formula": rules.Formula,
    "fitness": base.Fitness,
    "thesis fitness": cmgp.Fitness,
    "gain fitness": rules.GainFitness,
    "case fitness": cmgp.CaseFitness,
}
OPCODES = {stored: lgp.InstructionSet(1).opcode(name) for stored, name in OPERATORS.items()}
# A checkpoint's programs may use a user's operators, which the resuming script adds again.
_ALL_OPCODES = OPCODES | {f"own {i}": FIRST_CUSTOM_OPCODE + i for i in range(128)}
_OPERATOR_NAMES = {opcode: stored for stored, opcode in _ALL_OPCODES.items()}
_OPERAND_NAMES = {mode: stored for stored, mode in OPERANDS.items()}
_CLASS_NAMES = {cls: stored for stored, cls in CLASSES.items()}


def write_instruction(each: lgp.Instruction) -> list[Any]:
    """Return `[operator, target register, kind of operand, operand]`, and any coefficient.

    With three addresses, the last item is a list that describes the first argument likewise.
    """
    first, operand = (
        [_OPERAND_NAMES[o.mode], o.value, *[o.coefficient] * (o.mode == Mode.SCALED_INPUT)]
        for o in each.arguments
    )
    stored = [_OPERATOR_NAMES[each.opcode], each.target, *operand]
    return stored if each.is_two_address else [*stored, first]


def read_instruction(stored: list[Any]) -> lgp.Instruction:
    """Undo `write_instruction`."""
    operator, target, source, *operand = stored
    first = operand.pop() if isinstance(operand[-1], list) else None
    first = first and lgp.Operand(OPERANDS[first[0]], *first[1:])
    last = lgp.Operand(OPERANDS[source], *operand)
    return lgp.Instruction.of(_ALL_OPCODES[operator], target, *last, first)


def write_operators(model: Any) -> Any:
    """Return an estimator's `operators` by their stored names. Any other entry stays as it is."""
    operators = model.operators
    stored = {name: stored for stored, name in OPERATORS.items()}
    return operators and type(operators)(stored.get(each, each) for each in operators)


def read_operators(stored: Any) -> Any:
    """Undo `write_operators`."""
    return stored and type(stored)(OPERATORS.get(each, each) for each in stored)


def drawn_operators(iset: lgp.InstructionSet) -> list[str]:
    """Return the operators that a set draws from, if it has none of a user's own."""
    for opcode, operator in iset.operators.items():
        if opcode >= FIRST_CUSTOM_OPCODE:
            raise NotData(operator)
    return [_OPERATOR_NAMES[opcode] for opcode in iset.opcodes]


def instruction_set_of(team: cmgp.Team | rules.RuleTeam) -> lgp.InstructionSet:
    """Return the set that a team's programs are run with."""
    execute = team.execute
    if not isinstance(execute, partial) or execute.func is not lgp.execute:
        raise NotData(execute)
    return execute.keywords["iset"]


def precision_of(team: cmgp.Team | rules.RuleTeam) -> str | None:
    """Return `"float32"` or `"float64"`, or None if a team's inputs decide."""
    instruction_set_of(team)  # Refuses any other `execute`.
    dtype = getattr(team.execute, "keywords", {}).get("dtype")
    return None if dtype is None else np.dtype(dtype).name


def executing(iset: lgp.InstructionSet, precision: str | None) -> Any:
    """Undo `instruction_set_of` and `precision_of`."""
    return partial(lgp.execute, iset=iset, dtype=precision)


def check_programs(programs: list[lgp.Program], iset: lgp.InstructionSet) -> None:
    """Raise unless the programs use only the set's operators, registers and inputs."""
    lgp.effective_lengths(programs, iset)


def write_class(cls: type) -> Any:
    """Return a class's stored name, or `[name, base, members that are classes, weights]`."""
    if cls in _CLASS_NAMES:
        return _CLASS_NAMES[cls]
    if not isinstance(cls, creator.MetaCreator):
        raise NotData(cls)
    name, parent, members = cls.reduce_args
    for key, member in members.items():
        if key != "weights" and not isinstance(member, type):
            raise NotData(f"the attribute {key} of {name}")
    classes = {key: write_class(member) for key, member in members.items() if key != "weights"}
    return [name, write_class(parent), classes, members.get("weights")]


def read_class(stored: Any) -> type:
    """Undo `write_class`."""
    if isinstance(stored, str):
        return CLASSES[stored]
    name, parent, classes, weights = stored
    members: dict[str, Any] = {key: read_class(member) for key, member in classes.items()}
    if weights is not None:
        members["weights"] = tuple(map(float, weights))
    parent = read_class(parent)
    return created_class(name, parent, harmless(parent, members))


def harmless(cls: type, attributes: dict[str, Any]) -> dict[str, Any]:
    """Return `attributes`, unless one is private or would hide a method of `cls`."""
    for name in attributes:
        is_method = inspect.isroutine(getattr(cls, name, None))
        require(name[:1] != "_" and not is_method, f"{cls.__name__} cannot have {name!r}")
    return attributes

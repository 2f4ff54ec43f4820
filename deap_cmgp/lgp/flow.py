"""The one walk from a program to an expression, and the data flow that it shows."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode, Operand
from deap_cmgp.lgp.introns import effective_registers, executed
from deap_cmgp.lgp.operators import CONDITIONALS, Operator

T = TypeVar("T")


class Step(NamedTuple):
    """An instruction, with what a walk has made of the values that it reads."""

    instruction: Instruction
    operator: Operator
    arguments: list[Any]
    tests: list[Any]  # The values of the conditionals just before it, which must all hold.
    otherwise: Any  # What its register keeps if they do not. None if it is a test, or has none.

    @property
    def is_test(self) -> bool:
        """Whether it is a conditional, which writes no register."""
        return self.instruction.opcode in CONDITIONALS


def walk(
    code: Sequence[Instruction],
    operators: Mapping[int, Operator],
    leaf: Callable[[Operand], T],
    apply: Callable[[Step], T],
) -> Callable[[int], T]:
    """Run code on values of any kind, such as text. Return a function that reads a final register.

    `leaf` gives the value of a constant, an input or an unwritten register; `apply`, of a step.
    """
    held: dict[float, T] = {}

    def read(operand: Operand) -> T:
        is_held = operand.mode == Mode.REGISTER and operand.value in held
        return held[operand.value] if is_held else leaf(operand)

    def register(number: int) -> T:
        return read(Operand(Mode.REGISTER, number))

    tests: list[T] = []
    for each in code:
        operator, is_test = operators[each.opcode], each.opcode in CONDITIONALS
        otherwise = register(each.target) if tests and not is_test else None
        arguments = list(map(read, each.arguments[-operator.arity :]))
        value = apply(Step(each, operator, arguments, tests, otherwise))
        if is_test:
            tests = [*tests, value]
        else:
            held[each.target], tests = value, []
    return register


def remembered(program: Sequence[Instruction], iset: InstructionSet) -> list[int]:
    """Return the registers that carry a value from one step to the next, on its way to an output.

    Args:
        program: A `Program`, or any list of instructions.
        iset: Its instruction set. Without `memory`, no register is remembered.
    """
    if not iset.memory:
        return []
    written = {each.target for each in executed(program, iset) if each.opcode not in CONDITIONALS}
    return [register for register in effective_registers(program, iset) if register in written]


def inputs_used(program: Sequence[Instruction], iset: InstructionSet) -> list[int]:
    """Return the indexes of the inputs that the effective code of `program` reads under `iset`.

    Args:
        program: A `Program`, or any list of instructions.
        iset: Says which inputs, registers and operators there are.
    """
    return sorted({i for each in executed(program, iset) for i in inputs_read(each, iset)})


def inputs_read(instruction: Instruction, iset: InstructionSet) -> list[int]:
    """Return the indexes of the inputs among an instruction's arguments."""
    arguments = instruction.arguments[-iset.operators[instruction.opcode].arity :]
    return [int(argument.value) for argument in arguments if argument.reads_input]


def graph(
    program: Sequence[Instruction], iset: InstructionSet
) -> tuple[list[int], list[tuple[int, int]], dict[int, Any]]:
    """Return the effective code's data flow as nodes, edges and labels, as `deap.gp.graph` does.

    An edge leads from an operator to an argument, in the arguments' order, and node 0 is the
    output. A value that is used twice is one node. A guarded instruction becomes `if_then_else`,
    whose arguments are its tests and then the two values. Several outputs get a node each.

    Args:
        program: A `Program`, or any list of instructions.
        iset: Its instruction set, which names the inputs.

    >>> from deap_cmgp.lgp import parse
    >>> iset = InstructionSet(2, addresses=3)
    >>> graph(parse("r1 = x0 - x1; r0 = r1 * r1", iset), iset)
    ([0, 1, 2, 3], [(0, 1), (0, 1), (1, 3), (1, 2)], {0: 'mul', 1: 'sub', 2: 'x1', 3: 'x0'})
    """
    # Each node's label and arguments, in the order of the run.
    made: list[tuple[Any, list[int]]] = []
    kept = remembered(program, iset)

    def node(label: Any, *arguments: int) -> int:
        made.append((label, list(arguments)))
        return len(made) - 1

    @cache
    def leaf(operand: Operand) -> int:
        if operand.mode == Mode.SCALED_INPUT:
            return node("mul", node(operand.coefficient), leaf(Operand(Mode.INPUT, operand.value)))
        if operand.mode == Mode.REGISTER:
            return node(f"r{operand.value}" if operand.value in kept else 0.0)
        return node(iset.names[int(operand.value)] if operand.reads_input else operand.value)

    def apply(step: Step) -> int:
        value = node(step.operator.name, *step.arguments)
        is_plain = step.is_test or not step.tests
        return value if is_plain else node("if_then_else", *step.tests, value, step.otherwise)

    register = walk(executed(program, iset), iset.operators, leaf, apply)
    roots = {r: register(r) for r in sorted({*range(iset.n_outputs), *kept}, reverse=True)}
    for r, value in roots.items() if len(roots) > 1 else ():
        node(f"r{r} =", value)
    last, nodes = len(made) - 1, list(range(len(made)))
    edges = [(i, last - argument) for i in nodes for argument in made[last - i][1]]
    return nodes, edges, {i: made[last - i][0] for i in nodes}

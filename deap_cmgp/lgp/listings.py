"""A program's code, an instruction a line."""

import keyword
import re
from collections.abc import Sequence

from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode, Operand

INDENT = "    "


def listing(program: Sequence[Instruction], iset: InstructionSet | None = None) -> str:
    """Return the code, an instruction a line. `parse` reads it back.

    Args:
        program: A `Program`, or any list of instructions.
        iset: Names the inputs, and your own operators. A name that is not a plain word is quoted.

    >>> from deap_cmgp.lgp import parse
    >>> iset = InstructionSet(2, names=["duration", "service=http"])
    >>> print(listing(parse("r0 = r0 + 2 * duration; if 'service=http': r0 = log(r0)", iset), iset))
    r0 = r0 + 2.0 * duration
    if 'service=http':
        r0 = log(r0)
    """
    return "\n".join(statements(program, [_expression(step, iset) for step in program]))


def statements(code: Sequence[Instruction], expressions: Sequence[str]) -> list[str]:
    """Return each instruction as an indented line of Python, given the text of its value."""
    lines, depth = [], 0
    for step, expression in zip(code, expressions, strict=True):
        if step.opcode in op.CONDITIONALS:
            lines.append(f"{INDENT * depth}if {expression}:")
            depth += 1
        else:
            lines.append(f"{INDENT * depth}r{step.target} = {expression}")
            depth = 0
    return [*lines, f"{INDENT * depth}pass"] if depth else lines


def _expression(step: Instruction, iset: InstructionSet | None) -> str:
    opcode, operators = step.opcode, iset.operators if iset else op.BY_OPCODE
    name, arity, _, symbol = operators.get(opcode, (f"op{opcode}", 2, None, None))
    first, second = (_operand(operand, iset) for operand in step.arguments)
    if not symbol and opcode != op.IF:
        return f"{name}({second})" if arity == 1 else f"{name}({first}, {second})"
    if arity == 1:
        return f"{symbol} {second}" if symbol else second
    if opcode in (op.MUL, op.DIV, op.POW):
        if step.arguments[0].mode == Mode.SCALED_INPUT or (opcode == op.POW and first[0] == "-"):
            first = f"({first})"
        if step.mode == Mode.SCALED_INPUT:
            second = f"({second})"
    return f"{first} {symbol} {second}"


def _operand(operand: Operand, iset: InstructionSet | None) -> str:
    if not operand.reads_input:
        return repr(operand.value) if operand.has_number else f"r{operand.value}"
    name = iset.names[int(operand.value)] if iset else f"x{operand.value}"
    if not is_word(name) or re.fullmatch(r"r\d+", name):
        name = repr(name)
    return f"{operand.coefficient!r} * {name}" if operand.has_number else name


def is_word(name: str) -> bool:
    """Say whether a name is an ASCII identifier, which can be printed without quotes."""
    return name.isascii() and name.isidentifier() and not keyword.iskeyword(name)

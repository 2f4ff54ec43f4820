"""A program's code, an instruction a line."""

import keyword
import re
from collections.abc import Sequence

from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode

INDENT = "    "


def listing(program: Sequence[Instruction], iset: InstructionSet | None = None) -> str:
    """Return the code, an instruction a line. `parse` reads it back.

    Args:
        program: The instructions.
        iset: Names the inputs, and your own operators. A name that is not a plain word is quoted.

    >>> from deap_cmgp.lgp import parse
    >>> iset = InstructionSet(2, names=["duration", "service=http"])
    >>> print(listing(parse("r0 = r0 + 2 * duration; if 'service=http': r0 = log(r0)", iset), iset))
    r0 = r0 + 2.0 * duration
    if 'service=http':
        r0 = log(r0)
    """
    lines, depth = [], 0
    for step in program:
        is_test, value = step.opcode in op.CONDITIONALS, _value(step, iset)
        lines.append(INDENT * depth + (f"if {value}:" if is_test else f"r{step.target} = {value}"))
        depth = depth + 1 if is_test else 0
    return "\n".join([*lines, INDENT * depth + "pass"] if depth else lines)


def _value(step: Instruction, iset: InstructionSet | None) -> str:
    operators = iset.operators if iset else dict(enumerate(op.OPERATORS))
    name, arity, _, symbol = operators.get(step.opcode, (f"op{step.opcode}", 2, None, None))
    target, operand = f"r{step.target}", _operand(step, iset)
    if step.opcode == op.IF:
        return operand
    if not symbol:
        return f"{name}({', '.join((target, operand)[-arity:])})"
    if step.mode == Mode.SCALED_INPUT and step.opcode in (op.MUL, op.DIV, op.POW):
        operand = f"({operand})"
    return f"{target} {symbol} {operand}" if arity == 2 else f"{symbol} {operand}"


def _operand(step: Instruction, iset: InstructionSet | None) -> str:
    if step.mode == Mode.REGISTER:
        return f"r{step.operand}"
    if step.mode == Mode.CONSTANT:
        return repr(step.operand)
    name = iset.names[int(step.operand)] if iset else f"x{step.operand}"
    is_word = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    text = name if is_word and not re.fullmatch(r"r\d+", name) else repr(name)
    return f"{step.coefficient!r} * {text}" if step.mode == Mode.SCALED_INPUT else text

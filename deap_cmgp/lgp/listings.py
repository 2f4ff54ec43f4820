"""A program's code, an instruction a line."""

import keyword
import re
from collections.abc import Sequence

from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.flow import Step, walk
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
    lines: list[str] = []

    def leaf(operand: Operand) -> str:
        if not operand.reads_input:
            return "r" * (operand.mode == Mode.REGISTER) + repr(operand.value)
        name = iset.names[int(operand.value)] if iset else f"x{operand.value}"
        is_word = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        text = name if is_word and not re.fullmatch(r"r\d+", name) else repr(name)
        return f"{operand.coefficient!r} * {text}" if operand.has_number else text

    def apply(step: Step) -> str:
        target = f"r{step.instruction.target}"
        line = f"if {_value(step)}:" if step.is_test else f"{target} = {_value(step)}"
        lines.append(INDENT * len(step.tests) + line)
        return target

    unknown = {each.opcode: op.Operator(f"op{each.opcode}", 2, max) for each in program}
    walk(program, unknown | (iset.operators if iset else op.BY_OPCODE), leaf, apply)
    if lines and lines[-1].endswith(":"):
        lines.append(lines[-1].partition("if")[0] + INDENT + "pass")
    return "\n".join(lines)


def _value(step: Step) -> str:
    opcode, symbol, texts = step.instruction.opcode, step.operator.symbol, list(step.arguments)
    if opcode == op.IF:
        return texts[0]
    if not symbol:
        return f"{step.operator.name}({', '.join(texts)})"
    for i, operand in enumerate(
        step.instruction.arguments if opcode in (op.MUL, op.DIV, op.POW) else ()
    ):
        if operand.mode == Mode.SCALED_INPUT or (opcode, i, texts[i][0]) == (op.POW, 0, "-"):
            texts[i] = f"({texts[i]})"
    return " ".join([*texts[:-1], symbol, texts[-1]])

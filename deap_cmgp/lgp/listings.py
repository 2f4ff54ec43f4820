"""A program's code, an instruction a line."""

import keyword
import re
from collections.abc import Sequence

import numpy as np

from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.instructions import Instruction, InstructionSet, Mode

_RESERVED = re.compile(r"[rt]\d+")  # Registers, and a formula's shared terms.


def listing(program: Sequence[Instruction], iset: InstructionSet | None = None) -> str:
    """Return the code, an instruction a line. A name that is not a plain word is quoted.

    >>> from deap_cmgp.lgp import parse
    >>> iset = InstructionSet(2, names=["duration", "service=http"])
    >>> print(listing(parse("r0 = r0 + duration; r0 = max(r0, 'service=http')", iset), iset))
    r0 = r0 + duration
    r0 = max(r0, 'service=http')
    """
    operators = iset.operators if iset else dict(enumerate(op.OPERATORS))
    lines = []
    for step in program:
        target, operand = f"r{step.target}", operand_text(step, iset)
        name, arity, _, symbol = operators.get(step.opcode, (f"op{step.opcode}", 2, None, None))
        arguments = ", ".join((target, operand)[-arity:])
        value = f"{target} {symbol} {operand}" if symbol else f"{name}({arguments})"
        lines.append(f"{target} = {value}")
    return "\n".join(lines)


def operand_text(step: Instruction, iset: InstructionSet | None) -> str:
    if step.mode == Mode.REGISTER:
        return f"r{step.operand}"
    if step.mode == Mode.CONSTANT:
        return str(np.float32(step.operand))
    name = iset.names[int(step.operand)] if iset else f"x{step.operand}"
    plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    return name if plain and not _RESERVED.fullmatch(name) else repr(name)

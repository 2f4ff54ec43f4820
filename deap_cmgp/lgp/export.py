"""A program as standalone Python."""

import keyword
from collections.abc import Sequence

from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.introns import effective

_PYTHON = {
    op.ADD: "{a} + {b}",
    op.SUB: "{a} - {b}",
    op.MUL: "{a} * {b}",
    op.AQ: "{a} / single(math.sqrt(single(1 + single({b} * {b}))))",
    op.MIN: "min({a}, {b})",
    op.MAX: "max({a}, {b})",
    op.COPY: "{b}",
    op.ABS: "abs({b})",
    op.SQRT: "math.sqrt(abs({b}))",
    op.LOG1P_ABS: "math.log1p(abs({b}))",
    op.EXP: "math.exp(min({b}, 30))",
    op.SIN: "math.sin({b})",
    op.COS: "math.cos({b})",
}
_PREAMBLE = f"""\
import math
from array import array


def single(value):
    return array("f", [value])[0]


def protect(value):
    return 0.0 if math.isnan(value) else single(max(-{op.LIMIT}, min(value, {op.LIMIT})))
"""
_TAKEN = {"math", "array", "single", "protect", "min", "max", "abs"}


def to_python(program: Sequence[Instruction], iset: InstructionSet, name: str = "program") -> str:
    """Return the source of a function of one row, which needs only the standard library.

    It rounds as the interpreter does, so its outputs agree with `execute` to a relative 1e-6.
    """
    if not name.isidentifier() or keyword.iskeyword(name) or name in _TAKEN:
        raise ValueError(f"{name!r} cannot be the function's name")
    registers = " = ".join(f"r{i}" for i in range(iset.n_registers))
    lines = [f"def {name}(x):", f"{registers} = 0.0"]
    for step in effective(list(program), iset):
        if step.opcode not in _PYTHON:
            raise ValueError(f"your own operator {iset.operators[step.opcode].name} has no source")
        operand, comment = repr(step.operand), ""
        if step.mode == Mode.REGISTER:
            operand = f"r{step.operand}"
        elif step.mode == Mode.INPUT:
            operand, comment = (
                f"protect(x[{step.operand}])",
                f"  # {iset.names[int(step.operand)]!r}",
            )
        value = _PYTHON[step.opcode].format(a=f"r{step.target}", b=operand)
        lines.append(f"r{step.target} = protect({value}){comment}")
    return f"{_PREAMBLE}\n\n" + "\n    ".join([*lines, "return r0"]) + "\n"

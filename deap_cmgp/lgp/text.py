"""Programs as text, and back."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.instructions import Instruction, InstructionSet, Mode
from deap_cmgp.lgp.interpreter import effective
from deap_cmgp.lgp.listings import operand_text
from deap_cmgp.lgp.program import Program

_INFIX = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul"}


def parse(text: str, iset: InstructionSet) -> Program:
    """Read back what `listing` or `print` wrote. Nothing in `text` is evaluated."""
    try:
        statements = ast.parse("\n".join(line.strip() for line in text.split("\n"))).body
    except SyntaxError as error:
        raise ValueError(f"line {error.lineno} is not an instruction: {error.text!r}") from None
    program = Program()
    for statement in statements:
        try:
            program.append(_parse_instruction(statement, iset))
        except ValueError as error:
            raise ValueError(f"line {statement.lineno}: {error}") from None
    return program


def _parse_instruction(statement: ast.stmt, iset: InstructionSet) -> Instruction:
    match statement:
        case ast.Assign([target], ast.BinOp(left, sign, right)) if type(sign) in _INFIX:
            name, arguments = _INFIX[type(sign)], [left, right]
        case ast.Assign([target], ast.Call(ast.Name(name), arguments, [])):
            pass
        case _:
            raise ValueError("expected an instruction such as 'r0 = r0 + x1' or 'r1 = abs(x0)'")
    opcode = iset.opcode(name)
    mode, register = _parse_operand(target, iset)
    if mode != Mode.REGISTER:
        raise ValueError(f"only a register can be written, not {ast.unparse(target)}")
    if len(arguments) != iset.operators[opcode].arity:
        raise ValueError(f"{name} takes {iset.operators[opcode].arity} argument(s)")
    if len(arguments) == 2 and _parse_operand(arguments[0], iset) != (mode, register):
        raise ValueError(f"the first argument must be the register that is written, r{register}")
    return Instruction.of(opcode, int(register), *_parse_operand(arguments[-1], iset))


def _parse_operand(node: ast.expr, iset: InstructionSet) -> tuple[Mode, float]:
    match node:
        case ast.Name(name) if re.fullmatch(r"r\d+", name) and int(name[1:]) < iset.n_registers:
            return Mode.REGISTER, int(name[1:])
        case ast.Name(name) | ast.Constant(str(name)) if name in iset.names:
            return Mode.INPUT, iset.names.index(name)
        case ast.Name(name) if re.fullmatch(r"x\d+", name) and int(name[1:]) < iset.n_inputs:
            return Mode.INPUT, int(name[1:])
        case ast.Constant(int(value) | float(value)):
            return Mode.CONSTANT, value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
            return Mode.CONSTANT, -value
    raise ValueError(f"{ast.unparse(node)} is not a register, an input or a number")


class _Term(NamedTuple):
    """An operator applied to earlier terms, given by their positions, or to leaves as text."""

    opcode: int
    arguments: tuple[int | str, ...]


_ZERO = "0"


def formula(program: Sequence[Instruction], iset: InstructionSet) -> str:
    """Return the output as one expression. A term that is used twice is named after `where`.

    >>> iset = InstructionSet(2, names=["a", "b"])
    >>> formula(parse("r0 = r0 + a; r1 = abs(a); r0 = r0 - b; r0 = r0 * 2.0", iset), iset)
    '(a - b) * 2.0'
    >>> formula(parse("r0 = r0 + a; r0 = r0 + b; r0 = r0 * r0", iset), iset)
    't1 * t1 where t1 = a + b'
    """
    terms: list[_Term] = []
    registers: list[int | str] = [_ZERO] * iset.n_registers
    for step in effective(list(program), iset):
        is_register = step.mode == Mode.REGISTER
        operand = registers[int(step.operand)] if is_register else operand_text(step, iset)
        arguments = (registers[step.target], operand)[-iset.operators[step.opcode].arity :]
        value = _simplified(step.opcode, arguments)
        if value is None:
            value = len(terms)
            terms.append(_Term(step.opcode, arguments))
        registers[step.target] = value
    return _render(registers[0], terms, iset)


def _simplified(opcode: int, arguments: tuple[int | str, ...]) -> int | str | None:
    """Return what an operation amounts to, if that is 0 or one of its arguments."""
    first, last = arguments[0], arguments[-1]
    if opcode == op.COPY or (opcode in (op.MIN, op.MAX) and first == last):
        return last
    if opcode in (op.ADD, op.SUB, op.DIV, op.ABS, op.SQRT) and last == _ZERO:
        return first
    if opcode == op.ADD and first == _ZERO:
        return last
    if opcode in (op.MUL, op.DIV) and _ZERO in arguments:
        return _ZERO
    return _ZERO if opcode == op.SUB and first == last else None


def _render(output: int | str, terms: list[_Term], iset: InstructionSet) -> str:
    uses = Counter([output])
    for position in reversed(range(len(terms))):
        if uses[position]:
            uses.update(terms[position].arguments)

    texts: dict[int | str, str] = {}
    sums: set[int | str] = set()  # Terms that need brackets inside a product or a difference.
    shared: list[str] = []
    for position, (opcode, arguments) in enumerate(terms):
        parts = [texts.get(argument, str(argument)) for argument in arguments]
        bracketed = [
            f"({part})" if argument in sums or part.startswith("-") else part
            for argument, part in zip(arguments, parts, strict=True)
        ]
        if opcode == op.ADD:
            text = " + ".join(parts)
        elif opcode == op.SUB:
            text = ("-" if arguments[0] == _ZERO else f"{parts[0]} - ") + bracketed[1]
        elif opcode == op.MUL:
            text = " * ".join(bracketed)
        else:
            text = f"{iset.operators[opcode].name}({', '.join(parts)})"
        if uses[position] > 1:
            shared.append(f"t{len(shared) + 1} = {text}")
            text = f"t{len(shared)}"
        elif opcode in (op.ADD, op.SUB):
            sums.add(position)
        texts[position] = text
    expression = texts.get(output, str(output))
    return f"{expression} where {'; '.join(shared)}" if shared else expression

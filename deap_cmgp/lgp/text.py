"""Programs as text, and back."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.introns import effective
from deap_cmgp.lgp.listings import _operand as operand_text


class _Term(NamedTuple):
    """An operator applied to earlier terms, given by their positions, or to leaves as text."""

    opcode: int
    arguments: tuple[int | str, ...]


_ZERO = "0"


def formula(program: Sequence[Instruction], iset: InstructionSet) -> str:
    """Return the output as one expression. A term that is used twice is named after `where`.

    >>> from deap_cmgp.lgp import parse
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
    if opcode in (op.ADD, op.SUB, op.AQ, op.ABS, op.SQRT) and last == _ZERO:
        return first
    if opcode == op.ADD and first == _ZERO:
        return last
    if opcode in (op.MUL, op.AQ) and _ZERO in arguments:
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

"""A program without branches as a sum of terms, and back.

A term is a constant, an input such as `"x3"`, or a tuple of an opcode and its arguments.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.flow import Step, walk
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode, Operand
from deap_cmgp.lgp.operators import ADD, DIV, MUL, SUB

Term = Any
Code = tuple[Instruction, ...]
MAX_NODES = 1000  # A register that is read twice doubles its term, so terms can be huge.


def read_term(program: Sequence[Instruction], iset: InstructionSet) -> Term:
    """Return what `program` computes, or 0.0 if it branches or is too large."""
    if any(step.opcode in op.CONDITIONALS for step in program):
        return 0.0
    term, size = walk([*iset.prologue, *program], iset.operators, _leaf, _applied)(0)
    return term if size <= MAX_NODES else 0.0


@lru_cache(1 << 12)
def _leaf(operand: Operand) -> tuple[Term, int]:
    if not operand.reads_input:
        return operand.value if operand.has_number else 0.0, 1
    name = f"x{operand.value}"
    return (MUL, name, operand.coefficient) if operand.has_number else name, 1


def _applied(step: Step) -> tuple[Term, int]:
    (terms, sizes), opcode = zip(*step.arguments, strict=True), step.instruction.opcode
    return terms[0] if opcode == op.COPY else (opcode, *terms), 1 + sum(sizes)


@lru_cache(1 << 11)
def write_term(term: Term, target: int, coefficients: bool) -> Code:
    """Return code that leaves `term` in register `target`, and changes none below it."""
    if operand := _operand(term, coefficients):
        return (Instruction.of(op.COPY, target, *operand),)
    opcode, *first, last = term
    is_first_simple = opcode in (ADD, MUL) and _operand(first[0], coefficients)
    if is_first_simple and not _operand(last, coefficients):
        first, last = [last], first[0]  # This saves a register.
    code = write_term(first[0], target, coefficients) if first else ()
    if operand := _operand(last, coefficients):
        return (*code, Instruction.of(opcode, target, *operand))
    source = target + len(first)
    if first == [last]:
        return (*code, Instruction.of(opcode, target, Mode.REGISTER, target))
    code += write_term(last, source, coefficients)
    return (*code, Instruction.of(opcode, target, Mode.REGISTER, source))


def _operand(term: Term, coefficients: bool) -> tuple[Mode, float, float] | None:
    if type(term) is float:
        return Mode.CONSTANT, term, 1.0
    if type(term) is str:
        return Mode.INPUT, int(term[1:]), 1.0
    if coefficients and term[0] == MUL and type(term[1]) is str and type(term[2]) is float:
        return Mode.SCALED_INPUT, int(term[1][1:]), term[2]
    return None


def _unscaled(term: Term) -> tuple[Term, float]:
    """Split a term into the rest and its constant factor."""
    if type(term) is tuple and term[0] == MUL and type(term[2]) is float:
        return term[1], term[2]
    return (1.0, term) if type(term) is float else (term, 1.0)


def summands(term: Term, *, split: bool = True) -> list[Term]:
    """Return the terms of a simplified sum, without their factors, and without its constant."""
    term = _unscaled(term)[0]
    if type(term) is tuple and term[0] in (ADD, SUB) and (split or float in map(type, term)):
        return summands(term[1], split=split) + summands(term[2], split=split)
    return [] if type(term) is float else [term]


def subterms(term: Term) -> Iterator[Term]:
    """Yield `term` and every term within it, outermost first."""
    yield term
    if type(term) is tuple:
        for argument in term[1:]:
            yield from subterms(argument)


def sine_depth(term: Term) -> int:
    """Count the sines and cosines that lie one within another. Two fit any rows by chance."""
    if type(term) is not tuple:
        return 0
    return (term[0] in (op.SIN, op.COS)) + max(map(sine_depth, term[1:]))


@lru_cache(1 << 11)
def simplified(term: Term, iset: InstructionSet) -> Term:
    """Fold constants, and move constant factors and offsets outwards, where they merge."""
    if type(term) is not tuple:
        return term
    opcode, arguments = term[0], [simplified(argument, iset) for argument in term[1:]]
    if type(arguments[0]) is type(arguments[-1]) is float:
        value = op.evaluate(iset.operators[opcode], *np.array(arguments)[:, None])
        return float(op.protect(value, np.float64).item())
    if opcode in (ADD, SUB):
        return _sum(opcode, *arguments)
    if opcode in (MUL, DIV):
        return _product(opcode, *arguments)
    return arguments[0] if opcode == op.COPY else (opcode, *arguments)


def _unshifted(term: Term) -> tuple[Term, float]:
    if type(term) is tuple and term[0] == ADD and type(term[2]) is float:
        return term[1], term[2]
    return (0.0, term) if type(term) is float else (term, 0.0)


def _sum(opcode: int, left: Term, right: Term) -> Term:
    (a, c), (b, d), sign = _unshifted(left), _unshifted(right), 1.0 if opcode == ADD else -1.0
    (first, p), (second, q) = _unscaled(a), _unscaled(b)
    if first == second or a == 0.0:
        term = _scaled(second, p + sign * q)
    elif b == 0.0 or q == -1.0:
        term = a if b == 0.0 else (SUB if opcode == ADD else ADD, a, second)
    else:
        term = (opcode, a, b)
    offset = c + sign * d
    return term + offset if type(term) is float else (ADD, term, offset) if offset else term


def _product(opcode: int, left: Term, right: Term) -> Term:
    (a, c), (b, d) = _unscaled(left), _unscaled(right)
    if opcode == DIV and not d:
        return 1.0  # As the protected division gives.
    factor = c * d if opcode == MUL else c / d
    if b == 1.0 or (a == 1.0 and opcode == MUL):
        return _scaled(a if b == 1.0 else b, factor)
    return factor if opcode == DIV and a == b else _scaled((opcode, a, b), factor)


def _scaled(term: Term, factor: float) -> Term:
    if type(term) is float or not factor:
        return factor and term * factor
    return term if factor == 1.0 else (MUL, term, factor)

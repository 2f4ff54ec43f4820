"""The numbers that conditions are made of: columns, and evolved programs over columns."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from deap_cmgp import lgp
from deap_cmgp.common.teams import Execute
from deap_cmgp.lgp import operators as op
from deap_cmgp.lgp.flow import walk

_UNDEFINED = {op.DIV: np.equal, op.LOG: np.less_equal, op.SQRT: np.less}  # The operand, against 0.


class Factor(NamedTuple):
    """One column, or a program of several.

    Attributes:
        columns: The columns that it reads, once for each mention in its formula.
        program: A linear program or a tree, or None for a column as it stands.
    """

    columns: tuple[int, ...]
    program: Any = None

    @property
    def constants(self) -> np.ndarray:
        """The constants of a linear program. Nothing else has any that can be fitted."""
        is_linear = isinstance(self.program, lgp.Program)
        return lgp.get_constants(self.program) if is_linear else np.empty(0)

    def with_constants(self, constants: Any) -> "Factor":
        """Return a copy whose program has other constants.

        Args:
            constants: The new values, in the program's order.
        """
        lgp.set_constants(program := lgp.Program(self.program), constants)
        return Factor(self.columns, program)


def columns_of(program: Any, iset: lgp.InstructionSet | None = None) -> tuple[int, ...]:
    """Return the columns in a program's formula, once for each mention.

    Without `iset`, an operator of the user's own is taken to have one argument if it is applied to
    its own target, as in `genFormula`, and otherwise two.
    """
    if not isinstance(program, lgp.Program):  # `deap.gp` calls its arguments ARG0, ARG1 and so on.
        names = (str(node.name) for node in program if not node.arity)
        return tuple(int(name[3:]) for name in names if name.startswith("ARG"))
    return _columns_of(tuple(program), iset)


# A program is asked about in every round that it survives. A larger cache would make Python collect
# its garbage much more often.
@lru_cache(maxsize=256)
def _columns_of(code: tuple[lgp.Instruction, ...], iset: lgp.InstructionSet | None) -> Any:
    operators = iset.operators if iset else op.BY_OPCODE
    for each in (each for each in code if each.opcode not in operators):
        arity = 1 if each.arguments[0] == each.arguments[1] else 2
        operators = operators | {each.opcode: op.Operator("own", arity, max)}

    def leaf(operand: lgp.Operand) -> tuple[int, ...]:
        return (int(operand.value),) * operand.reads_input

    return walk(code, operators, leaf, lambda step: sum(step.arguments, ()))(0)


def values_of(factors: Sequence[Factor], X: np.ndarray, execute: Execute) -> list[np.ndarray]:
    """Return each program's value on each row, with NaN where it is missing or undefined."""
    guards = [list(_guards(factor.program)) for factor in factors]
    programs = [
        program
        for factor, own in zip(factors, guards, strict=True)
        for program in (factor.program, *(fetch for _, fetch in own))
    ]
    outputs, results = iter(np.array(execute(programs, X), float)), []
    for factor, own in zip(factors, guards, strict=True):
        results.append(values := next(outputs))
        for column in set(factor.columns):
            values[np.isnan(X[:, column])] = np.nan
        for opcode, _ in own:
            values[_UNDEFINED[opcode](next(outputs), 0)] = np.nan
    return results


def _guards(program: Any) -> Iterator[tuple[int, list[lgp.Instruction]]]:
    """Yield each operator that may be undefined, with a program that gives its operand."""
    for i, step in enumerate(program if isinstance(program, lgp.Program) else ()):
        if step.opcode in _UNDEFINED:
            fetch = lgp.Instruction.of(op.COPY, 0, step.mode, step.operand, step.coefficient)
            yield step.opcode, [*program[:i], fetch]

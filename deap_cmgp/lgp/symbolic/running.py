"""A run of a program on symbols."""

from collections.abc import Sequence

import sympy
from sympy import Expr, S

from deap_cmgp.lgp.flow import assignments, remembered
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.symbolic import terms
from deap_cmgp.lgp.symbolic.conditions import choose
from deap_cmgp.lgp.symbolic.operations import CONDITIONS, apply, constant

LARGEST_TERM = 100  # A larger term is named before it is built on, which bounds each step's work.
LARGEST_COEFFICIENT = 1e60  # A product of a few of these is still a double.


class Run:
    """Runs a program on symbols.

    Attributes:
        registers: Each register's term at the end.
        definitions: The terms that were named, in the order in which they arose.
    """

    def __init__(
        self, program: Sequence[Instruction], iset: InstructionSet, protected: bool
    ) -> None:
        self._iset, self._taken = iset, set(iset.names)
        self._inputs: list[str] = []
        seen: set[str] = set()
        for name in iset.names:
            self._inputs.append(self.unused(name) if name in seen else name)
            seen.add(name)
            self._taken.add(self._inputs[-1])
        self.definitions: dict[terms.Named, Expr] = {}
        self.registers: list[Expr] = [S.Zero] * iset.n_registers
        for register in remembered(program, iset):
            self.registers[register] = sympy.Symbol(self.unused(f"r{register}"), real=True)
        for tests, step in assignments(program, iset):
            condition = sympy.And(*(CONDITIONS[t.opcode](*self._arguments(t)) for t in tests))
            # See `choose`: a branch that is written as arithmetic must be finite everywhere.
            value = self._value(step, protected or terms.has_choice(condition))
            if tests:
                value = terms.tidied(choose(condition, value, self._read(step.target)))
            self.registers[step.target] = constant(value) if value.is_Number else value

    def unused(self, name: str) -> str:
        """Return a name, with underscores after it if an input has it."""
        while name in self._taken:
            name += "_"
        return name

    def _value(self, step: Instruction, protected: bool) -> Expr:
        operator, arguments = self._iset.operators[step.opcode], self._arguments(step)
        value = apply(step.opcode, operator, arguments, protected)
        if _is_extreme(value):
            value = apply(step.opcode, operator, list(map(self._named, arguments)), protected)
        return terms.tidied(value)

    def _arguments(self, step: Instruction) -> list[Expr]:
        if step.mode == Mode.REGISTER:
            operand = self._read(int(step.operand))
        elif step.mode == Mode.CONSTANT:
            operand = constant(step.operand)
        else:
            symbol = sympy.Symbol(self._inputs[int(step.operand)], real=True)
            operand = constant(step.coefficient) * symbol
        is_binary = self._iset.operators[step.opcode].arity == 2
        return [self._read(step.target), operand] if is_binary else [operand]

    def _read(self, register: int) -> Expr:
        if terms.size(self.registers[register]) > LARGEST_TERM:
            self.registers[register] = self._named(self.registers[register])
        return self.registers[register]

    def _named(self, term: Expr) -> Expr:
        if term.is_Atom:
            return term
        for name, definition in self.definitions.items():
            if definition == term:
                return name
        name = (terms.NamedChoice if terms.has_choice(term) else terms.Named)("t", real=True)
        self.definitions[name] = term
        return name


def _is_extreme(term: Expr) -> bool:
    """Say whether collecting gave a coefficient or an exponent that is too large or too small."""
    sizes = [abs(n) for n in term.atoms(sympy.Number) if n]
    return any(not 1 / LARGEST_COEFFICIENT < n < LARGEST_COEFFICIENT for n in sizes) or any(
        abs(power.exp) > terms.LARGEST_WHOLE for power in term.atoms(sympy.Pow)
    )

"""A run of a program on symbols."""

from collections.abc import Sequence

import sympy
from sympy import Expr, S

from deap_cmgp.lgp.flow import Step, remembered, walk
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode, Operand
from deap_cmgp.lgp.introns import executed
from deap_cmgp.lgp.symbolic import terms
from deap_cmgp.lgp.symbolic.conditions import choose
from deap_cmgp.lgp.symbolic.operations import CONDITIONS, apply, constant
from deap_cmgp.lgp.symbolic.terms import round_numbers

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
        self._protected, self._taken = protected, set(iset.names)
        self._dtype = iset.dtype or "float32"
        self._inputs: list[str] = []
        seen: set[str] = set()
        for name in iset.names:
            self._inputs.append(self.unused(name) if name in seen else name)
            seen.add(name)
            self._taken.add(self._inputs[-1])
        self.definitions: dict[terms.Named, Expr] = {}
        self._kept = remembered(program, iset)
        register = walk(executed(program, iset), iset.operators, self._leaf, self._value)
        self.registers: list[Expr] = list(map(register, range(iset.n_registers)))

    def unused(self, name: str) -> str:
        """Return a name, with underscores after it if an input has it."""
        while name in self._taken:
            name += "_"
        return name

    def _leaf(self, operand: Operand) -> Expr:
        if operand.reads_input:
            symbol = sympy.Symbol(self._inputs[int(operand.value)], real=True)
            return constant(operand.coefficient, self._dtype) * symbol
        if operand.mode == Mode.CONSTANT:
            return constant(operand.value, self._dtype)
        is_kept = operand.value in self._kept
        return sympy.Symbol(self.unused(f"r{operand.value}"), real=True) if is_kept else S.Zero

    def _value(self, step: Step) -> Expr:
        opcode, arguments = step.instruction.opcode, list(map(self._bounded, step.arguments))
        if step.is_test:
            return CONDITIONS[opcode](*arguments)
        condition = sympy.And(*step.tests)
        # See `choose`: a branch that is written as arithmetic must be finite everywhere.
        protected = self._protected or terms.has_choice(condition)
        value = apply(opcode, step.operator, arguments, protected)
        if not value.is_Number and _is_extreme(value):
            value = apply(opcode, step.operator, list(map(self._named, arguments)), protected)
        value = constant(value, self._dtype) if value.is_Number else round_numbers(value)
        if step.tests:
            value = round_numbers(choose(condition, value, self._bounded(step.otherwise)))
        return value

    def _bounded(self, term: Expr) -> Expr:
        return self._named(term) if terms.size(term) > LARGEST_TERM else term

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

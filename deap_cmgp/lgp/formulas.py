"""A program as a formula: text, a SymPy expression or LaTeX."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from deap_cmgp.lgp.flow import remembered
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction

DIGITS = 9  # Enough to tell any two numbers of single precision apart.


def formula(
    program: Sequence[Instruction],
    iset: InstructionSet,
    *,
    output: int | None = None,
    digits: int = DIGITS,
    protected: bool = False,
) -> str:
    """Return text that `sympy.sympify` reads as the same function, wherever no protection applies.

    Constants are folded and terms are collected. A large term is written once, as the argument of
    a `Lambda`. With memory, `r0`, `r1` and so on are the registers' values from the step before.

    Args:
        program: A `Program`, or any list of instructions.
        iset: Names the inputs. A name that SymPy would misread is written as `Symbol('name')`.
        output: The one register to give: an output, or one that is `remembered`. The default is
            the output, or a tuple if there are several.
        digits: The significant digits that numbers are rounded to.
        protected: Whether to write out what `div`, `log`, `sqrt` and `pow` give where the usual
            functions are undefined. Clipping is never written.

    >>> from deap_cmgp.lgp import parse
    >>> iset = InstructionSet(2, names=["a", "b"])
    >>> program = parse("r0 = r0 + a; r0 = r0 * 3; r0 = r0 - a; r1 = sqrt(b); r0 = r0 * r1", iset)
    >>> formula(program, iset)
    '2*a*sqrt(b)'
    >>> formula(program, iset, protected=True)
    '2*a*sqrt(Abs(b))'
    """
    from deap_cmgp.lgp.symbolic.printing import as_text

    texts = _each(as_text, program, iset, output, digits, protected)
    return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"


def to_sympy(
    program: Sequence[Instruction],
    iset: InstructionSet,
    *,
    output: int | None = None,
    digits: int = DIGITS,
    protected: bool = False,
) -> Any:
    """Return the `formula` as a SymPy expression, or a `sympy.Tuple` for several outputs.

    Args:
        program: A `Program`, or any list of instructions.
        iset: Names the inputs, each of which becomes `sympy.Symbol(name)`.
        output: The one register to give, as for `formula`.
        digits: The significant digits that numbers are rounded to.
        protected: Whether to write the protections out, as for `formula`.

    Raises:
        ValueError: If shared terms would make the expression too large for SymPy to work on.
    """
    import sympy

    from deap_cmgp.lgp.symbolic.printing import as_expression

    expressions = _each(as_expression, program, iset, output, digits, protected)
    return expressions[0] if len(expressions) == 1 else sympy.Tuple(*expressions)


def to_latex(
    program: Sequence[Instruction],
    iset: InstructionSet,
    *,
    output: int | None = None,
    digits: int = DIGITS,
    protected: bool = False,
) -> str:
    """Return the `formula` as LaTeX for math mode, with `amsmath`.

    Args:
        program: A `Program`, or any list of instructions.
        iset: Names the inputs. A name is set as text, unless it is a letter with a number.
        output: The one register to give, as for `formula`.
        digits: The significant digits that numbers are rounded to.
        protected: Whether to write the protections out, as for `formula`.
    """
    from deap_cmgp.lgp.symbolic.printing import as_latex

    texts = _each(as_latex, program, iset, output, digits, protected)
    return texts[0] if len(texts) == 1 else r"\left(" + r",\ ".join(texts) + r"\right)"


def _each(
    write: Any,
    program: Sequence[Instruction],
    iset: InstructionSet,
    output: int | None,
    digits: int,
    protected: bool,
) -> list[Any]:
    from deap_cmgp.lgp.symbolic.running import Run

    if not isinstance(digits, Integral) or digits < 1:
        raise ValueError(f"digits must be a whole number of at least 1, got {digits!r}")
    registers = list(range(iset.n_outputs))
    if output is not None:
        choices = sorted({*registers, *remembered(program, iset)})
        if output not in choices:
            raise ValueError(f"output must be one of the registers {choices}, got {output!r}")
        registers = [int(output)]
    run = Run(program, iset, protected)
    return [write(run, register, digits) for register in registers]

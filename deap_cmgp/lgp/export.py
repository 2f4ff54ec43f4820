"""A program as standalone Python."""

import keyword
from collections.abc import Sequence

from numpy.typing import DTypeLike

from deap_cmgp.lgp.flow import inputs_read, remembered
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode, Operand
from deap_cmgp.lgp.introns import executed
from deap_cmgp.lgp.listings import statements
from deap_cmgp.lgp.operators import is_on_floats
from deap_cmgp.lgp.python_operators import TEXTS, constant_text, helpers, helpers_for
from deap_cmgp.lgp.python_sources import needs_numpy, with_operator

_BUILTINS = ("abs", "float", "max", "min", "any", "OverflowError")


def to_python(
    program: Sequence[Instruction],
    iset: InstructionSet,
    name: str = "program",
    dtype: DTypeLike | None = None,
) -> str:
    """Return the source of a function of one row, which gives the output, or a tuple of several.

    It rounds and protects as `execute` does. It needs only the standard library, and what your own
    operators need. One whose source cannot be found is marked `TO DO`, and raises until defined.
    With memory, the function keeps its `registers` between calls, until its `reset()`.

    Args:
        program: A `Program`, or any list of instructions.
        iset: Its instruction set. The inputs' names become comments.
        name: The function's name.
        dtype: The precision, as for `execute`. If the inputs decide, they do so for each row.
    """
    dtype = iset.dtype if dtype is None else dtype
    reserved = [*_BUILTINS, "x", *(f"r{i}" for i in range(iset.n_registers))]
    taken = dict.fromkeys(reserved, "") | helpers(dtype)
    if not name.isidentifier() or keyword.iskeyword(name) or name in taken:
        raise ValueError(f"{name!r} cannot be the function's name")
    code = executed(program, iset)
    texts, own = _own_operators(code, iset, taken | {name: ""})
    lines = statements(code, [_expression(step, texts[step.opcode], dtype) for step in code])
    start = ["protect, single = precision(x)"] if dtype is None and code else []
    needed = helpers_for("\n".join([*start, *lines, *own]), dtype)
    body = [line + _comment(step, iset) for line, step in zip(lines, code, strict=True)]
    return _module([*needed, *own, _function(name, start + body, iset, remembered(program, iset))])


def _expression(step: Instruction, text: str, dtype: DTypeLike | None) -> str:
    first, second = (_operand(operand, dtype) for operand in step.arguments)
    return text.format(a=first, b=second)


def _comment(step: Instruction, iset: InstructionSet) -> str:
    names = ", ".join(repr(iset.names[i]) for i in inputs_read(step, iset))
    return f"  # {names}" if names else ""


def _operand(operand: Operand, dtype: DTypeLike | None) -> str:
    if operand.mode == Mode.REGISTER:
        return f"r{operand.value}"
    if operand.mode == Mode.CONSTANT:
        return constant_text(operand.value, dtype)
    text = f"protect(x[{operand.value}])"
    if operand.mode == Mode.SCALED_INPUT:
        return f"protect({constant_text(operand.coefficient, dtype)} * {text})"
    return text


def _own_operators(
    code: Sequence[Instruction], iset: InstructionSet, taken: dict[str, str]
) -> tuple[dict[int, str], list[str]]:
    """Return every operator's text, and the definitions that the program's own operators need."""
    texts, sources = dict(TEXTS), taken
    for opcode in sorted({step.opcode for step in code} - TEXTS.keys()):
        operator = iset.operators[opcode]
        name, arguments = operator.name, "{a}, {b}" if operator.arity == 2 else "{b}"
        while name in sources:
            name += "_"
        sources = with_operator(operator, name, sources)
        is_on_arrays = not is_on_floats(operator) and needs_numpy(sources[name])
        call = f"on_numbers({name}, " if is_on_arrays else f"{name}("
        texts[opcode] = f"protect({call}{arguments}))"
    return texts, [source for name, source in sources.items() if name not in taken]


def _function(name: str, body: list[str], iset: InstructionSet, kept: list[int]) -> str:
    start = [" = ".join(f"r{i}" for i in range(iset.n_registers)) + " = 0.0"]
    end = ["return " + ", ".join(f"r{i}" for i in range(iset.n_outputs))]
    if kept:
        state = ", ".join(f"r{i}" for i in kept)
        start.append(f"[{state}] = {name}.registers")
        end.insert(0, f"{name}.registers = [{state}]")
    text = "\n    ".join([f"def {name}(x):", *start, *body, *end])
    if iset.memory:
        zeros = [0.0] * len(kept)
        text += f"\n\n\n{name}.registers = {zeros}"
        text += f"\n{name}.reset = lambda: {name}.__dict__.update(registers={zeros})"
    return text


def _module(parts: list[str]) -> str:
    imports = [part for part in parts if part.startswith(("import ", "from "))]
    others = [part for part in parts if part not in imports]
    return "\n\n\n".join(["\n".join(imports), *others]).lstrip() + "\n"

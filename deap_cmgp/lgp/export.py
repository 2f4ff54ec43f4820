"""A program as standalone Python."""

import keyword
from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from deap_cmgp.lgp.flow import assignments, remembered
from deap_cmgp.lgp.instruction_set import InstructionSet
from deap_cmgp.lgp.instructions import Instruction, Mode
from deap_cmgp.lgp.introns import effective
from deap_cmgp.lgp.python_operators import TEXTS, constant_text, helpers, helpers_for
from deap_cmgp.lgp.python_sources import ON_NUMBERS, needs_numpy, with_operator

_BUILTINS = ("abs", "float", "max", "min", "OverflowError")


def to_python(
    program: Sequence[Instruction],
    iset: InstructionSet,
    name: str = "program",
    dtype: DTypeLike = np.float32,
) -> str:
    """Return the source of a function of one row, which gives the output, or a tuple of several.

    It rounds and protects as `execute` does. It needs only the standard library, and what your own
    operators need. One whose source cannot be found is marked `TO DO`, and raises until defined.
    With memory, the function keeps its `registers` between calls, until its `reset()`.

    Args:
        program: The instructions.
        iset: Its instruction set. The inputs' names become comments.
        name: The function's name.
        dtype: The precision, as for `execute`.
    """
    registers = [f"r{i}" for i in range(iset.n_registers)]
    taken = dict.fromkeys([*_BUILTINS, *registers, "x"], "") | helpers(dtype)
    taken |= {"numpy": "import numpy", "on_numbers": ON_NUMBERS}
    if not name.isidentifier() or keyword.iskeyword(name) or name in taken:
        raise ValueError(f"{name!r} cannot be the function's name")
    texts, own = _own_operators(program, iset, taken | {name: ""})

    body, comments = [], []
    for tests, step in assignments(program, iset):
        for depth, each in enumerate([*tests, step]):
            value = texts[each.opcode].format(a=f"r{each.target}", b=_operand(each, dtype))
            line = f"if {value}:" if depth < len(tests) else f"r{each.target} = {value}"
            body.append("    " * depth + line)
            comments.append(f"  # {iset.names[int(each.operand)]!r}" if each.reads_input else "")
    code = "\n".join(body)
    if "on_numbers(" in code:
        own = ["import numpy", ON_NUMBERS, *own]
    lines = [line + comment for line, comment in zip(body, comments, strict=True)]
    function = _function(name, lines, iset, remembered(program, iset))
    return _module([*helpers_for("\n".join([code, *own]), dtype), *own, function])


def _operand(step: Instruction, dtype: DTypeLike) -> str:
    if step.mode == Mode.REGISTER:
        return f"r{step.operand}"
    if step.mode == Mode.CONSTANT:
        return constant_text(step.operand, dtype)
    text = f"protect(x[{step.operand}])"
    if step.mode == Mode.SCALED_INPUT:
        return f"protect({constant_text(step.coefficient, dtype)} * {text})"
    return text


def _own_operators(
    program: Sequence[Instruction], iset: InstructionSet, taken: dict[str, str]
) -> tuple[dict[int, str], list[str]]:
    """Return every operator's text, and the definitions that the program's own operators need."""
    texts, sources = dict(TEXTS), taken
    for opcode in sorted({step.opcode for step in effective(list(program), iset)} - TEXTS.keys()):
        operator = iset.operators[opcode]
        name, arguments = operator.name, "{a}, {b}" if operator.arity == 2 else "{b}"
        while name in sources:
            name += "_"
        sources = with_operator(operator, name, sources)
        call = f"on_numbers({name}, " if needs_numpy(sources[name]) else f"{name}("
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

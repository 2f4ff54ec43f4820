import random

import numpy as np
import pytest

from deap_cmgp import lgp

AWKWARD = ["duration", "service=http", "r1", "class", 'it\'s "x"\n', "x0", "größe", "min"]


def test_printed_programs_parse_back():
    iset = lgp.InstructionSet(8, names=AWKWARD, operators=[op.name for op in lgp.OPERATORS])
    rng = random.Random(0)
    for _ in range(100):
        program = lgp.Program(lgp.genRandom(iset, 0, 20, rng=rng))
        assert lgp.parse(lgp.listing(program, iset), iset) == program
        assert lgp.parse(str(program), lgp.InstructionSet(8)) == program


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("r0 = r0 +", "line 1 is not an instruction"),
        ("r0 = r0 + x0\nr0 = r0 + x7", "line 2: x7 is not"),
        ("r0 = r1 + x0", "first argument"),
        ("x0 = abs(x0)", "only a register"),
        ("r0 = abs(r0, x0)", "takes 1"),
        ("r0 = print('x0')", "unknown operator 'print'"),
        ("import os", "expected an instruction"),
    ],
)
def test_other_text_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        lgp.parse(text, lgp.InstructionSet(2))


def test_a_formula_computes_what_its_program_does():
    iset, rng, row = lgp.InstructionSet(3), random.Random(0), [0.5, -1.25, 2.0]
    for _ in range(300):
        program = lgp.genRandom(iset, 1, 20, rng=rng)
        scope = dict(zip(iset.names, row, strict=True))
        scope |= {"div": lambda a, b: a / np.hypot(1, b), "sqrt": lambda a: abs(a) ** 0.5}
        expression, _, shared = lgp.formula(program, iset).partition(" where ")
        exec(shared, scope)
        expected = lgp.execute([program], [row], iset)[0, 0]
        assert eval(expression, scope) == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_a_formula_does_not_double_with_each_squaring():
    iset = lgp.InstructionSet(1)
    assert len(lgp.formula(lgp.parse("r0 = r0 + x0" + "; r0 = r0 * r0" * 31, iset), iset)) < 600

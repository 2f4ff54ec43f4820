import random

import pytest

from deap_cmgp import lgp

AWKWARD = ["duration", "service=http", "r1", "class", 'it\'s "x"\n', "x0", "größe", "a: b; #"]


def test_printed_programs_parse_back():
    iset = lgp.InstructionSet(
        8, names=AWKWARD, operators=[op.name for op in lgp.OPERATORS], coefficients=True
    )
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


def test_a_notebook_shows_a_programs_listing():
    pretty = pytest.importorskip("IPython.lib.pretty").pretty
    code = "if x0:\n    r0 = r0 + 0.37 * x1"
    assert pretty(lgp.parse(code, lgp.InstructionSet(2))) == code

import math
import pickle
import re
from itertools import product
from pathlib import Path

import pytest

from deap_cmgp import lgp
from deap_cmgp.lgp.operators import CONDITIONALS

PAGE = (Path(__file__).parents[2] / "docs/operators.md").read_text("utf-8")
ROWS = re.findall(r"^\| `(\w+)` \| `(.+?)` \|", PAGE, re.MULTILINE)


def test_the_page_lists_every_operator_and_the_defaults():
    assert [name for name, _ in ROWS] == [operator.name for operator in lgp.OPERATORS]
    defaults = re.search(r"The default set is (.*?)\.", PAGE, re.DOTALL)[1]
    assert tuple(re.findall(r"`(\w+)`", defaults)) == lgp.DEFAULT_OPERATORS


@pytest.mark.parametrize(("name", "definition"), ROWS)
def test_an_operator_computes_its_definition(name, definition):
    iset, pairs = lgp.InstructionSet(2), list(product([-2.5, -2, 0, 0.5, 1, 3], repeat=2))
    step = lgp.Instruction.of(iset.opcode(name), 0, lgp.Mode.INPUT, 1)
    program = [*lgp.parse("r0 = copy(x0)", iset), step]
    if step.opcode in CONDITIONALS:
        program += lgp.parse("r1 = copy(1); r0 = copy(r1)", iset)
    functions = dict(vars(math))
    expected = [float(eval(definition, functions, {"a": a, "b": b})) for a, b in pairs]
    assert lgp.execute([program], pairs, iset)[0].tolist() == pytest.approx(expected, rel=1e-6)


def test_every_operator_is_pickled_as_itself():
    assert pickle.loads(pickle.dumps(lgp.OPERATORS)) == lgp.OPERATORS

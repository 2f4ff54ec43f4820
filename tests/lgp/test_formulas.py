import random

import numpy as np
import pytest
import sympy

from deap_cmgp import lgp

ALL = [op.name for op in lgp.OPERATORS]
ISET = lgp.InstructionSet(3)
X = np.random.default_rng(0).normal(size=(6, 3))


def evaluated(expression, names, columns):
    function = sympy.lambdify(sympy.symbols(names), expression, "numpy", docstring_limit=0)
    with np.errstate(all="ignore"):  # NumPy computes the branches that are not taken too.
        return np.broadcast_to(function(*columns), len(columns[0]))


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("", "0"),
        ("r0 = copy(x0); r0 = r0 * x1; r0 = r0 / x2; r0 = r0 / (1.0 * x2)", "x0*x1/x2**2"),
        ("r0 = r0 - x1; r0 = r0 + x1; r0 = r0 - x1", "-x1"),
        ("r0 = r0 + 0.1 * x0; r0 = r0 + 0.2 * x0; r0 = r0 - 0.3 * x0", "0"),
        ("r0 = copy(0.5 * x0); r0 = r0 * 2; r0 = r0 ** 3.0", "x0**3"),
        ("r0 = sqrt(-16); r0 = sqrt(r0)", "2"),
        ("r0 = copy(x0); r0 = r0 / r1", "1"),
        ("r0 = log(0); r0 = r0 + x0", "x0"),
        ("r0 = copy(x0); r0 = aq(r0, x1)", "x0/sqrt(x1**2 + 1)"),
        ("r0 = min(r0, x0); r0 = sqrt(r0)", "sqrt(-Min(0, x0))"),
        ("r0 = square(x0); r0 = sqrt(r0)", "Abs(x0)"),
        ("r0 = max(r0, x0); r0 = max(r0, -1); r0 = abs(r0)", "Max(0, x0)"),
        ("r0 = copy(x1); if x0: r0 = copy(x2)", "Piecewise((x2, x0 > 0), (x1, True))"),
        (
            "r0 = not x0; r0 = not r0; r0 = r0 and x1",
            "Piecewise((1, (x0 > 0) & (x1 > 0)), (0, True))",
        ),
        ("r0 = r0 or x0; r0 = r0 or x1; r0 = r0 and x0", "Piecewise((1, x0 > 0), (0, True))"),
        ("r0 = copy(x0); r0 = xor(r0, x1)", "Piecewise((1, Xor(x0 > 0, x1 > 0)), (0, True))"),
    ],
)
def test_formulas_worked_by_hand(code, text):
    program = lgp.parse(code, ISET)
    assert lgp.formula(program, ISET) == text
    assert lgp.to_sympy(program, ISET) == sympy.sympify(text)


@pytest.mark.parametrize("protected", [False, True])
def test_every_operator_means_what_it_computes(protected):
    values = [-2, -0.5, 0, 1, 3] if protected else [0.5, 1, 3]
    rows = np.array([(a, b, 0) for a in values for b in values], float)
    for opcode in range(len(ALL)):
        program = lgp.parse("r0 = copy(x0); r0 = r0 + 0.25", ISET)
        program.insert(1, lgp.Instruction.of(opcode, 0, lgp.Mode.INPUT, 1))
        expression = sympy.sympify(lgp.formula(program, ISET, protected=protected))
        expected = lgp.execute_plain([program], rows, ISET, np.float64)[0]
        np.testing.assert_allclose(evaluated(expression, ISET.names, rows.T), expected)


@pytest.mark.parametrize("options", [{}, {"n_outputs": 2}, {"memory": True}])
def test_every_form_of_a_program_agrees(options):
    iset = lgp.InstructionSet(3, operators=ALL, coefficients=True, **options)
    rng = random.Random(1)
    for _ in range(20):
        program, scope = lgp.genRandom(iset, 4, 12, rng=rng), {}
        exec(lgp.to_python(program, iset, dtype=np.float64), scope)
        after = lgp.trace(program, X, iset, np.float64)[-1]
        before = np.c_[np.zeros(len(after)), after[:, :-1]]
        plain = after[: iset.n_outputs].T.squeeze()
        np.testing.assert_allclose(lgp.execute([program], X, iset, np.float64)[0], plain)
        np.testing.assert_allclose(list(map(scope["program"], X)), plain)

        names = [*iset.names, *(f"r{i}" for i in range(iset.n_registers))]
        unclipped = np.abs(after).max(axis=0) < lgp.LIMIT
        for register in {*range(iset.n_outputs), *lgp.remembered(program, iset)}:
            chosen = {"output": register, "protected": True}
            read = sympy.sympify(lgp.formula(program, iset, **chosen))
            for expression in (read, lgp.to_sympy(program, iset, **chosen)):
                values = evaluated(expression, names, [*X.T, *before])
                assert values[unclipped] == pytest.approx(after[register, unclipped], 1e-6, 1e-7)
            assert lgp.to_latex(program, iset, **chosen)


def test_names_stay_text_and_stay_distinct():
    names = ["petal length", "E", "S", "N", "I", "lambda", "gamma", "min", "Symbol", "1/0"]
    names += ['it\'s "x"\n', "größe", "a^b", "", "a_", "a", "a"]
    iset = lgp.InstructionSet(len(names), names=names)
    program = [lgp.Instruction.of(0, 0, lgp.Mode.INPUT, i) for i in range(len(names))]
    expected = sum(map(sympy.Symbol, [*names[:-1], "a__"]))
    assert sympy.sympify(lgp.formula(program, iset)) == lgp.to_sympy(program, iset) == expected


def test_latex_sets_names_as_text():
    iset = lgp.InstructionSet(2, names=["cost_$ %", "x1"])
    program = lgp.parse("r0 = sqrt('cost_$ %'); r0 = r0 / x1", iset)
    assert lgp.to_latex(program, iset) == r"\frac{\sqrt{\text{cost\_\$ \%}}}{x_{1}}"


def test_digits_round_the_numbers():
    program = lgp.parse("r0 = copy(1.0002 * x0); r0 = r0 + 3.14159265358979", ISET)
    assert lgp.formula(program, ISET) == "1.0002*x0 + 3.14159265"
    assert lgp.formula(program, ISET, digits=3) == "x0 + 3.14"
    with pytest.raises(ValueError, match="digits"):
        lgp.formula(program, ISET, digits=0)


def test_outputs_and_remembered_registers():
    iset = lgp.InstructionSet(1, names=["r2"], n_outputs=2, memory=True)
    program = lgp.parse("r0 = copy(r2); r1 = sin(x0); r2 = r2 + x0; r0 = r0 + r3", iset)
    assert lgp.remembered(program, iset) == [2]
    assert lgp.formula(program, iset) == "(r2_, sin(r2))"
    assert lgp.formula(program, iset, output=2) == "r2 + r2_"
    with pytest.raises(ValueError, match=r"registers \[0, 1, 2\], got 3"):
        lgp.formula(program, iset, output=3)


@pytest.mark.parametrize("name", ["gamma", "Max", "sqrt", "cube", "x0"])
def test_your_own_operator_is_not_taken_for_one_of_sympys(name):
    iset = lgp.InstructionSet(1, operators=[lgp.Operator(name, 1, lambda a: a**3)])
    program = lgp.parse(f"r0 = {name}(x0); r1 = {name}(2); r0 = r0 + r1", iset)
    expected = sympy.Function(name)(sympy.Symbol("x0")) + 8
    assert sympy.sympify(lgp.formula(program, iset)) == lgp.to_sympy(program, iset) == expected


@pytest.mark.parametrize(
    "step",
    [
        "r0 = r0 * 2; r0 = square(r0)",
        "r0 = r0 ** r0; r0 = exp(r0)",
        "r0 = r0 ** 1e9; r0 = r0 * 3",
        "r1 = abs(r0); r0 = max(r0, x1); r0 = r0 - r1; r0 = min(r0, x2)",
        "r1 = sin(r0); if r0 > x1: r0 = r0 + r1",
    ],
)
def test_a_bloated_program_has_a_bounded_formula(step):
    program = lgp.parse("r0 = copy(x0);" + f"{step};" * 40, ISET)
    assert len(lgp.formula(program, ISET)) < 100 * len(program)


def test_repeated_squaring_is_read_back():
    program = lgp.parse("r0 = copy(2 * x0);" + "r0 = square(r0);" * 32, ISET)
    assert sympy.sympify(lgp.formula(program, ISET)).as_coeff_Mul()[1].exp == 2**32


def test_shared_terms_are_written_once():
    step = "r1 = sin(r0); r0 = cos(r0); r0 = r0 + r1;"
    program = lgp.parse("r0 = copy(x0);" + step * 7, ISET)
    text, expected = lgp.formula(program, ISET), lgp.execute([program], X, ISET, np.float64)[0]
    assert "Lambda(t1" in text
    assert r"\text{where}" in lgp.to_latex(program, ISET)
    for expression in (sympy.sympify(text), lgp.to_sympy(program, ISET)):
        np.testing.assert_allclose(evaluated(expression, ISET.names, X.T), expected)
    with pytest.raises(ValueError, match="written out"):
        lgp.to_sympy(lgp.parse("r0 = copy(x0);" + step * 20, ISET), ISET)

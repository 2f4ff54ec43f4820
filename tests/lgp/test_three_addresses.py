"""The book's representation and variation."""

import pickle
import random
from collections import Counter

import numpy as np
import pytest
import sympy
from deap import base, creator, tools

from deap_cmgp import checks, lgp, load, save

ALL = [operator.name for operator in lgp.OPERATORS]
THREE = lgp.InstructionSet(3, operators=ALL, addresses=3, coefficients=True)
SETS = {
    "two": lgp.InstructionSet(3),
    "three": THREE,
    "inputs": lgp.InstructionSet(3, addresses=3, start="inputs", n_registers=5),
    "logic": lgp.InstructionSet(3, operators=["and", "or", "not", "if"], constants=None),
    "memory": lgp.InstructionSet(3, addresses=3, memory=True, n_outputs=2),
}
X = np.random.default_rng(0).uniform(0.5, 2, (9, 3))


def programs(iset, n=60, **options):
    rng = random.Random(0)
    return [lgp.Program(lgp.genRandom(iset, 2, 12, rng=rng, **options)) for _ in range(n)]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("r1 = x0 * x1; r0 = r1 - x2", -12.75),
        ("r0 = 1 / x1", -0.25),
        ("r0 = (-2) ** x0", -8),
        ("r0 = 2 * x0 - x1", 10),
        ("r0 = copy(x0); r1 = r0 + 1; r0 = r1 * r0", 12),
        ("r0 = copy(5); if x0 > x1: r0 = x0 - r0", -2),
        ("r0 = copy(5); if 1 > x0: r0 = x0 - x1", 5),
    ],
)
def test_hand_worked(code, expected):
    program = lgp.parse(code, THREE)
    assert lgp.execute([program], [[3, -4, 0.75]], THREE)[0, 0] == expected
    assert lgp.parse(str(program), THREE) == program


def test_registers_may_start_as_the_inputs():
    iset = SETS["inputs"]
    program = lgp.parse("r0 = r0 * r4; r2 = r2 + 1", iset)
    assert lgp.execute([program, []], [[3, -4, 7]], iset).tolist() == [[-12], [3]]
    assert (lgp.formula(program, iset), lgp.inputs_used(program, iset)) == ("x0*x1", [0, 1])
    assert lgp.intron_mask(program, iset) == [False, True]
    assert lgp.effective_lengths([program, []], iset).tolist() == [1, 0]


@pytest.mark.parametrize("name", ["three", "inputs", "memory"])
def test_text_python_and_files_keep_a_program(name, tmp_path):
    iset, made = SETS[name], programs(SETS[name], effective=True)
    save([iset, made], tmp_path / "file")
    stored, loaded = load(tmp_path / "file")
    assert loaded == made == pickle.loads(pickle.dumps(made))
    assert vars(stored) == vars(iset)
    for program, outputs in zip(made, lgp.execute(made, X, iset), strict=True):
        assert lgp.parse(lgp.listing(program, iset), iset) == program
        assert [eval(repr(step), vars(lgp)) for step in program] == program
        exec(lgp.to_python(program, iset), scope := {})
        np.testing.assert_allclose(list(map(scope["program"], X)), outputs, 1e-5, 1e-6)


@pytest.mark.parametrize("start", ["zero", "inputs"])
def test_formulas_and_derivatives_agree_with_the_run(start):
    operators = ["add", "sub", "mul", "aq", "sin", "if_gt"]
    iset = lgp.InstructionSet(3, operators=operators, addresses=3, coefficients=True, start=start)
    for program in programs(iset, 25, effective=True):
        outputs = lgp.execute([program], X, iset, float)[0]
        function = sympy.lambdify(iset.names, lgp.to_sympy(program, iset), "math")
        np.testing.assert_allclose([function(*x) for x in X], outputs, 1e-6, 1e-7)
        constants = lgp.get_constants(program)
        for step, slopes in zip(
            np.eye(len(constants)), lgp.jacobian(program, X, iset).T, strict=True
        ):
            lgp.set_constants(moved := lgp.Program(program), constants + 1e-7 * step)
            differences = (lgp.execute([moved], X, iset, float)[0] - outputs) / 1e-7
            np.testing.assert_allclose(slopes, differences, 1e-3, 1e-4)


def test_constants_come_from_a_list_at_a_chosen_rate():
    iset = lgp.InstructionSet(
        2, operators=["add"], addresses=3, constant_values=[1, 7], constant_rate=0.5
    )
    code, rng = lgp.genRandom(iset, 2000, 2000, rng=random.Random(0)), random.Random(0)
    assert len(lgp.get_constants(code)) == pytest.approx(1000, abs=70)
    for _ in range(500):
        lgp.mutField(code, iset=iset, rng=rng)
    assert set(lgp.get_constants(code)) == {1, 7}


@pytest.mark.parametrize("name", SETS)
def test_effective_programs_have_no_introns_and_effective_mutations_change_what_runs(name):
    iset, rng = SETS[name], random.Random(0)
    assert not any(any(lgp.intron_mask(p, iset)) for p in programs(iset, effective=True))
    for program in programs(iset, 200):
        before = lgp.effective(program, iset)
        lgp.mutProgram(program, iset=iset, effective=True, extend=0.3, max_length=12, rng=rng)
        assert lgp.effective(program, iset) != before
    checks.check_mutation(lambda p: lgp.mutProgram(p, iset=iset, effective=True), iset)


@pytest.mark.parametrize("effective", [False, True])
def test_each_kind_of_mutation_has_its_rate(effective):
    rates, rng = {"insert": 3, "delete": 1, "field": 0, "swap": 0}, random.Random(0)
    parent = lgp.genRandom(THREE, 9, 9, effective=True, rng=rng)
    children = (
        lgp.mutProgram(parent[:], iset=THREE, effective=effective, rng=rng, **rates)[0]
        for _ in range(800)
    )
    signs = Counter(np.sign(len(child) - 9) for child in children)
    assert (signs[0], signs[1]) == (0, pytest.approx(600, abs=40))
    for _ in range(50):
        (child,) = lgp.mutField(parent[:], iset=THREE, rates=(0, 1, 0, 0), rng=rng)
        assert [(s.opcode, s.arguments[1]) for s in child] == [
            (s.opcode, s.arguments[1]) for s in parent
        ]
    with pytest.raises(ValueError, match="rates"):
        lgp.mutProgram(parent, iset=THREE, insert=-1)


def test_programs_longer_than_the_default_limit_are_still_varied():
    iset, rng = SETS["two"], random.Random(0)
    a, b = (lgp.genRandom(iset, n, n, rng=rng) for n in (50, 40))
    assert len({len(lgp.cxSegment(a[:], b[:], rng=rng)[0]) for _ in range(50)}) > 10
    assert {len(lgp.mutProgram(a[:], iset=iset, rng=rng)[0]) for _ in range(50)} == {49, 50, 51}
    first, second = lgp.cxSegment(a[:], b[:], max_length=32, rng=rng)
    assert (len(first), len(second)) == (50, 40) and first != a


def test_semantic_introns_by_hand():
    code = "r0 = x0 + x1; r1 = x0 - x0; r0 = r0 + r1; r2 = x0 * x0; r0 = max(r0, -5); r0 = r0 * 2"
    program = lgp.parse(code, THREE)
    assert sum(lgp.intron_mask(program, THREE)) == 1
    assert lgp.count_semantic_introns(program, X, THREE) == 3
    assert lgp.count_semantic_introns(program, -9 * X, THREE) == 2


def test_the_graph_of_a_branch():
    program = lgp.parse("r2 = sin(x2); r0 = copy(x0); if x1: r0 = r0 * 2", THREE)
    nodes, edges, labels = lgp.graph(program, THREE)

    def text(node):
        arguments = [text(child) for parent, child in edges if parent == node]
        return f"{labels[node]}({', '.join(arguments)})" if arguments else str(labels[node])

    assert text(0) == "if_then_else(if(x1), mul(copy(x0), 2.0), copy(x0))"
    assert nodes == list(labels) == list(range(7))


def test_unix_times_are_subtracted_rightly_by_every_way_of_running():
    iset = lgp.InstructionSet(2, names=["start", "end"])
    program = lgp.parse("r0 = copy(end); r0 = r0 - start", iset)
    exec(lgp.to_python(program, iset), scope := {})
    agent = lgp.Agent(program, iset)
    for start in (1_704_067_200, 999_000_001, 0):
        row = [start, start + 7]
        assert lgp.execute([program], [row], iset) == lgp.execute_plain([program], [row], iset) == 7
        assert agent(*row) == scope["program"](row) == 7
    assert lgp.execute([program], [[3, np.inf]], iset).dtype == np.float32
    assert lgp.execute([program], [[2e9, 3e9]], iset, np.float32) == 0
    double = lgp.InstructionSet(1, dtype=float)
    assert (
        lgp.formula(lgp.parse("r0 = copy(1e5); r0 = r0 * 1e5", double), double) == "10000000000.0"
    )


class Cases(base.Fitness):
    weights = (-1.0, -2.0, 1.0, -0.5)


@pytest.mark.parametrize(
    ("ours", "theirs", "arguments"),
    [
        (lgp.selLexicase, tools.selLexicase, ()),
        (lgp.selEpsilonLexicase, tools.selEpsilonLexicase, (1.0,)),
        (lgp.selEpsilonLexicase, tools.selAutomaticEpsilonLexicase, ()),
    ],
)
def test_lexicase_chooses_as_deaps_does(ours, theirs, arguments):
    kind = creator.MetaCreator("Bits", list, {"fitness": Cases})
    people = [kind([i]) for i in range(10)]
    for each, values in zip(
        people, np.random.default_rng(1).integers(4, size=(10, 4)), strict=True
    ):
        each.fitness.values = values.tolist()
    random.seed(0)
    shares = [
        np.bincount(np.ravel(f(people, 3000, *arguments)), minlength=10) / 3000
        for f in (ours, theirs)
    ]
    np.testing.assert_allclose(*shares, atol=0.035)
    assert (shares[0] > 0).tolist() == (shares[1] > 0).tolist()
    bests = [
        (column == column.max()).nonzero()[0]
        for column in np.transpose([p.fitness.wvalues for p in people])
    ]
    chosen = set(np.ravel(lgp.selLexicase(people, 200, downsample=0.25)))
    assert chosen in map(set, bests)
    del people[0].fitness.values
    with pytest.raises(ValueError, match="a value for each case"):
        ours(people, 1)

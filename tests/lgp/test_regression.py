import pickle
import random

import numpy as np
import pytest
from deap import algorithms, base, tools

from deap_cmgp import lgp, presets
from deap_cmgp.lgp import terms
from deap_cmgp.lgp.least_squares import eliminate, gram

X = np.random.default_rng(0).uniform(1, 5, (100, 3))
SMOOTH = ["add", "sub", "mul", "div", "sin", "exp", "log", "sqrt"]


def filled(iset, X, y):
    random.seed(0)
    toolbox = base.Toolbox()
    presets.regression(toolbox, iset, X, y)
    return toolbox


def evolved(iset, X, y, n=60, ngen=6):
    toolbox, best = filled(iset, X, y), tools.HallOfFame(1)
    population = toolbox.population(n=n)
    algorithms.eaSimple(population, toolbox, 0.5, 0.5, ngen, halloffame=best, verbose=False)
    return best[0], population


def error(program, X, y, iset):
    return np.mean((lgp.execute_plain([program], X, iset)[0] - y) ** 2)


def test_a_ratio_is_found_and_prints_as_itself():
    iset = lgp.InstructionSet(3)
    best, _ = evolved(iset, X, X[:, 0] * X[:, 1] / X[:, 2] ** 2, n=300, ngen=10)
    assert lgp.formula(best, iset) == "x0*x1/x2**2"


def test_exact_constants_are_simple():
    iset = lgp.InstructionSet(3)
    best, _ = evolved(iset, X, 2.5 * X[:, 0] * X[:, 1] - 7)
    assert lgp.get_constants(best).tolist() == [2.5, -7]


@pytest.mark.parametrize(
    "settings",
    [
        {"operators": SMOOTH, "coefficients": True},
        {"operators": ["add", "div"], "constants": None},
        {"operators": ["add", "mul", "pow", "if", "gt", lgp.Operator("tanh", 1, np.tanh)]},
        {"operators": ["mul", "div"]},
        {"n_registers": 1},
        {"n_registers": 2},
    ],
)
def test_any_set_learns_and_its_fitness_is_the_true_error(settings):
    iset = lgp.InstructionSet(3, **settings)
    y = 3 * X[:, 0] + X[:, 1] + np.random.default_rng(1).normal(0, 0.1, len(X))
    best, population = evolved(iset, X, y)
    assert error(best, X, y, iset) < 0.05 * y.var()
    allowed = {*iset.opcodes, *map(iset.opcode, ["copy", "add", "sub", "mul"])}
    for program in population:
        assert program.fitness.values[0] == pytest.approx(error(program, X, y, iset))
        assert len(lgp.effective(program, iset)) == len(program) <= 64
        assert {step.opcode for step in program} <= allowed


@pytest.mark.parametrize(("scale", "offset"), [(1e7, 0), (1e-15, 0), (1, 1e5), (0, 4), (0, 0)])
def test_the_scale_of_y_does_not_matter(scale, offset):
    iset, y = lgp.InstructionSet(3), scale * (X[:, 0] * X[:, 1] + X[:, 2]) + offset
    assert error(evolved(iset, X, y)[0], X, y, iset) <= 1e-5 * y.var()


@pytest.mark.parametrize("epoch", [9e8, 1.7e9, 1.7e12])
def test_unix_times_are_fitted_and_scored_in_double_precision(epoch):
    iset, start = lgp.InstructionSet(3), epoch + 1e7 * X[:, 0]
    rows = np.column_stack([start, start + 60 * X[:, 1], X[:, 2]])
    for y in ((rows[:, 1] - start) * X[:, 2], start + 60 * X[:, 2]):
        best, population = evolved(iset, rows, y)
        assert lgp.execute_plain([best], rows, iset, np.float64)[0] == pytest.approx(y, abs=0.01)
        for program in population:
            errors = lgp.execute_plain([program], rows, iset, np.float64)[0] - y
            assert program.fitness.values[0] == pytest.approx(np.mean(errors**2), abs=1e-5)


def test_no_program_needs_protection_on_the_training_rows():
    iset = lgp.InstructionSet(3, operators=SMOOTH)
    for program in evolved(iset, X - 3, np.log(abs(X[:, 0] - 3)))[1]:
        states = lgp.trace(program, X - 3, iset, np.float64)
        for step, registers in zip(program, states, strict=False):
            if iset.operators[step.opcode].name in ("log", "sqrt"):
                assert step.mode == lgp.Mode.REGISTER
                assert registers[step.operand].min() >= 0


def test_many_rows_are_fitted_on_a_sample_and_scored_on_all():
    iset, rng = lgp.InstructionSet(2), np.random.default_rng(0)
    rows = rng.normal(size=(100_000, 2))
    y = rows[:, 0] - 2 * rows[:, 1] + rng.normal(0, 0.1, len(rows))
    best, _ = evolved(iset, rows, y, n=20, ngen=2)
    assert best.fitness.values[0] == pytest.approx(error(best, rows, y, iset))
    assert best.fitness.values[0] < 0.011


def test_a_run_repeats_and_takes_foreign_programs_and_other_loops():
    iset, y = lgp.InstructionSet(3, operators=[*SMOOTH, "if"]), np.sin(X[:, 0] * X[:, 1])

    def run():
        toolbox = filled(iset, X, y)
        population = [lgp.Model(lgp.genRandom(iset, 0, 40)) for _ in range(30)]
        algorithms.eaMuPlusLambda(population, toolbox, 30, 60, 0.4, 0.6, 3, verbose=False)
        evaluate, twin = pickle.loads(pickle.dumps((toolbox.evaluate, population[0])))
        assert evaluate(twin) == population[0].fitness.values
        return population

    assert run() == run()


@pytest.mark.parametrize("coefficients", [False, True])
def test_a_program_read_simplified_and_written_computes_the_same(coefficients):
    operators = ["add", "sub", "mul", "mul", "div", "sin", "copy", "max"]
    iset, rng = lgp.InstructionSet(3, operators=operators, coefficients=True), random.Random(0)
    roomy = lgp.InstructionSet(3, n_registers=12)
    for _ in range(500):
        program = lgp.genRandom(iset, 0, 12, rng=rng)
        code = terms.write_term(
            terms.simplified(terms.read_term(program, iset), iset), 0, coefficients
        )
        assert np.allclose(*lgp.execute([program, code], X, roomy, np.float64))


def test_elimination_keeps_the_true_columns_with_their_least_squares_weights():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(5, 200))
    columns[4] = 2 * columns[1]
    y = columns[1] - 3 * columns[3] + rng.normal(0, 0.1, 200)
    weights = eliminate(gram(np.vstack([columns, y])), np.ones(5, np.int64), 0.05, 10, 1e-12)
    first, second = np.linalg.lstsq(columns[[1, 3]].T, y)[0]
    assert weights == pytest.approx([0, first, 0, second, 0])


@pytest.mark.parametrize(
    ("settings", "rows", "y", "cause"),
    [
        ({"n_outputs": 2}, X, X[:, :2], "one output"),
        ({"memory": True}, X, X[:, 0], "no memory"),
        ({}, X[:, :2], X[:, 0], "X must have shape"),
        ({}, X, X[1:, 0], "one number for each row"),
        ({}, X[:0], X[:0, 0], "two or more"),
        ({}, X * np.nan, X[:, 0], "X must be finite"),
        ({}, X, ["a"] * 100, "y must be an array of numbers"),
        ({"n_registers": 1}, X, X[:, 0] * 1e12, "two registers"),
    ],
)
def test_bad_input_is_refused(settings, rows, y, cause):
    with pytest.raises(ValueError, match=cause):
        filled(lgp.InstructionSet(3, **settings), rows, y)


@pytest.mark.parametrize(
    ("rows", "law"),
    [
        (np.c_[np.geomspace(1e6, 3e7, len(X)), 1000 * X[:, 1]], np.multiply),
        (2460000 + 100 * X[:, :1] + [0, 0.1] * X[:, 1:2], np.subtract),  # Julian dates.
    ],
)
def test_data_beyond_single_precision_is_predicted_rightly_a_row_at_a_time(rows, law):
    iset, toolbox, y = lgp.InstructionSet(2), base.Toolbox(), law(*rows.T)
    presets.regression(toolbox, iset, rows, y, random.Random(0))
    best = min(toolbox.population(n=300), key=toolbox.evaluate)
    assert lgp.execute([best], rows[:1], iset)[0, 0] == pytest.approx(y[0], rel=1e-4)
    assert lgp.Agent(best, iset)(*rows[0]) == pytest.approx(y[0], rel=1e-4)

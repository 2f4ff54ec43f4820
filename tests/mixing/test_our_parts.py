"""DEAP's parts, and users' own, in our loops; and our selection and archive on other problems."""

import math
import random

import numpy as np
import pytest
from deap import algorithms, base, benchmarks, creator, gp, tools
from scipy.special import expit
from sklearn.datasets import load_iris
from sklearn.preprocessing import scale

from deap_cmgp import CMGPClassifier, StreamClassifier, cmgp, lgp, presets, rules

X, y = load_iris(return_X_y=True)
X = scale(X)
creator.create("PartsTree", gp.PrimitiveTree, fitness=cmgp.Fitness)
creator.create("PartsGainTree", gp.PrimitiveTree, fitness=rules.GainFitness)
creator.create("PartsTwo", base.Fitness, weights=(-1.0, -1.0))
creator.create("PartsVector", list, fitness=creator.PartsTwo)
creator.create("PartsFour", base.Fitness, weights=(-1.0, 1.0, -1.0, -1.0))
creator.create("PartsProgram", lgp.Program, fitness=creator.PartsFour)


def filled(preset=presets.thesis, iset=None):
    random.seed(0)
    toolbox = base.Toolbox()
    preset(toolbox, iset or lgp.InstructionSet(4, operators=["add", "sub", "mul", "aq"]))
    return toolbox


def loop_for(toolbox):
    return rules.eaRules if hasattr(toolbox, "grow") else cmgp.eaCMGP


def evolved(toolbox, ngen=15, y=y):
    population = toolbox.population(60)
    team, _ = loop_for(toolbox)(population, toolbox, X, y, ngen, verbose=False)
    assert np.mean(team.predict(X) == y) > 0.8
    return team, population


def test_nsga2_in_place_of_pcga():
    toolbox = filled()
    toolbox.register("select", tools.selNSGA2, nd="log")
    _, population = evolved(toolbox)
    assert all(hasattr(program.fitness, "crowding_dist") for program in population)


@pytest.mark.parametrize("preset", [presets.thesis, presets.tuned])
@pytest.mark.parametrize("step", ["parents", "select"])
@pytest.mark.parametrize("size", [57, 60])
@pytest.mark.parametrize("selector", ["selNSGA3", "selTournamentDCD", "selSPEA2"])
def test_deaps_pareto_selectors_in_either_place(preset, step, size, selector):
    toolbox = filled(preset)
    np.random.seed(0)
    n_objectives = len(toolbox.individual().fitness.weights)
    references = {"ref_points": tools.uniform_reference_points(n_objectives, 4)}
    toolbox.register(step, getattr(tools, selector), **references if "3" in selector else {})
    population = toolbox.population(size)
    team, _ = loop_for(toolbox)(population, toolbox, X, y, 8, verbose=False)
    assert np.mean(team.predict(X) == y) > 0.75
    assert len(population) <= size


def test_lexicase_has_a_case_for_each_point():
    def lexicase(learners, k):
        cases.append(len(learners[0].fitness.values))
        return tools.selLexicase(learners, k)

    toolbox, cases = filled(), []
    toolbox.register("individual", lambda: cmgp.Learner(toolbox.code(), cmgp.CaseFitness))
    toolbox.register("objectives", cmgp.evalCases)
    toolbox.register("parents", tools.selLexicase)
    toolbox.register("select", lexicase)
    toolbox.register("sample", toolbox.sample, size=10)
    evolved(toolbox, ngen=8)
    assert cases[0] == 30 < cases[-1]  # Archived points join the sample.


@pytest.mark.parametrize(("cxpb", "mutpb"), [(0, 0), (1, 0), (0, 1)])
def test_only_a_changed_child_loses_its_fitness(cxpb, mutpb):
    toolbox = filled()
    parents = toolbox.population(4)
    for parent in parents:
        parent.fitness.values = 1, 2, 3
    children = cmgp.varBreed(parents, toolbox, cxpb=cxpb, mutpb=mutpb)
    assert [child.fitness.valid for child in children] == [not cxpb + mutpb] * 4
    assert all(parent.fitness.valid for parent in parents)


@pytest.mark.parametrize("kind", [lgp.Program, gp.PrimitiveTree])
def test_a_clone_keeps_its_constraint_violation(kind):
    class Constrained(base.ConstrainedFitness):
        weights = (1.0,)

    individual = kind([])
    individual.fitness = Constrained((2.0,), [True, False])
    twin = lgp.clone(individual)
    assert (twin.fitness.values, twin.fitness.constraint_violation) == ((2.0,), [True, False])
    assert twin.fitness.constraint_violation is not individual.fitness.constraint_violation


@pytest.mark.parametrize(
    ("preset", "kind"),
    [(presets.thesis, creator.PartsTree), (presets.tuned, creator.PartsGainTree)],
)
def test_trees_in_place_of_linear_programs(preset, kind):
    pset = gp.PrimitiveSet("main", 4)
    for function in (np.add, np.subtract, np.multiply):
        pset.addPrimitive(function, 2)
    pset.addTerminal(1.0)
    toolbox = filled(preset)
    toolbox.register("code", gp.genHalfAndHalf, pset, 1, 2)
    toolbox.register("individual", tools.initIterate, kind, toolbox.code)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("execute", cmgp.execute_trees, pset=pset)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutNodeReplacement, pset=pset)
    if preset is presets.thesis:
        assert "ARG" in str(evolved(toolbox)[0])
    else:  # Iris needs no formula, but the sign of a product does.
        rows = np.random.default_rng(0).normal(size=(300, 4))
        labels = rows[:, 0] * rows[:, 1] > 0
        team, _ = rules.eaRules(toolbox.population(60), toolbox, rows, labels, verbose=False)
        assert np.mean(team.predict(rows) == labels) > 0.95
        assert any(isinstance(f.program, kind) for score in team.scores for f in score.factors)


def test_an_operator_of_ones_own():
    iset = lgp.InstructionSet(4, operators=["add", "sub"])
    iset.addOperator(np.hypot, 2)
    iset.addOperator(np.reciprocal, 1)
    program = lgp.parse("r0 = r0 + x0; r0 = hypot(r0, x1); r0 = reciprocal(r0)", iset)
    outputs = lgp.execute([program], [[3, 4, 0, 0], [0, 0, 0, 0]], iset)
    assert outputs[0] == pytest.approx([0.2, lgp.LIMIT])
    evolved(filled(presets.tuned, iset))


def test_an_operator_of_single_numbers_is_taken_and_one_of_other_things_is_refused():
    (iset := lgp.InstructionSet(1)).addOperator(math.tanh, 1)
    outputs = lgp.execute([lgp.parse("r0 = tanh(x0)", iset)], [[0.5]], iset)
    assert outputs[0] == pytest.approx([math.tanh(0.5)])
    with pytest.raises(ValueError, match="upper must take 1 float"):
        iset.addOperator(str.upper, 1)


def test_objectives_that_do_not_fit_the_weights_are_refused():
    toolbox = filled(presets.tuned)
    toolbox.register("objectives", lambda programs, outputs, points: np.ones((20, 3)))
    with pytest.raises(ValueError, match=r"weights \(1.0, -1.0\), but gave shape \(20, 3\)"):
        evolved(toolbox)


def test_a_created_learner_keeps_its_own_fitness():
    creator.create("PartsLearner", cmgp.Learner, fitness=creator.PartsTwo)
    assert creator.PartsLearner().fitness.weights == (-1, -1)


def test_the_sigmoid_in_place_of_the_gaussian():
    toolbox = filled()
    toolbox.register("wrap", cmgp.wrapSigmoid)
    team, _ = evolved(toolbox, 30, y == 0)
    np.testing.assert_allclose(
        team.memberships(X), expit(toolbox.execute(team.programs, X)), 1e-4, 1e-6
    )


def test_a_fourth_objective():
    iset = lgp.InstructionSet(4)

    def with_inputs_read(candidates, points, demand):
        read = [len(lgp.inputs_used(program, iset)) for program in candidates.programs]
        return np.column_stack([cmgp.evalObjectives(candidates, points, demand), read])

    toolbox = filled(iset=iset)
    toolbox.register("individual", tools.initIterate, creator.PartsProgram, toolbox.code)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("objectives", with_inputs_read)
    _, population = evolved(toolbox)
    assert all(p.fitness.values[3] == len(lgp.inputs_used(p, iset)) for p in population)


def test_another_wrapper_reaches_an_estimator():
    class Cauchys(cmgp.Gaussians):
        def log_membership(self, gp_out):
            return -np.log1p(self.standardise(gp_out) ** 2)

    def preset(toolbox, iset, rng):
        presets.thesis(toolbox, iset, rng)
        toolbox.register("wrap", lambda *args: Cauchys(**vars(cmgp.wrapDensest(*args))))

    model = CMGPClassifier(preset, generations=15, random_state=0).fit(X, y)
    assert type(model.team_.wrappers) is Cauchys
    assert model.score(X, y) > 0.9


def test_another_detector_reaches_an_estimator():
    def method(toolbox, rng):
        presets.baseline(toolbox, rng)
        toolbox.register("detect", lambda state: state.alarm("mine") if state.seen == 100 else None)

    model = StreamClassifier(CMGPClassifier(generations=4), method, random_state=0).fit(X, y)
    result = model.run(X, y.__getitem__)
    assert [(alarm.row, alarm.cause) for alarm in result.alarms] == [(99, "mine")]
    assert result.retrains.tolist() == [99]


def test_pcga_finds_the_front_of_zdt1():
    random.seed(0)
    toolbox, bounds = base.Toolbox(), {"eta": 20, "low": 0, "up": 1}
    toolbox.register("evaluate", benchmarks.zdt1)
    toolbox.register("mate", tools.cxSimulatedBinaryBounded, **bounds)
    toolbox.register("mutate", tools.mutPolynomialBounded, indpb=0.2, **bounds)
    toolbox.register("select", cmgp.selPCGA)
    population = [tools.initRepeat(creator.PartsVector, random.random, 6) for _ in range(50)]
    algorithms.eaMuPlusLambda(population, toolbox, 50, 50, 0.6, 0.4, 80, verbose=False)
    f1, f2 = np.transpose([individual.fitness.values for individual in population])
    assert np.mean(f2 - (1 - np.sqrt(f1))) < 0.03
    assert np.ptp(f1) > 0.5


def test_ipca_advances_on_every_dimension_of_a_numbers_game():
    def compare_on_one(learner, test):
        axis = np.argmax(test)
        return learner[axis] >= test[axis]

    def offspring(parents):
        return [rng.choice(parents or [np.zeros(2)]) + noise.normal(0, 0.2, 2) for _ in range(10)]

    rng, noise, archive = random.Random(0), np.random.default_rng(0), cmgp.ParetoArchive()
    for _ in range(40):
        tests = [learner * axis for learner in offspring(archive.learners) for axis in np.eye(2)]
        archive.update(offspring(archive.learners), tests, compare_on_one)
    assert np.max(archive.learners, axis=0).min() > 2

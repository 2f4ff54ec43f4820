"""Our programs under DEAP's own loops and operators."""

import operator
import random
from functools import partial

import numpy as np
import pytest
from deap import algorithms, base, creator, gp, tools

from deap_cmgp import lgp

X = np.random.default_rng(0).uniform(-1, 1, (30, 2))
TARGET = X[:, 0] * X[:, 1] + X[:, 0]
ISET = lgp.InstructionSet(2)


def error(program, outputs):
    return [np.mean((outputs - TARGET) ** 2)]


def error_and_size(program, outputs):
    return [*error(program, outputs), len(program)]


def errors(program, outputs):
    return np.abs(outputs - TARGET)


def make_toolbox(score=error):
    random.seed(0)
    np.random.seed(0)
    n = len(score([], TARGET))
    if not hasattr(creator, f"Stock{n}"):
        creator.create(f"StockFitness{n}", base.Fitness, weights=(-1.0,) * n)
        creator.create(f"Stock{n}", lgp.Program, fitness=getattr(creator, f"StockFitness{n}"))
    toolbox = base.Toolbox()
    toolbox.register("code", lgp.genRandom, ISET, 2, 8)
    toolbox.register("individual", tools.initIterate, getattr(creator, f"Stock{n}"), toolbox.code)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", lgp.evalOutputs, X=X, iset=ISET, score=score)
    toolbox.register("map", lgp.mapBatched)
    toolbox.register("mate", lgp.cxSegment)
    toolbox.register("mutate", lgp.mutProgram, iset=ISET)
    toolbox.register("select", tools.selTournament, tournsize=3)
    return toolbox


def true_errors(programs):
    return np.mean((lgp.execute_plain(programs, X, ISET) - TARGET) ** 2, axis=1)


def simple(population, toolbox, ngen=15, **options):
    return algorithms.eaSimple(population, toolbox, 0.5, 0.5, ngen, verbose=False, **options)


def plus(population, toolbox, **options):
    return algorithms.eaMuPlusLambda(
        population, toolbox, 60, 60, 0.4, 0.5, 15, verbose=False, **options
    )


@pytest.mark.parametrize(
    ("loop", "score", "select"),
    [
        (simple, error, partial(tools.selTournament, tournsize=3)),
        (plus, error, tools.selBest),
        (plus, error_and_size, tools.selNSGA2),
        (plus, error_and_size, tools.selSPEA2),
        (
            plus,
            error_and_size,
            partial(tools.selNSGA3, ref_points=tools.uniform_reference_points(2, 12)),
        ),
        (partial(simple, ngen=5), errors, tools.selLexicase),
        (partial(simple, ngen=5), errors, tools.selAutomaticEpsilonLexicase),
    ],
)
def test_stock_loops_and_selectors_make_progress(loop, score, select):
    toolbox = make_toolbox(score)
    toolbox.register("select", select)
    population = toolbox.population(60)
    before = np.quantile(true_errors(population), 0.1)
    loop(population, toolbox)
    assert np.quantile(true_errors(population), 0.1) < 0.7 * before
    for program in population:
        assert program.fitness.values == pytest.approx(toolbox.evaluate(program))


def test_the_batched_map_changes_only_the_number_of_calls(monkeypatch):
    calls, results = [], []
    monkeypatch.setattr(
        "deap_cmgp.lgp.evaluation.execute", lambda *args: calls.append(1) or lgp.execute(*args)
    )
    for mapper in (map, lgp.mapBatched):
        calls.clear()
        toolbox = make_toolbox()
        toolbox.register("map", mapper)
        results.append(simple(toolbox.population(30), toolbox, 5)[0])
    assert results[0] == results[1]
    assert len(calls) == 6


@pytest.mark.parametrize("mate", [tools.cxTwoPoint, tools.cxMessyOnePoint])
def test_stock_crossovers_under_a_static_limit(mate):
    toolbox = make_toolbox()
    toolbox.register("mate", mate)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, gp.staticLimit(len, 9))
    population, _ = simple(toolbox.population(60), toolbox)
    assert {type(program) for program in population} == {creator.Stock1}
    assert max(map(len, population)) <= 9
    assert [p.fitness.values[0] for p in population] == pytest.approx(true_errors(population))


@pytest.mark.parametrize("vary", [algorithms.varAnd, partial(algorithms.varOr, lambda_=40)])
def test_stock_variation_leaves_the_parents_alone(vary):
    toolbox = make_toolbox()
    parents = toolbox.population(40)
    before = [list(parent) for parent in parents]
    children = vary(parents, toolbox, cxpb=0.5, mutpb=0.5)
    assert parents == before
    assert sum(child not in before for child in children) > 20


def test_halls_of_fame_statistics_and_history():
    toolbox, history = make_toolbox(error_and_size), tools.History()
    toolbox.register("select", tools.selNSGA2)
    for name in ("mate", "mutate"):
        toolbox.decorate(name, history.decorator)
    population, front, best = toolbox.population(60), tools.ParetoFront(), tools.HallOfFame(3)
    history.update(population)
    stats = tools.MultiStatistics(
        error=tools.Statistics(lambda p: p.fitness.values[0]), size=tools.Statistics(len)
    )
    stats.register("min", min)
    _, logbook = plus(population, toolbox, stats=stats, halloffame=front)
    best.update(population)
    assert logbook.chapters["error"][-1]["min"] == pytest.approx(true_errors(population).min())
    assert best[0].fitness == front[0].fitness == max(map(operator.attrgetter("fitness"), front))
    assert not any(a.fitness.dominates(b.fitness) for a in front for b in front)
    assert history.genealogy_history[best[0].history_index] == best[0]


def test_migration_round_a_ring():
    toolbox = make_toolbox()
    islands = [simple(toolbox.population(20), toolbox, 2)[0] for _ in range(3)]
    champions = [list(tools.selBest(island, 1)[0]) for island in islands]
    tools.migRing(islands, 2, tools.selBest)
    assert all(champions[i - 1] in islands[i] for i in range(3))


def test_a_score_that_is_not_finite_is_refused():
    with pytest.raises(ValueError, match="finite"):
        lgp.evalOutputs([], X=X, iset=ISET, score=lambda program, outputs: [np.nan])

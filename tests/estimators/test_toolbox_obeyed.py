"""What is registered is what runs, and nothing depends on which function that is."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
from deap import base, tools
from sklearn.base import clone

from deap_cmgp import CMGPClassifier, StreamClassifier, cmgp, lgp, presets, rules, stream
from deap_cmgp.stream.active.novelty import Creep


def rows(n, seed, shift=0):
    X = np.random.default_rng(seed).normal(size=(n, 3))
    y = (X[:, 0] + X[:, 1] * X[:, 2] > 0) * 1
    return X + (y[:, None] * shift), y


FIRST = rows(120, 0)
X, y = map(np.concatenate, zip(rows(900, 1), rows(400, 2, shift=-9), strict=True))


def operators_of(fill, *arguments):
    fill(toolbox := base.Toolbox(), *arguments)
    return [name for name, value in vars(toolbox).items() if callable(value)]


def changed(fill, name, change):
    def preset(toolbox, *arguments):
        fill(toolbox, *arguments)
        toolbox.register(name, change(getattr(toolbox, name)))

    return preset


def passed_through(operator):
    return lambda *arguments, **keywords: operator(*arguments, **keywords)


def all_wrapped(fill):
    def preset(toolbox, *arguments):
        fill(toolbox, *arguments)
        for name, operator in list(vars(toolbox).items()):
            if callable(operator):
                toolbox.register(name, passed_through(operator))

    return preset


def small_thesis(toolbox, iset, rng):
    presets.thesis(toolbox, iset, rng)
    toolbox.register("archive", toolbox.archive, max_learners=2)


@cache
def team_from(preset):
    model = CMGPClassifier(preset, generations=6, population_size=12, random_state=0)
    return model.fit(*FIRST).partial_fit(*rows(50, 3)).predict_proba(X).tolist()


def plain(result):
    return [np.asarray(value, object).tolist() for value in vars(result).values()]


def results_of(method):
    """Yield the stream's results part by part, so that a comparison can stop at a difference."""
    learner = CMGPClassifier(small_thesis, generations=4, population_size=8)
    model = StreamClassifier(learner, method, random_state=0).fit(*FIRST)
    for part in np.split(X, 13):
        yield plain(model.run(part, y.take))


def with_its_own_learner(method):
    return plain(StreamClassifier(None, method, random_state=0).fit(*FIRST).run(X[-200:], y.take))


@pytest.mark.parametrize("name", presets.LEARNERS)
def test_wrapping_a_preset_and_all_its_operators_changes_nothing(name):
    assert team_from(all_wrapped(presets.LEARNERS[name])) == team_from(name)


@pytest.mark.parametrize("name", presets.METHODS)
def test_wrapping_a_method_and_all_its_operators_changes_nothing(name, monkeypatch):
    monkeypatch.setitem(CMGPClassifier.__init__.__kwdefaults__, "generations", 4)  # For speed.
    method = presets.METHODS[name]
    assert with_its_own_learner(passed_through(method)) == with_its_own_learner(name)
    assert list(results_of(all_wrapped(method))) == list(results_of(name))


def keywords(**settings):
    return lambda operator: partial(operator, **settings)


def then(change):
    return lambda operator: lambda *arguments, **settings: change(operator(*arguments, **settings))


def shortened(program):
    del program[2:]
    return program


def without_first(team):
    if isinstance(team, rules.RuleTeam):
        return replace(team, scores=tuple(s._replace(rules=s.rules[1:]) for s in team.scores))
    return cmgp.Team(team.programs[1:], team.wrappers[1:], team.n_classes, team.execute)


OTHER_LEARNER_OPERATORS = {
    "code": then(shortened),
    "individual": then(shortened),
    "population": then(lambda population: population[::-1]),
    "clone": then(shortened),
    "map": then(lambda results: [(wrappers, -scores) for wrappers, scores in results]),
    "execute": then(np.abs),
    "mate": lambda _: tools.cxTwoPoint,
    "mutate": lambda _: lgp.mutSwap,
    "sample": keywords(size=9),
    "parents": lambda _: tools.selRandom,
    "vary": keywords(mutpb=0.1),
    "demand": then(lambda demand: demand[::-1].copy()),
    "wrap": lambda _: cmgp.wrapSigmoid,
    "objectives": then(np.negative),
    "select": lambda _: tools.selWorst,
    "nominate": lambda _: lambda learners: [0] * bool(learners),
    "archive": lambda _: partial(cmgp.updateArchive, max_learners=1),
    "stop": lambda _: lambda *_: True,
    "team": then(without_first),
}
OTHER_RULE_OPERATORS = OTHER_LEARNER_OPERATORS | {
    "map": then(lambda tables: [-table for table in tables]),
    "code": then(lambda code: code[:1]),
    "individual": then(lambda formula: rules.Formula(formula[:1])),
    "population": then(lambda population: population[:9]),
    "subsample": keywords(size=9),
    "extend": lambda _: lambda programs, points, like: [],
    "price": then(lambda prices: replace(prices, ridge=5.0)),
    "grow": then(lambda drafts: drafts[-1:]),
    "prune": lambda _: lambda draft, task, prices: [draft.replaced(1, len(draft), [])],
    "fit": keywords(iterations=1),
    "archive": lambda _: lambda front, member: None,
}


@cache
def front_from(preset, run):
    """Return the front, formulas and records of one of four runs, which need every step."""
    X = np.random.default_rng(0).normal(size=(300, 16))
    y = (X[:, 0] * X[:, 1] * X[:, 2] > 0) | (X[:, 3] / X[:, 4] > 3)
    if run == 3:  # On this table, terms are exchanged at the limit.
        y = np.digitize(np.sin(2 * X[:, :4]).sum(axis=1), [-0.6, 0.6])
    model = CMGPClassifier(preset, max_terms=4, generations=16, population_size=30)
    model.set_params(random_state=run % 3).fit(X, y)
    votes = [team.vote(X)[0].tolist() for team in model.team_.front]
    formulas = list(map(str, model.trainer_.evolution.population))
    return votes, formulas, model.logbook_.select("terms", "loss")


@pytest.mark.parametrize("run", range(4))
def test_wrapping_every_step_of_the_default_changes_nothing(run):
    assert front_from(all_wrapped(presets.tuned), run) == front_from("tuned", run)


@pytest.mark.parametrize("step", operators_of(presets.tuned, lgp.InstructionSet(3)))
def test_replacing_any_step_of_the_default_changes_the_run(step):
    other = changed(presets.tuned, step, OTHER_RULE_OPERATORS[step])
    assert any(front_from(other, run) != front_from("tuned", run) for run in range(4))


@pytest.mark.parametrize("name", sorted(set(presets.LEARNERS) - {"tuned"}))
def test_replacing_any_operator_of_a_preset_changes_the_team(name):
    preset = presets.LEARNERS[name]
    for operator in operators_of(preset, lgp.InstructionSet(3)):
        other = changed(preset, operator, OTHER_LEARNER_OPERATORS[operator])
        assert team_from(other) != team_from(name), operator


def alarm_at_500(state):
    return state.alarm("mine") if state.seen == 500 else None


OTHER_METHOD_OPERATORS = {
    "classify": then(lambda vote: (vote[0][:, ::-1], vote[1])),
    "novelty": then(lambda novelty: novelty / 2),
    "temper": then(lambda confidence: confidence / 2),
    "stretch": lambda _: lambda state: setattr(state.part(Creep), "stretch", 2.0),
    "examples": keywords(spans=[(50, 1.0)]),
    "weigh": lambda _: lambda state, new, logs: None,
    "monitor": lambda _: lambda state: [],
    "detect": lambda _: alarm_at_500,
    "query": lambda _: lambda state, alarm: [state.seen - 1],
    "merge": lambda _: lambda state, new: None,
    "retrain": lambda _: lambda state, new: False,
}


@pytest.mark.parametrize("name", presets.METHODS)
def test_replacing_any_operator_of_a_method_changes_the_stream(name):
    # With one sure alarm, so that every method comes to merge and retrain.
    method = changed(
        presets.METHODS[name], "detect", lambda detect: lambda s: detect(s) or s.seen == 300 or None
    )
    usual = list(results_of(method))
    for operator in set(operators_of(method)) - {"clone", "map"}:  # Every toolbox has these two.
        other = changed(method, operator, OTHER_METHOD_OPERATORS[operator])
        assert any(a != b for a, b in zip(results_of(other), usual, strict=True)), operator


def asked(method, budget):
    learner = CMGPClassifier(generations=2, population_size=8)
    model = StreamClassifier(learner, method, budget, random_state=0).fit(*FIRST)
    return len(model.run(X).requested)


def greedy(fill):
    return changed(fill, "query", lambda _: lambda state, alarm: stream.queryAll(state))


@pytest.mark.parametrize(
    ("own", "given", "binding"),
    [(0, None, 0), (None, 0, 0), (0.01, 0.2, 0.01), (0.2, 0.01, 0.01), (0.2, None, 0.2)],
)
def test_the_tighter_budget_binds_whatever_the_query(own, given, binding):
    method = partial(presets.active, budget=own)
    most = binding * (len(X) + 1000)
    assert most - binding * 25 - 1 <= asked(greedy(method), given) <= most
    assert asked(method, given) == asked("active", binding)
    assert asked(changed(method, "query", passed_through), given) == asked("active", binding)


def test_a_budget_binds_a_method_of_ones_own_and_a_bare_query():
    assert asked(greedy(presets.active), None) == int(0.05 * (len(X) - 25 + 1000))
    assert asked(greedy(presets.baseline), None) == len(X)
    assert asked(greedy(presets.baseline), 0) == 0
    assert asked(changed(presets.active, "query", keywords(budget=0)), 0.1) == 0


def test_a_budget_that_is_ignored_is_reported():
    with pytest.warns(UserWarning, match="takes no budget"):
        assert asked("ent", 0.01) == len(X)


def test_rows_per_false_alarm_reaches_a_wrapped_detector():
    def first_alarm(method, rows_per_false_alarm):
        model = StreamClassifier(CMGPClassifier(generations=2), method, 0, random_state=0)
        model.set_params(rows_per_false_alarm=rows_per_false_alarm).fit(*FIRST)
        return [alarm.row for alarm in model.run(X).alarms][:1]

    wrapped = changed(presets.active, "detect", passed_through)
    assert first_alarm(wrapped, None) != first_alarm(wrapped, 10**300)
    strict = partial(presets.active, rows_per_false_alarm=10**300)
    assert first_alarm(strict, None) == first_alarm(wrapped, 10**300)


def with_deaps(toolbox, iset, rng):
    presets.tuned(toolbox, iset, rng)
    toolbox.register("parents", tools.selTournament, tournsize=3)
    toolbox.register("select", tools.selNSGA3, ref_points=tools.uniform_reference_points(2, 4))


def draws_globally(toolbox, rng):
    presets.active(toolbox, rng)
    toolbox.register("query", query_globally)


def query_globally(state, alarm):
    return [state.seen - random.randint(1, 25), state.seen - 1 - np.random.randint(25)]


def global_states():
    return random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]


def outcome(model):
    """Seeds seldom change the team, so the last formulas are compared too."""
    return str(model.fit(*FIRST).team_), *map(str, model.trainer_.evolution.population)


def test_one_seed_gives_one_team_with_deaps_operators_even_in_threads():
    model = CMGPClassifier(with_deaps, generations=12, population_size=12, random_state=0)
    before = global_states()
    with ThreadPoolExecutor(3) as threads:
        teams = set(threads.map(lambda _: outcome(clone(model)), range(5)))
    assert global_states() == before
    random.seed(99)
    assert teams == {outcome(model)}
    assert teams != {outcome(model.set_params(random_state=1))}


def test_a_stream_that_draws_globally_is_repeatable_however_it_is_cut():
    learner = CMGPClassifier(with_deaps, generations=4, population_size=8)
    model = StreamClassifier(learner, draws_globally, random_state=0)
    before = global_states()
    whole = model.fit(*FIRST).run(X[:500], y.take)
    assert global_states() == before

    draws = []
    random.seed(5)
    model.fit(*FIRST)
    parts = []
    for start in range(0, 500, 100):
        parts.append(model.run(X[start:][:100], lambda r: draws.append(random.random()) or y[r]))
        model = pickle.loads(pickle.dumps(model))
    assert np.array_equal(np.concatenate([part.confidence for part in parts]), whole.confidence)
    users = random.Random(5)  # The oracle is the user's code, and draws from the user's generator.
    assert draws == [users.random() for _ in draws] != []


@pytest.mark.parametrize(
    ("name", "meant"),
    [("evaluate", "objectives"), ("selection", "select"), ("mutation", "mutate")],
)
def test_a_name_that_cmgp_never_calls_is_reported(name, meant):
    def preset(toolbox, iset, rng):
        presets.tuned(toolbox, iset, rng)
        toolbox.register(name, print)

    with pytest.warns(UserWarning, match=f"toolbox.{name}; did you mean toolbox.{meant}"):
        CMGPClassifier(preset, generations=1).fit(*FIRST)


def test_a_name_that_the_stream_never_calls_is_reported():
    def method(toolbox, rng):
        presets.active(toolbox, rng)
        toolbox.register("detector", alarm_at_500)

    with pytest.warns(UserWarning, match=r"toolbox.detector; did you mean toolbox.detect\?"):
        asked(method, None)


@pytest.mark.filterwarnings("error")
def test_helpers_and_another_loops_operators_are_not_reported():
    def preset(toolbox, iset, rng):
        presets.tuned(toolbox, iset, rng)
        presets.ent(toolbox, rng)
        toolbox.register("migrate", tools.migRing)
        toolbox.register("select2", tools.selBest)
        toolbox.register("select", toolbox.select2)

    assert len(CMGPClassifier(preset, generations=1).fit(*FIRST).team_) == 1  # One a generation.

"""The rule learner's loop, as a DEAP script calls it."""

import random
from pathlib import Path

import numpy as np
import pytest
from deap import base, tools

from deap_cmgp import cmgp, lgp, load, presets, rules, save

X = np.random.default_rng(0).normal(size=(600, 6))
y = (X[:, 0] * X[:, 1] * X[:, 2] > 0) * 1


def filled(n_inputs=6):
    presets.tuned(toolbox := base.Toolbox(), lgp.InstructionSet(n_inputs), random.Random(0))
    return toolbox


def test_the_thesiss_loop_names_the_one_for_rules():
    toolbox = filled()
    with pytest.raises(TypeError, match=r"rules\.eaRules"):
        cmgp.eaCMGP(toolbox.population(20), toolbox, X, y)


def test_a_generation_breeds_at_most_once_and_the_logbook_counts_what_ran():
    def counted(name, counts):
        operator = getattr(toolbox, name)
        toolbox.register(name, lambda *given: counts.append(len(given[0])) or operator(*given))

    toolbox, broods, scored = filled(), [], []
    counted("vary", broods)
    counted("objectives", scored)
    _, logbook = rules.eaRules(toolbox.population(20), toolbox, X, y, verbose=False)
    assert logbook.select("nevals") == scored
    assert 0 < len(broods) < len(logbook)
    assert set(broods) == {20}


def test_it_keeps_statistics_and_a_hall_of_fame_and_updates_the_population():
    toolbox, fame = filled(), tools.HallOfFame(1)
    stats = tools.Statistics(lambda formula: formula.fitness.values[0])
    stats.register("best", max)
    first = list(population := toolbox.population(20))
    team, logbook = rules.eaRules(population, toolbox, X, y, 30, stats, fame, verbose=False)
    assert np.mean(team.predict(X) == y) > 0.97
    assert fame[0].fitness.values[0] == max(logbook.select("best"))
    assert lgp.inputs_used(fame[0], toolbox.iset) == [0, 1, 2]
    assert population != first


def test_rules_that_no_new_row_reaches_are_pruned():
    state = rules.RuleState((toolbox := filled()).population(20))
    labels = (X[:, 0] > 0.5) & (X[:, 1] > 0) | (X[:, 2] > 1)
    rules.eaRules(state, toolbox, X, labels, verbose=False)
    later, _ = rules.eaRules(state, toolbox, X + 100, labels, verbose=False)
    assert np.mean(later.predict(X + 100) == labels) > 0.98
    assert later.terms == 3


def test_a_checkpoint_of_version_2_resumes(tmp_path):
    old = load(Path(__file__).parents[1] / "state/version-2/checkpoint/tuned.cmgp")
    assert str(old["team"]) == old["print"]
    state, X, y = old["evolution"], old["X"], old["y"]
    assert all(score.rules for score in state.scores)
    team, logbook = rules.eaRules(state, filled(4), X, y, verbose=False)
    assert logbook[0]["gen"] == 2
    assert np.mean(team.predict(X) == y) > max(0.9, np.mean(old["team"].predict(X) == y))
    save(state, tmp_path / "after")
    assert load(tmp_path / "after").scores == state.scores

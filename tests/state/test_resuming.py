import json
import pickle
import random
import subprocess
import sys
from copy import deepcopy
from functools import cache

import numpy as np
import pytest
from deap import base, creator
from sklearn.base import clone

from deap_cmgp import (
    CMGPClassifier,
    StreamClassifier,
    XCSClassifier,
    cmgp,
    lgp,
    load,
    presets,
    rules,
    save,
    xcs,
)
from deap_cmgp.data import synthetic_flows

FLOWS = synthetic_flows(train_rows=200, block_rows=300)
X, y = FLOWS.drop(columns=["label", "block"]), FLOWS["label"].to_numpy()
SMALL = {"generations": 8, "population_size": 20}
SMALL_XCS = XCSClassifier(population_size=200, min_steps=500)


@cache
def started_once(method, estimator=None):
    estimator = estimator or CMGPClassifier("tuned" if method == "active" else "thesis", **SMALL)
    return StreamClassifier(estimator, method, random_state=0).fit(X[:200], y[:200])


def started(*arguments, **settings):
    return deepcopy(started_once(*arguments, **settings))


@pytest.mark.parametrize(
    ("method", "estimator"), [*((m, None) for m in presets.METHODS), ("active", SMALL_XCS)]
)
def test_a_stream_saved_anywhere_goes_on_as_if_unbroken(method, estimator, tmp_path):
    models, path = [started(method, estimator), started(method, estimator)], tmp_path / "model"
    for start in range(200, len(X), 137):
        results = []
        for model in models:
            results.append(model.run(X[start : start + 137]))
            late = model.waiting_[model.waiting_ % 5 > 0]  # The rest wait for ever.
            model.teach(late, y[200 + late])
        for name in ("predictions", "confidence", "novelty", "requested"):
            assert np.array_equal(*(getattr(result, name) for result in results))
        assert results[0].alarms == results[1].alarms
        save(models[1], path)
        models[1] = load(path)
    assert np.array_equal(models[0].waiting_, models[1].waiting_)


def assert_same(a, b, where):
    """Compare every public attribute, so that one that the schema lacks is noticed."""
    assert type(a) is type(b) or np.isscalar(a), where
    if isinstance(a, random.Random):
        assert a.getstate() == b.getstate(), where
    elif isinstance(a, np.random.Generator):
        assert a.bit_generator.state == b.bit_generator.state, where
    elif isinstance(a, dict):
        assert a.keys() == b.keys(), where
        for key in a:
            assert_same(a[key], b[key], f"{where}.{key}")
    elif isinstance(a, list | tuple):
        assert_same(dict(enumerate(a)), dict(enumerate(b)), where)
    elif np.isscalar(a) or isinstance(a, np.ndarray):
        np.testing.assert_array_equal(a, b, where)
    if hasattr(a, "__dict__") and not callable(a) and not isinstance(a, tuple):  # Only caches.
        public = ({k: v for k, v in vars(each).items() if k[0] != "_"} for each in (a, b))
        assert_same(*public, where)


@pytest.mark.parametrize(
    ("method", "estimator", "shares_generator"),
    [
        ("active", CMGPClassifier(**SMALL, random_state=1), False),
        ("active", SMALL_XCS, True),
        ("ent", None, True),
        ("bv-gp", None, True),
    ],
)
def test_every_attribute_comes_back_and_what_was_shared_still_is(
    method, estimator, shares_generator, tmp_path
):
    model = started(method, estimator)
    model.run(X[200:600], y[200:].take)
    model.run(X[600:713])
    save(model, tmp_path / "model")
    copy = load(tmp_path / "model")
    assert_same(model, copy, "model")
    assert (copy.state_.learner.rng is copy.rng_) == shares_generator
    assert copy.state_.learner.preprocessor is copy.preprocessor_
    assert copy.state_.encoder is copy.preprocessor_.encoder


@pytest.mark.parametrize(
    "model", [CMGPClassifier(**SMALL), CMGPClassifier("thesis", **SMALL), SMALL_XCS]
)
def test_a_saved_or_pickled_estimator_goes_on_learning_alike(model, tmp_path):
    model = clone(model).fit(X[:400], y[:400])
    save(model, tmp_path / "model")
    copies = [load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    expected = model.partial_fit(X[400:900], y[400:900]).predict_proba(X)
    for copy in copies:
        assert copy.get_params() == model.get_params()
        assert np.array_equal(copy.partial_fit(X[400:900], y[400:900]).predict_proba(X), expected)


RESUMING = """
import json, random, sys, numpy as np
from deap import base
from deap_cmgp import cmgp, lgp, load, presets, rules

def resume(state, rng, preset, ngen):
    toolbox, X = base.Toolbox(), np.random.default_rng(0).normal(size=(200, 3))
    presets.LEARNERS[preset](toolbox, lgp.InstructionSet(3), rng)
    loop = rules.eaRules if preset == "tuned" else cmgp.eaCMGP
    team, _ = loop(state, toolbox, X, X[:, 0] > X[:, 1] ** 2, ngen, verbose=False)
    members = str(team) if preset == "tuned" else list(map(str, team.programs))
    return [list(map(str, state.population)), members, state.generation]

if __name__ == "__main__":
    from deap_cmgp.data import synthetic_flows
    flows, (stream, checkpoints) = synthetic_flows(train_rows=200, block_rows=300), sys.argv[1:]
    result = load(stream).run(flows.iloc[713:, :-2], flows.label.values[200:].take)
    loops = [resume(*checkpoint, 5) for checkpoint in load(checkpoints)]
    print(json.dumps([result.confidence.tolist(), loops]))
"""


def test_a_stream_and_both_loops_resume_exactly_in_a_process_where_creator_never_ran(tmp_path):
    exec(RESUMING, scope := {})
    creator.create("ResumedThesis", lgp.Program, fitness=cmgp.Fitness)
    creator.create("ResumedTuned", lgp.Program, fitness=rules.GainFitness)

    def start():
        for preset, state, kind in (
            ("thesis", cmgp.Evolution, creator.ResumedThesis),
            ("tuned", rules.RuleState, creator.ResumedTuned),
        ):
            rng = random.Random(0)
            codes = (lgp.genRandom(lgp.InstructionSet(3), 2, 6, rng=rng) for _ in range(30))
            yield state(list(map(kind, codes))), rng, preset

    model, checkpoints = started("active"), list(start())
    model.run(X[200:713], y[200:].__getitem__)
    for checkpoint in checkpoints:
        scope["resume"](*checkpoint, 4)
    save(model, tmp_path / "model")
    save(checkpoints, tmp_path / "checkpoints")
    command = [sys.executable, "-c", RESUMING, tmp_path / "model", tmp_path / "checkpoints"]
    confidence, loops = json.loads(subprocess.check_output(command))

    unbroken = model.run(X[713:], y[200:].__getitem__)
    assert len(unbroken.retrains)
    assert confidence == unbroken.confidence.tolist()
    assert loops == [scope["resume"](*checkpoint, 9) for checkpoint in start()]


def test_eaxcs_resumes_exactly(tmp_path):
    rows = np.random.default_rng(0).random((2000, 3))
    labels = (rows[:, 0] > 0.5).astype(int)

    def learned(part, population=None):
        if population is None:
            population = xcs.Population.empty(3, 2, xcs.Settings(population_size=100), seed=0)
        return xcs.eaXCS(population, base.Toolbox(), rows[part], labels[part], verbose=False)

    save(learned(slice(777)), tmp_path / "checkpoint")
    population, logbook = load(tmp_path / "checkpoint")
    assert logbook.select("gen") == [777]
    resumed, unbroken = learned(slice(777, None), population)[0], learned(slice(None))[0]
    assert all(map(np.array_equal, resumed.rules, unbroken.rules))

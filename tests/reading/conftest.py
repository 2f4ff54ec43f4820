"""Models over one awkward table: fitted ones, and written ones with every kind of condition."""

import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from deap_cmgp import CMGPClassifier, lgp, load
from deap_cmgp.cmgp import Legend
from deap_cmgp.data.encoding.columns import fingerprint
from deap_cmgp.rules import Band, OneOf, Rule, Score
from deap_cmgp.rules.factors import Factor

KINDS = ["tcp", "missing", "a, b}", "it's\n\\", "80"]
LABELS = ["ok", 'say "no",\nimport os', "class 1"]
VERSION_1 = Path(__file__).parents[1] / "state/version-1"


@pytest.fixture(scope="session")
def table():
    rng, n = np.random.default_rng(0), 400
    X = pd.DataFrame(
        {
            "bytes sent": rng.uniform(0, 10, n),
            "a is b, and c / 2": rng.integers(0, 4, n).astype(float),
            'it\'s """\n\\': rng.normal(size=n),
            "kind": rng.choice(KINDS, n),
        }
    )
    is_high = X.iloc[:, 0] > 3 * X.iloc[:, 1]
    y = np.array(LABELS, object)[np.where(X["kind"].isin(KINDS[1:3]), 2, is_high)]
    return X.mask(rng.random(X.shape) < 0.05), y


def written(model, n_classes):
    """Return a copy of the model with rules that no fit has chosen."""
    model = copy.deepcopy(model)
    team = model.trainer_.team
    a, b, c, kind = (Factor((i,)) for i in range(4))
    ratio = Factor((0, 1), lgp.parse("r0 = copy(x0)\nr0 = r0 / x1", lgp.InstructionSet(4)))
    code = "r0 = copy(x2)\nr0 = r0 + -0.5\nr1 = copy(x0)\nr1 = r1 - x1\nr0 = r0 * r1"
    product = Factor((2, 0, 1), lgp.parse(code, lgp.InstructionSet(4)))
    keys = [fingerprint(text) for text in KINDS]
    rules = (
        Rule(3.1, (Band((ratio,), low=3, soft=1.5), OneOf((kind,), (keys[0],), negated=True))),
        Rule(-2.25, (Band((c, product), (1, -0.3), low=-1, high=0.5, soft=0.9, if_missing=0.4),)),
        Rule(1.7, (OneOf((kind,), tuple(sorted(keys[1:])), or_missing=True), Band((b,), high=2))),
        Rule(-1.3, (Band((a,), high=4, soft=2, if_missing=1),)),
        Rule(2.9, (OneOf((c,), or_missing=True),)),
        Rule(-0.9, (OneOf((kind,), tuple(sorted(keys[2:4])), negated=True),)),
    )
    three = Score(-0.4, rules[:2]), Score(0.3, rules[2:4]), Score(0.15, rules[4:])
    model.trainer_.team = replace(
        team,
        scores=three if n_classes == 3 else (Score(), Score(0.2, rules)),
        coverage=np.full(6, 0.5),
        purity=np.ones(6),
        legend=Legend(team.iset, categories=dict(zip(keys, KINDS, strict=True))),
    )
    return model


@pytest.fixture(scope="session")
def models(table):
    X, y = table
    two = CMGPClassifier(generations=8, random_state=0).fit(X, (y == "ok").astype(int))
    three = CMGPClassifier(generations=8, random_state=0).fit(X, y)
    return [two, three, written(two, 2), written(three, 3)]


@pytest.fixture(params=range(4), ids=["two", "three", "written two", "written three"])
def model(request, models):
    return models[request.param]


@pytest.fixture
def version_1():
    """Opens a file of version 1, and returns the model with its rows."""
    X = pd.read_csv(VERSION_1 / "rows.csv").drop(columns="label")
    return lambda name: (load(VERSION_1 / f"{name}.cmgp"), X[::8])

"""The benchmark streams, and the ways in which people label them."""

from collections import deque
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import load_stream

from deap_cmgp import StreamClassifier
from deap_cmgp.data import compose, load_kdd99, load_scenario
from deap_cmgp.experiments import detection_rate


def _block(normal: int, **attacks: int) -> dict:
    return {"normal": {"normal": normal}, "attack": attacks}


_VISITS = {"back": (1400, 600), "smurf": (1400, 600), "satan": (1500, 500)}
KDD_RECIPES = {
    "kdd-recurring": {"train": _block(500, neptune=500)}
    | {
        f"{attack}-{visit}": _block(normal, **{attack: rows})
        for visit in (1, 2, 3)
        for attack, (normal, rows) in _VISITS.items()
    },
    "kdd-rare": {"train": _block(950, neptune=50)}
    | {a: _block(4950, **{a: 50}) for a in ("neptune", "smurf", "satan", "back", "portsweep")},
    "kdd-steady": {
        "train": _block(700, neptune=200, smurf=70, satan=30),
        "steady": _block(35_000, neptune=10_000, smurf=3500, satan=1500),
    },
}
SCENARIOS = {"kdd-blocks": "kdd", "nims-blocks": "sps-nims", "vpn-blocks": "sps"}
NATURAL = (
    *("gas-sensors", "outdoor", "insects-gradual", "electricity", "ozone", "occupancy"),
    *("weight-lifting", "commits-npm", "keystroke", "rialto", "wall-robot", "bank"),
)
STREAMS = ("kdd-blocks", *KDD_RECIPES, "nims-blocks", "vpn-blocks", *NATURAL)


@cache
def kdd99() -> tuple[pd.DataFrame, pd.Series]:
    return load_kdd99(categories=False)


def draw(name: str, seed: int) -> pd.DataFrame:
    """Return a fresh draw of a block stream from its source. A natural stream has only one."""
    if name in SCENARIOS:
        return load_scenario(SCENARIOS[name], seed=seed)[1]
    return compose(*kdd99(), KDD_RECIPES[name], seed) if name in KDD_RECIPES else load_stream(name)


@dataclass(frozen=True)
class Labeller:
    """How requests are answered.

    Attributes:
        delay: The rows that pass before an answer is ready.
        batch: Ready answers are taught once in this many rows.
        wrong: The share of answers that name another class, drawn at random.
    """

    delay: int = 0
    batch: int = 25
    wrong: float = 0.0


class Outcome(NamedTuple):
    rate: float
    labels: float
    alarms: list[int]
    predictions: np.ndarray
    confidence: np.ndarray


def play(model: StreamClassifier, table: pd.DataFrame, labeller: Labeller, seed: int) -> Outcome:
    """Fit `model` on the block `train`, whose labels are right, and stream the rest."""
    first, rest = table[table["block"] == "train"], table[table["block"] != "train"]
    model.fit(first.drop(columns=["label", "block"]), first["label"])
    X, answers = rest.drop(columns=["label", "block"]), _answers(rest, labeller.wrong, seed)
    if (labeller.delay, labeller.batch) == (0, model.state_.spacing):
        results = [model.run(X, answers.__getitem__)]
    else:
        results, owed = [], deque()
        for start in range(0, len(X), labeller.batch):
            results.append(model.run(X[start : start + labeller.batch]))
            owed.append(results[-1].requested)
            if len(owed) > labeller.delay / labeller.batch and len(ready := owed.popleft()):
                model.teach(ready, answers[ready])
    predictions = np.concatenate([result.predictions for result in results])
    share = sum(len(result.requested) for result in results) / len(X)
    alarms = [alarm.row for result in results for alarm in result.alarms]
    confidence = np.concatenate([result.confidence for result in results])
    return Outcome(mean_over_blocks(rest, predictions), share, alarms, predictions, confidence)


def team_rate(model: StreamClassifier, table: pd.DataFrame) -> float:
    """Return the detection rate of the team by itself, as it stood at each row of the stream."""
    first, rest = table[table["block"] == "train"], table[table["block"] != "train"]
    model.fit(first.drop(columns=["label", "block"]), first["label"])
    X, answers, own = rest.drop(columns=["label", "block"]), rest["label"].to_numpy(), []
    cells = model.preprocessor_.cells(X)
    for start in range(0, len(X), 25):
        own.append(model.state_.learner.vote(cells[start : start + 25])[0].argmax(axis=1))
        model.run(X[start : start + 25], answers.__getitem__)
    return mean_over_blocks(rest, model.preprocessor_.classes.decode(np.concatenate(own)))


def mean_over_blocks(rows: pd.DataFrame, predictions: np.ndarray) -> float:
    blocks = rows[["block", "label"]].assign(predicted=predictions).groupby("block")
    return np.mean([detection_rate(block["label"], block["predicted"]) for _, block in blocks])


def _answers(rows: pd.DataFrame, wrong: float, seed: int) -> np.ndarray:
    (codes, names), rng = pd.factorize(rows["label"]), np.random.default_rng(seed)
    shifts = rng.integers(1, len(names), len(codes)) * (rng.random(len(codes)) < wrong)
    return names.to_numpy()[(codes + shifts) % len(names)]

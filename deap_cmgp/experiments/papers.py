"""The experiments of Dam, Shafi and Abbass on KDD'99: Tables II and III, and each change alone."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import recall_score

from deap_cmgp.data import KDD99_CLASSES, Columns, UnitScaler, kdd99_cost
from deap_cmgp.estimators import CMGPClassifier, XCSClassifier
from deap_cmgp.estimators.xcs_classifier import VARIANTS
from deap_cmgp.parallel import Pool

Labelled = tuple[pd.DataFrame, pd.Series]

XCS_PAPER = {
    "paper, Table II": [(0.572, 0.250), (0.0, 0.0), (0.0, 0.0), (0.002, 0.005), (0.637, 0.293)],
    "paper, Table III": [
        (0.957, 0.043),
        (0.930, 0.144),
        (0.491, 0.229),
        (0.085, 0.121),
        (0.039, 0.022),
    ],
    # Its Table I's training column exchanges the two classes, so Table III may too.
    "paper, Table III, dos and probe exchanged": [
        (0.957, 0.043),
        (0.491, 0.229),
        (0.930, 0.144),
        (0.085, 0.121),
        (0.039, 0.022),
    ],
}
"""The paper's mean and standard deviation of recall, in the order of `KDD99_CLASSES`."""

DEFAULT_CLASS = "r2l"  # The paper's, in its traditional test phase.


def xcs_runs(
    train: Labelled, test: Labelled, runs: int, pool: Pool, population_size: int = 8000
) -> Iterator[pd.DataFrame]:
    """Yield a table for each seed, with each learner's recall by class and its average cost."""
    return pool.imap(partial(_run, train, test, population_size), range(runs))


def _run(train: Labelled, test: Labelled, population_size: int, seed: int) -> pd.DataFrame:
    scores = {}
    for learner, predicted in _predictions(train, test[0], population_size, seed):
        recalls = recall_score(
            test[1], predicted, labels=KDD99_CLASSES, average=None, zero_division=0
        )
        scores[learner] = [*recalls, kdd99_cost(test[1], predicted)]
    return pd.DataFrame.from_dict(scores, orient="index", columns=[*KDD99_CLASSES, "cost"])


def _predictions(
    train: Labelled, X: pd.DataFrame, population_size: int, seed: int
) -> Iterator[tuple[str, np.ndarray]]:
    def xcs(variant: str, **change: bool) -> XCSClassifier:
        model = XCSClassifier(variant, population_size, random_state=seed)
        return model.set_params(**change).fit(*train)

    def tested(model: XCSClassifier) -> np.ndarray:
        return model.traditional_test(X, DEFAULT_CLASS)

    # The last two changes act only at test time, so they share the traditional rules.
    traditional = xcs("traditional")
    yield "traditional XCS", tested(traditional)
    yield "+ no class mutation", tested(xcs("traditional", mutate_class=False))
    yield "+ balanced deletion", tested(xcs("traditional", balance_deletion=True))
    yield "+ close match, no covering", traditional.set_params(close_match=True).predict(X)
    yield (
        "+ experience filter",
        tested(traditional.set_params(min_experience=VARIANTS["modified"]["min_experience"])),
    )
    yield "modified XCS", xcs("modified").predict(X)
    yield "modified XCS, read literally", xcs("literal").predict(X)
    yield "our default XCS", xcs("tuned").predict(X)
    yield "CMGP", CMGPClassifier(random_state=seed).fit(*train).predict(X)

    scaler = UnitScaler(Columns.of(train[0]))
    scaler.update(rows := scaler.columns.read(train[0]))
    forest = RandomForestClassifier(100, random_state=seed).fit(scaler.transform(rows), train[1])
    yield "random forest", forest.predict(scaler.transform(scaler.columns.read(X)))

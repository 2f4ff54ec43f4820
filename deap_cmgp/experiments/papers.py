"""The experiments of the thesis's chapter 5, and of Dam, Shafi and Abbass on KDD'99."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import recall_score

from deap_cmgp import presets
from deap_cmgp.data import KDD99_CLASSES, Columns, UnitScaler, kdd99_cost
from deap_cmgp.estimators import CMGPClassifier, StreamClassifier, XCSClassifier
from deap_cmgp.estimators.xcs_variants import VARIANTS
from deap_cmgp.parallel import Pool

Labelled = tuple[pd.DataFrame, pd.Series]

# The XCS paper's mean and standard deviation of recall, in the order of `KDD99_CLASSES`.
_TABLE_II = [(0.572, 0.250), (0.0, 0.0), (0.0, 0.0), (0.002, 0.005), (0.637, 0.293)]
_TABLE_III = [(0.957, 0.043), (0.930, 0.144), (0.491, 0.229), (0.085, 0.121), (0.039, 0.022)]
XCS_PAPER = [
    ("paper, Table II", _TABLE_II),
    ("paper, Table III", _TABLE_III),
    # Its Table I's training column exchanges the two classes, so Table III may too.
    ("paper, Table III, dos and probe exchanged", [_TABLE_III[i] for i in (0, 2, 1, 3, 4)]),
]
DEFAULT_CLASS = "r2l"  # The paper's, in its traditional test phase.


def thesis_methods(*, literal: bool = False) -> dict[str, StreamClassifier]:
    """Return the thesis's four methods, with Bv-pattern and the active method beside them.

    Args:
        literal: Whether the first five lack every repair: there is no purity gate, a test follows
            every row, and the point archive is not topped up.
    """
    methods = {
        "baseline": presets.baseline,
        "ent": presets.ent,
        "ent-pa": partial(presets.ent_pa, fill=False),
        "bv-gp": partial(presets.bv_gp, fill=False),
        "bv-pattern": presets.bv_pattern,
    }
    models = {
        name: StreamClassifier(CMGPClassifier("literal"), method, spacing=1)
        if literal
        else StreamClassifier(method=name)
        for name, method in methods.items()
    }
    return models | {"active": StreamClassifier()}


def xcs_scores(
    train: Labelled, test: Labelled, runs: int, size: int, pool: Pool, progress: Callable[..., None]
) -> dict[str, dict[str, tuple[float, float]]]:
    """Return the mean and deviation of each learner's recall by class, and of its average cost."""
    progress(0)
    tables = []
    for table in pool.imap(partial(_run, train, test, size), range(runs)):
        tables.append(table)
        progress(len(tables))
    by_learner = pd.concat(tables).groupby(level=0, sort=False)
    means, deviations = by_learner.mean(), by_learner.std().fillna(0)
    return {
        learner: {name: (mean, deviations.at[learner, name]) for name, mean in row.items()}
        for learner, row in means.iterrows()
    }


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
    from sklearn.ensemble import RandomForestClassifier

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
    least = VARIANTS["modified"]["min_experience"]
    yield "+ experience filter", tested(traditional.set_params(min_experience=least))
    yield "modified XCS", xcs("modified").predict(X)
    yield "modified XCS, read literally", xcs("literal").predict(X)
    yield "our default XCS", xcs("tuned").predict(X)
    yield "CMGP", CMGPClassifier(random_state=seed).fit(*train).predict(X)

    scaler = UnitScaler(Columns.of(train[0]))
    scaler.update(rows := scaler.columns.read(train[0]))
    forest = RandomForestClassifier(100, random_state=seed).fit(scaler.transform(rows), train[1])
    yield "random forest", forest.predict(scaler.transform(scaler.columns.read(X)))

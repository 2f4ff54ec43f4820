"""Training a model on a labelled table, and scoring it on rows held out."""

from collections import Counter

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import accuracy_score, recall_score

from deap_cmgp.data import TableReader, concat_features
from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.labelling.results import FitResult, HeldOutScore

HELD_OUT = 5  # One row in this many, of each class.


def fit_table(model: StreamClassifier, reader: TableReader) -> FitResult:
    """Fit `model` on every labelled row, without ever holding all of the table's text."""
    parts, labels = zip(*((chunk.features, chunk.labels) for chunk in reader), strict=True)
    X, y = concat_features(parts), np.concatenate(labels)
    score = _held_out_score(clone(model), X, y)
    model.fit(X, y).record_.schema = reader.schema
    classes = Counter(label for label in y if label is not None)
    features = reader.schema["features"]
    return FitResult(
        rows=len(y),
        unlabelled_rows=len(y) - classes.total(),
        classes=dict(classes.most_common()),
        numeric_columns=[f["name"] for f in features if f["kind"] == "numeric"],
        text_columns=[f["name"] for f in features if f["kind"] == "text"],
        notes=reader.notes,
        held_out=score,
    )


def _held_out_score(model: StreamClassifier, X: pd.DataFrame, y: np.ndarray) -> HeldOutScore | None:
    seed = model.random_state if isinstance(model.random_state, int) else 0
    shuffled = pd.Series(y).dropna().sample(frac=1, random_state=seed % 2**32)
    turns = shuffled.groupby(shuffled).cumcount() % HELD_OUT
    held = np.isin(np.arange(len(y)), turns.index[turns == HELD_OUT - 1])
    if len(classes := np.unique(y[held])) < 2:
        return None
    predictions = model.fit(X[~held], y[~held]).predict(X[held])
    return HeldOutScore(
        rows=int(held.sum()),
        classes=len(classes),
        detection_rate=float(recall_score(y[held], predictions, labels=classes, average="macro")),
        accuracy=float(accuracy_score(y[held], predictions)),
    )

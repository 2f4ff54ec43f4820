"""Training a model on a labelled table, and scoring it on rows held out."""

import warnings
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import accuracy_score, recall_score

from deap_cmgp.data import TableReader, concat_features
from deap_cmgp.data.reading.choosing import remedy
from deap_cmgp.data.reading.naming import feature_kinds
from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.labelling.results import FitResult, HeldOutScore

HELD_OUT = 5  # One row in this many, of each class.
FEW_VALUES = 50  # For each class, in a column that may be a finer copy of the label.


def fit_table(model: StreamClassifier, reader: TableReader) -> FitResult:
    """Fit `model` on every labelled row, without ever holding all of the table's text."""
    parts, labels = zip(*((chunk.features, chunk.labels) for chunk in reader), strict=True)
    X, y = concat_features(parts), np.concatenate(labels)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Too few benign labels")  # It becomes a note.
        score = _held_out_score(clone(model), X, y)
        model.fit(X, y)
    # From now on the model says what a cell means, for files and for every other way in.
    model.record_.schema = {key: part for key, part in reader.schema.items() if key != "spellings"}
    columns = model.preprocessor_.encoder.columns
    columns.decimal, columns.infinity_is_gap = reader.schema.get("decimal"), True
    columns.unused = [name for name in reader.columns if name not in X]
    reader.notes += filter(None, [*_leaks(X, y), model.rate_in_doubt_])
    classes = Counter(label for label in y if label is not None)
    kinds = feature_kinds(reader.schema)
    return FitResult(
        rows=len(y),
        unlabelled_rows=len(y) - classes.total(),
        classes=dict(classes.most_common()),
        numeric_columns=[name for name in kinds if kinds[name] == "numeric"],
        text_columns=[name for name in kinds if kinds[name] == "text"],
        notes=reader.notes,
        held_out=score,
    )


def _leaks(X: pd.DataFrame, y: np.ndarray) -> Iterator[str]:
    """Yield a note for each column whose few values each come with only one label."""
    labels, classes = pd.factorize(y)
    for name, column in X[labels >= 0].items():
        codes, values = pd.factorize(column, use_na_sentinel=False)
        most = min(len(codes) / 4, FEW_VALUES * len(classes))
        is_coarse = len(classes) > 1 and len(values) <= most
        if is_coarse and len(np.unique(codes * len(classes) + labels[labels >= 0])) == len(values):
            yield (
                f"Column {name!r} alone gives the label. If it will not be known when new rows "
                f"come, {remedy('ignore', str(name), 'leaves it out')}"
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

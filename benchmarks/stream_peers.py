"""Other libraries' learners for streams with few labels.

Each imports its library when it is called, because importing CapyMOA starts Java.
"""

import random

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

WINDOW, MEMORY = 100, 1000


def sleade(share: float, table: pd.DataFrame, seed: int) -> tuple[pd.Index, int]:
    """CapyMOA's SLEADE with its paper's settings, on a random `share` of the labels."""
    from capymoa.core import Instance, LabeledInstance
    from capymoa.ssl import SLEADE
    from capymoa.stream import Schema

    columns, categories = table.drop(columns="block"), {}
    for column in {"label", *columns.select_dtypes(exclude="number")}:
        columns[column], values = pd.factorize(columns[column], sort=True)
        categories[column] = [str(code) for code in range(len(values))]
    y, names = columns.pop("label").tolist(), pd.Index(np.unique(table["label"]))
    schema = Schema.from_custom([*columns, "label"], "label", categories)
    model, rng, predictions, given = SLEADE(schema, seed), random.Random(seed), [], 0
    for x, label, block in zip(columns.to_numpy(float), y, table["block"], strict=True):
        if block == "train":
            model.moa_learner.addInitialWarmupTrainingInstances()
            model.train(LabeledInstance.from_array(schema, x, label))
            continue
        unlabelled = Instance.from_array(schema, x)
        predictions.append(model.predict(unlabelled) or 0)  # None if no member votes.
        if rng.random() < share:
            model.train(LabeledInstance.from_array(schema, x, label))
            given += 1
        else:
            model.train_on_unlabeled(unlabelled)
    return names[predictions], given


def split(share: float, table: pd.DataFrame, seed: int) -> tuple[pd.Index, int]:
    """A balanced 50-tree forest whose labels scikit-activeml's `Split` strategy chooses."""
    from skactiveml.classifier import SklearnClassifier
    from skactiveml.stream import Split

    (y, names), first = pd.factorize(table["label"], sort=True), (table["block"] == "train").sum()
    X = pd.get_dummies(table.drop(columns=["label", "block"])).to_numpy(float)
    trees = RandomForestClassifier(50, class_weight="balanced", random_state=seed)
    model = SklearnClassifier(trees, classes=np.arange(len(names)), random_state=seed)
    strategy = Split(budget=share, random_state=seed)
    labelled, asked, predictions = list(range(first)), range(first), []
    for start in range(first, len(X), WINDOW):
        rows, known = X[start : start + WINDOW], labelled[-MEMORY:]
        if len(asked):
            model.fit(X[known], y[known])
        predictions.extend(model.predict(rows).astype(int))
        asked = strategy.query(rows, model)
        strategy.update(rows, asked)
        labelled.extend(start + row for row in asked)
    return names[predictions], len(labelled) - first

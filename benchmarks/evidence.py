"""What the default learner claims from little evidence: noise, a few attacks, other seeds."""

from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier

from deap_cmgp import CMGPClassifier
from deap_cmgp.data import load_kdd99

SEEDS = range(100, 200)


def noise() -> None:
    """Synthetic normal columns, with labels that owe nothing to them."""
    for shape in ((30, 10), (200, 20), (1000, 50)):
        tables = (np.random.default_rng(seed).normal(size=shape) for seed in SEEDS)
        labels = np.arange(shape[0]) % 2
        sizes = [CMGPClassifier(random_state=0).fit(X, labels).team_.terms for X in tables]
        print(f"Noise, {shape}: {sizes.count(0)} teams of {len(sizes)} are empty")


def few_attacks() -> None:
    """7 attacks among 1,000 normal rows of KDD'99's training file, and tested on others of it."""
    X, y = load_kdd99(distinct=True)
    is_attack, one_hot, rates = np.asarray(y != "normal"), pd.get_dummies(X), []
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        normal = rng.choice(np.flatnonzero(~is_attack), 6000, replace=False)
        attacks = rng.choice(np.flatnonzero(is_attack), 507, replace=False)
        rows = np.r_[normal[:1000], attacks[:7]]
        forest = RandomForestClassifier(class_weight="balanced", random_state=seed)
        for model, table in ((CMGPClassifier(random_state=seed), X), (forest, one_hot)):
            model.fit(table.iloc[rows], is_attack[rows])
            rates += [
                model.predict(table.iloc[rest]).mean() for rest in (normal[1000:], attacks[7:])
            ]
    text = "Few attacks: {:.2%} false positives at recall {:.2f}; the forest {:.2%} at {:.2f}"
    print(text.format(*np.reshape(rates, (-1, 4)).mean(axis=0)))


def seeds() -> None:
    """The mean Jaccard overlap of two teams' columns: on the same rows, and on other draws."""
    X, y = load_breast_cancer(return_X_y=True)
    for name, share in (("The same rows", 1), ("Other draws of 70%", 0.7)):
        sets = []
        for seed in SEEDS[:20]:
            rows = np.random.default_rng(seed).random(len(y)) < share
            model = CMGPClassifier(random_state=seed).fit(X[rows], y[rows])
            sets.append(set(np.flatnonzero(model.feature_importances_)))
        print(f"{name}: {np.mean([len(a & b) / len(a | b) for a, b in combinations(sets, 2)]):.2f}")


if __name__ == "__main__":
    noise()
    few_attacks()
    seeds()

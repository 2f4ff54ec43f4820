"""The default stream model on each stream: detection rate, labels, alarms and size.

With no argument, it runs all three parts: `prompt`, `people` and `learners`.
"""

import sys

import numpy as np
from common import interval
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from streams import STREAMS, Labeller, draw, play

from deap_cmgp import StreamClassifier

LABELLERS = {
    "At once": Labeller(),
    "500 rows late": Labeller(delay=500),
    "In batches": Labeller(batch=500),
    "5% wrong": Labeller(wrong=0.05),
    "All three": Labeller(500, 500, 0.05),
}
LEARNERS = {
    "Rules": None,
    "Forest": RandomForestClassifier(50, class_weight="balanced"),
    "Logistic": LogisticRegression(class_weight="balanced", max_iter=1000),
}


def prompt() -> None:
    """Ten draws, with an oracle that answers at once."""
    for name in STREAMS:
        rates, others = [], []
        for seed in range(10):
            model, table = StreamClassifier(random_state=seed), draw(name, seed)
            outcome = play(model, table, Labeller(), seed)
            is_normal = table.query("block != 'train'")["label"] == "normal"
            false = np.sum(outcome.predictions[is_normal] != "normal") / max(1, is_normal.sum())
            rates.append(outcome.rate)
            others.append((outcome.labels, len(outcome.alarms), model.team_.terms, false))
        (labels, alarms, terms, false), most = np.mean(others, axis=0), np.max(others, axis=0)
        print(
            f"| {name} | {interval(rates, 4)} | {min(rates):.3f} | {labels:.2%} | {alarms:.1f} "
            f"({most[1]:.0f}) | {terms:.0f} ({most[2]:.0f}) | {false:.2%} |",
            flush=True,
        )


def compared(variants: dict[str, tuple], draws: int) -> None:
    print("| |", " | ".join(variants), "|")
    for name in STREAMS:
        cells = []
        for estimator, labeller in variants.values():
            outcomes = [
                play(StreamClassifier(estimator, random_state=s), draw(name, s), labeller, s)[:2]
                for s in range(draws)
            ]
            cells.append("{:.3f} ({:.1%})".format(*np.mean(outcomes, axis=0)))
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


def people() -> None:
    compared({name: (None, labeller) for name, labeller in LABELLERS.items()}, draws=2)


def learners() -> None:
    compared({name: (learner, Labeller()) for name, learner in LEARNERS.items()}, draws=1)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("prompt", "people", "learners"):
        globals()[part]()

"""The default stream model on each stream: detection rate, labels, alarms and size.

With no argument, it runs all parts: `prompt`, `teams`, `reliability`, `people` and `learners`.
"""

import sys

import numpy as np
import pandas as pd
from common import interval
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from streams import STREAMS, Labeller, draw, play, team_rate

from deap_cmgp import StreamClassifier

LABELLERS = {
    "500 rows late": Labeller(delay=500),
    "In batches": Labeller(batch=500),
    "5% wrong": Labeller(wrong=0.05),
    "All three": Labeller(500, 500, 0.05),
}
LEARNERS = {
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


def teams() -> None:
    """The team by itself, over three draws: under three allowances, alone, and with no examples."""
    print(
        "| | Team, 0.25 | Team, 1 | Team, 3 | `team_alone` agrees | `examples=False` | Its terms |"
    )
    for name in STREAMS:
        results = []
        for seed in range(3):
            table, plain = draw(name, seed), StreamClassifier(examples=False, random_state=seed)
            models = [StreamClassifier(allowance=a, random_state=seed) for a in (0.25, 1, 3)]
            rates = [team_rate(model, table) for model in models]
            rates += [models[1].team_alone().agreement_, play(plain, table, Labeller(), seed).rate]
            results.append([*rates, plain.team_.terms])
        *rates, terms = np.mean(results, axis=0)
        print(f"| {name} |", " | ".join(f"{r:.3f}" for r in rates), f"| {terms:.0f} |", flush=True)


def reliability() -> None:
    """How often predictions of each confidence are right, over one draw of every stream."""
    for budget in (0.05, 0):
        parts = []
        for name in STREAMS:
            table, model = draw(name, 0), StreamClassifier(budget=budget, random_state=0)
            outcome = play(model, table, Labeller(), 0)
            right = outcome.predictions == table.query("block != 'train'")["label"].to_numpy()
            parts.append(pd.DataFrame({"stream": name, "sure": outcome.confidence, "right": right}))
        rows = pd.concat(parts)
        bins = pd.cut(rows["sure"], [0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97, 1])
        print(f"budget {budget}", rows.groupby(bins)["right"].agg(["size", "mean"]), sep="\n")
        by_stream = rows.groupby("stream")[["sure", "right"]].mean()
        over = rows.query("sure > 0.9").groupby("stream")["right"].mean()
        print(by_stream.assign(**{"right over 0.9": over}).round(3), flush=True)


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
    compared({name: (None, labeller) for name, labeller in LABELLERS.items()}, draws=3)


def learners() -> None:
    compared({name: (learner, Labeller()) for name, learner in LEARNERS.items()}, draws=1)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("prompt", "teams", "reliability", "people", "learners"):
        globals()[part]()

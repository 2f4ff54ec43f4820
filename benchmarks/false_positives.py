"""A chosen false-positive rate: what is achieved, and the recall, over five fresh draws.

The forest is the peer of `label_budget.py` that labels its least certain rows. It is given its
threshold in hindsight, so that it flags exactly as many benign rows as we did.
"""

import numpy as np
import pandas as pd
from label_budget import forest_votes, least_certain
from streams import Labeller, draw, play

from deap_cmgp import StreamClassifier

CASES = (("kdd-blocks", "normal"), ("vpn-blocks", "tunnelled"), ("vpn-blocks", "plain"))
SEEDS = range(5)

if __name__ == "__main__":
    for name, benign in CASES:
        results = []
        for seed in SEEDS:
            table = draw(name, seed)
            is_benign = (table.query("block != 'train'")["label"] == benign).to_numpy()
            doubts = 1 - forest_votes(least_certain, table, seed)[0][benign].to_numpy()
            doubts += np.random.default_rng(seed).random(len(doubts)) * 1e-9  # To break ties.
            for rate in (0.01, 0.05):
                model = StreamClassifier(benign=benign, false_positive_rate=rate, random_state=seed)
                flagged = play(model, table, Labeller(), seed).predictions != benign
                achieved = flagged[is_benign].mean()
                theirs = doubts > np.quantile(doubts[is_benign], 1 - achieved)
                results.append(
                    (rate, achieved, flagged[~is_benign].mean(), theirs[~is_benign].mean())
                )
        for rate, own in pd.DataFrame(results).groupby(0):
            (_, achieved, ours, forests), most = own.mean(), own[1].max()
            cells = name, benign, f"{rate:.0%}", f"{achieved:.2%} ({most:.2%})"
            print("|", " | ".join(cells), f"| {ours:.3f} | {forests:.3f} |", flush=True)

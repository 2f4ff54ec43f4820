"""Each detector on synthetic streams with known changes: found, mean delay, and false alarms."""

import numpy as np

from deap_cmgp import StreamClassifier
from deap_cmgp.data import DRIFTS, drifting_stream
from deap_cmgp.experiments import replay, score_alarms

SEEDS, METHODS = range(5), ("active", "bv-gp", "bv-pattern", "ent", "ent-pa")

if __name__ == "__main__":
    print("| |", " | ".join(METHODS), "|")
    for kind in DRIFTS:
        cells = []
        for method in METHODS:
            delays, false_alarms, rates = [], 0, []
            for seed in SEEDS:
                table, changes = drifting_stream(kind, seed)
                model = StreamClassifier(method=method, random_state=seed)
                report = replay(model, table, block="block")
                score = score_alarms(report.alarms, changes)
                delays += [delay for delay in score.delays if delay is not None]
                false_alarms += score.false_alarms
                rates.append(report.detection_rate)
            delay = f"{np.mean(delays):.0f}" if delays else "-"
            cells.append(f"{len(delays)} / {delay} / {false_alarms}, {np.mean(rates):.2f}")
        print(f"| {kind} |", " | ".join(cells), "|", flush=True)

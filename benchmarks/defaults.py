"""The defaults on each stream, beside what they are meant to reach. Exits with 1 on a miss."""

import sys
from collections.abc import Iterator

import numpy as np
from common import interval, load_stream

from deap_cmgp import StreamClassifier
from deap_cmgp.experiments import Report, replay

SEEDS = range(5)
BUDGET = 0.05
GOALS = {  # Detection rate, and share of labels; None is the budget.
    "insects-gradual": (0.570, None),
    "kdd-blocks": (0.990, 0.025),
    "kdd-recurring": (0.990, 0.025),
    "kdd-rare": (0.950, None),
    "kdd-steady": (0.0, 0.015),
    "nims-blocks": (0.985, 0.04),
    "vpn-blocks": (0.910, None),
    "electricity": (0.745, None),
}
RELABELLED = [("smtp", "domain_u"), ("ftp_data", "private", "other"), ("smtp", "ftp_data", "other")]
CHANGE = 5000

Finding = tuple[str, bool]


def replays(name: str, budget: float = BUDGET) -> list[Report]:
    models = (StreamClassifier(budget=budget, random_state=seed) for seed in SEEDS)
    return [replay(model, load_stream(name), block="block") for model in models]


def accuracy() -> Iterator[Finding]:
    for name, (goal, most_labels) in GOALS.items():
        reports = replays(name)
        rates, shares = [r.detection_rate for r in reports], [r.label_share for r in reports]
        alarms = [len(report.alarms) for report in reports]
        allowed = most_labels or BUDGET * (1 + 1000 / reports[0].rows)
        yield (
            f"{name}: detection rate {interval(rates, 4)}, labels {np.mean(shares):.2%}, "
            f"alarms {np.mean(alarms):.1f}",
            np.mean(rates) >= goal and np.mean(shares) <= allowed,
        )
        if name == "kdd-steady":
            yield f"{name}: at most {max(alarms)} alarms in a run", max(alarms) <= 1
        if name == "kdd-rare":
            false = np.mean([r.predictions[r.labels == "normal"] != "normal" for r in reports])
            yield f"{name}: {false:.2%} of normal flows called attacks", false <= 0.005


def alarms_without_labels() -> Iterator[Finding]:
    reports = replays("kdd-blocks", budget=0)
    for name, start in reports[0].layout[2:]:
        delays = [
            min((alarm.row - start for alarm in r.alarms if alarm.row >= start), default=np.inf)
            for r in reports
        ]
        yield f"no labels: {name} raises an alarm within {max(delays)} rows", max(delays) <= 200
    most = max(len(report.alarms) for report in reports)
    yield f"no labels: at most {most} alarms in a run", most <= 6


def labels_alone_change() -> Iterator[Finding]:
    """Some services' normal flows become attacks. Recall is on the 500 rows before 4,000 pass."""
    for services in RELABELLED:
        table = load_stream("kdd-steady")[: 1000 + CHANGE + 4000].copy()
        rows = np.arange(len(table)) - 1000
        moved = table["service"].isin(services) & (table["label"] == "normal") & (rows >= CHANGE)
        table.loc[moved, "label"] = "attack"
        late, others = (
            moved & (rows >= CHANGE + 3500),
            (table["label"] == "normal") & (rows >= CHANGE),
        )
        runs = [replay(StreamClassifier(random_state=s), table, block="block") for s in SEEDS]
        recall, rest = (
            np.mean([(r.predictions == r.labels)[mask[1000:]] for r in runs])
            for mask in (late, others)
        )
        yield (
            f"{', '.join(services)} relabelled ({moved.sum() / 4000:.0%} of rows): "
            f"recall {recall:.3f}, other normal flows {rest:.3f}",
            recall > 0.9 and rest > 0.97,
        )


if __name__ == "__main__":
    misses = 0
    for findings in (labels_alone_change(), accuracy(), alarms_without_labels()):
        for text, met in findings:
            print("met   " if met else "MISSED", text, flush=True)
            misses += not met
    sys.exit(bool(misses))

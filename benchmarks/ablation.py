"""The defaults with one thing changed at a time: detection rate, and the share of labels used."""

from collections.abc import Callable
from typing import Any

import numpy as np
from common import load_stream
from deap import base
from sklearn.ensemble import RandomForestClassifier

from deap_cmgp import CMGPClassifier, StreamClassifier, presets
from deap_cmgp.experiments import replay

SEEDS = range(3)
STREAMS = ("kdd-blocks", "kdd-rare", "nims-blocks", "vpn-blocks")


def without(kind: str) -> Callable[[base.Toolbox, Any], None]:
    def method(toolbox: base.Toolbox, rng: Any) -> None:
        presets.active(toolbox, rng)
        toolbox.register("query", toolbox.query, kinds={"novel", "doubtful", "audit"} - {kind})

    return method


VARIANTS = {
    "the defaults": {},
    "no novel rows": {"method": without("novel")},
    "no doubtful rows": {"method": without("doubtful")},
    "no audit": {"method": without("audit")},
    "tuned, baseline": {"method": "baseline", "estimator": CMGPClassifier()},
    "tuned, Bv-GP": {"method": "bv-gp", "estimator": CMGPClassifier()},
    "active, forest": {"estimator": RandomForestClassifier(50, class_weight="balanced")},
}

if __name__ == "__main__":
    print("| |", " | ".join(STREAMS), "|")
    for variant, settings in VARIANTS.items():
        cells = []
        for name in STREAMS:
            models = (StreamClassifier(**settings, random_state=seed) for seed in SEEDS)
            reports = [replay(model, load_stream(name), block="block") for model in models]
            rate, share = np.mean([(r.detection_rate, r.label_share) for r in reports], axis=0)
            cells.append(f"{rate:.3f} ({share:.1%})")
        print(f"| {variant} |", " | ".join(cells), "|", flush=True)

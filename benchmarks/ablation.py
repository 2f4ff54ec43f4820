"""The active method without one mechanism at a time: detection rate (share of labels)."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

import numpy as np
from deap import base
from streams import Labeller, draw, play

from deap_cmgp import CMGPClassifier, StreamClassifier, presets, stream
from deap_cmgp.data import drifting_stream

SEEDS = range(2)
STREAMS = ("kdd-blocks", "kdd-rare", "vpn-blocks", "electricity", "labels", "stagger")
SYNTHETIC = ("labels", "stagger")

Method = Callable[[base.Toolbox, Any], None]


def replacing(step: str, **keywords: Any) -> Method:
    """Return the active method with other keywords for one step, or with none, without it."""

    def method(toolbox: base.Toolbox, rng: Any) -> None:
        presets.active(toolbox, rng)
        if keywords:
            toolbox.register(step, getattr(toolbox, step), **keywords)
        else:
            toolbox.unregister(step)

    return method


def setting(**settings: float) -> Method:
    return partial(presets.active, settings=stream.ActiveSettings(**settings))


class Undiscounted:
    """A learner as `retrainOnMistakes` sees it, but with no `discount` to set."""

    def __init__(self, learner: Any) -> None:
        for name in ("vote", "retrain", "adjust", "restart", "leaning"):
            setattr(self, name, getattr(learner, name))


def full_price(toolbox: base.Toolbox, rng: Any) -> None:
    def retrain(state: stream.StreamState, new: stream.Examples) -> bool:
        learner, state.learner = state.learner, Undiscounted(state.learner)
        state.learner.takes_cells = True
        try:
            return stream.retrainOnMistakes(state, new)
        finally:
            state.learner = learner

    presets.active(toolbox, rng)
    toolbox.register("retrain", retrain)


VARIANTS = {
    "The defaults": "active",
    "No novel rows": replacing("query", kinds=("doubtful", "audit")),
    "No doubtful rows": replacing("query", kinds=("novel", "audit")),
    "No dispute": setting(dispute=0),
    "No audit": setting(audit=0),
    "No fading": setting(fade=0),
    "No overruling": setting(coincidence=0),
    "No lean": replacing("lean"),
    "One price for terms": full_price,
    "No restart": setting(restart_after=inf),
    "No labels": "baseline",
}

if __name__ == "__main__":
    print("| |", " | ".join(STREAMS), "| Terms on kdd-blocks |")
    for variant, method in VARIANTS.items():
        means = []
        for name in STREAMS:
            results = []
            for seed in SEEDS:
                table = drifting_stream(name, seed)[0] if name in SYNTHETIC else draw(name, seed)
                model = StreamClassifier(CMGPClassifier(), method, spacing=25, random_state=seed)
                results.append([*play(model, table, Labeller(), seed)[:2], model.team_.terms])
            means.append(np.mean(results, axis=0))
        cells = (f"{rate:.3f} ({share:.1%})" for rate, share, _ in means)
        print(f"| {variant} |", " | ".join(cells), f"| {means[0][2]:.0f} |", flush=True)

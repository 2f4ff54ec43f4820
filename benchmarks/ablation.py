"""The active method without one mechanism at a time: detection rate, and the team's terms."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from deap import base
from streams import Labeller, draw, play

from deap_cmgp import StreamClassifier, presets, stream
from deap_cmgp.data import drifting_stream
from deap_cmgp.stream.active import retraining
from deap_cmgp.stream.space import Space

SEEDS = range(3)
STREAMS = (
    *("kdd-blocks", "kdd-rare", "vpn-blocks", "insects-gradual", "gas-sensors"),
    *("outdoor", "commits-npm", "labels", "stagger"),
)
SYNTHETIC = ("labels", "stagger")

Method = Callable[[base.Toolbox, Any], None]


def replacing(step: str, **keywords: Any) -> Method:
    """Return the active method with other keywords for one step."""

    def method(toolbox: base.Toolbox, rng: Any) -> None:
        presets.active(toolbox, rng)
        toolbox.register(step, getattr(toolbox, step), **keywords)

    return method


def with_step(step: str, operator: Callable[..., Any], toolbox: base.Toolbox, rng: Any) -> None:
    presets.active(toolbox, rng)
    toolbox.register(step, operator)


def setting(**settings: float) -> Method:
    return partial(presets.active, settings=stream.ActiveSettings(**settings))


def without(module: Any, name: str, stand_in: Callable[..., Any]) -> tuple[str, Any]:
    """Return the active method, and what turns off a part of it that is no step of its own."""
    return "active", patch.object(module, name, stand_in)


def all_of(examples: stream.Examples) -> np.ndarray:
    return np.ones(len(examples), bool)


def equal_columns(space: Space, points: np.ndarray, y: np.ndarray) -> None:
    WEIGH_COLUMNS(space, points, 0 * y)


WEIGH_COLUMNS = Space.weigh_columns
VARIANTS = {
    "The defaults": "active",
    "No labels": partial(presets.active, budget=0),
    "No novel rows": replacing("query", kinds=("doubtful", "audit")),
    "No doubtful rows": replacing("query", kinds=("novel", "audit")),
    "No dispute": setting(dispute=0),
    "No audit": setting(audit=0),
    "No ageing": replacing("examples", spans=[(np.inf, 0.01)]),
    "Says never learned": partial(with_step, "weigh", lambda state, new, logs: None),
    "Equal columns": without(Space, "weigh_columns", equal_columns),
    "No choice of blur": without(Space, "choose_blur", lambda *_: None),
    "No retraining": setting(allowance=0),
    "Team taught all examples": without(retraining, "_drawn_by_age", lambda e, rng: all_of(e)),
}

if __name__ == "__main__":
    print("| |", " | ".join(STREAMS), "| Terms |")
    for variant, given in VARIANTS.items():
        method, context = given if isinstance(given, tuple) else (given, nullcontext())
        means = []
        for name in STREAMS:
            results = []
            for seed in SEEDS:
                table = drifting_stream(name, seed)[0] if name in SYNTHETIC else draw(name, seed)
                model = StreamClassifier(method=method, random_state=seed)
                with context:
                    results.append([play(model, table, Labeller(), seed).rate, model.team_.terms])
            means.append(np.mean(results, axis=0))
        cells, terms = (f"{rate:.3f}" for rate, _ in means), np.mean(means, axis=0)[1]
        print(f"| {variant} |", " | ".join(cells), f"| {terms:.0f} |", flush=True)

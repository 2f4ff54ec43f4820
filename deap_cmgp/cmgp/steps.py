"""Wrapping programs and scoring them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from deap import base

from deap_cmgp.cmgp.archives import Candidates
from deap_cmgp.common.breeding import batches, set_fitnesses


def evaluate(
    programs: list[Any],
    labels: np.ndarray,
    points: Any,
    demand: np.ndarray,
    toolbox: base.Toolbox,
) -> Sequence[Any]:
    """Wrap each program and set its fitness, a batch at a time through `toolbox.map`.

    Returns:
        Each batch's wrappers.
    """
    parts = [(programs[part], labels[part]) for part in batches(len(programs), len(points))]
    task = partial(_assess, toolbox.execute, toolbox.wrap, toolbox.objectives, points, demand)
    wrappers, scores = zip(*toolbox.map(task, parts), strict=True)
    set_fitnesses(programs, np.concatenate(scores), len(points))
    return wrappers


def _assess(
    execute: Callable[..., np.ndarray],
    wrap: Callable[..., Any],
    objectives: Callable[..., np.ndarray],
    points: Any,
    demand: np.ndarray,
    batch: tuple[list[Any], np.ndarray],
) -> tuple[Any, np.ndarray]:
    programs, labels = batch
    gp_out = execute(programs, points.X)
    wrappers = wrap(gp_out, points, labels, demand)
    candidates = Candidates(programs, wrappers, wrappers.membership(gp_out))
    return wrappers, objectives(candidates, points, demand)

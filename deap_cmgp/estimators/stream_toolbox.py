"""From a `StreamClassifier`'s parameters to its toolbox and its learner."""

import random
from typing import Any

from deap import base
from sklearn.base import is_classifier

from deap_cmgp import presets, stream
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.cmgp_classifier import CMGPClassifier
from deap_cmgp.estimators.estimator_trainer import EstimatorTrainer
from deap_cmgp.estimators.generators import private_generator
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.team_trainer import TeamTrainer
from deap_cmgp.stream.budget import tighter
from deap_cmgp.stream.needs import needs_of


def filled_toolbox(method: Any, budget: Any, rng: random.Random) -> base.Toolbox:
    """Return the toolbox of `method`, with the tighter of its budget and `budget`."""
    toolbox = base.Toolbox()
    arguments.named("method", method, presets.METHODS)(toolbox, rng)
    needs = toolbox.needs = needs_of(toolbox)
    own, given = (b if b is None else arguments.share("budget", b) for b in (needs.budget, budget))
    needs.budget = tighter(own, given) if needs.takes_budget else own
    if needs.distances and not hasattr(toolbox, "novelty"):
        toolbox.register("novelty", stream.noveltyByDistance)
    return toolbox


def trainer_for(
    estimator: Any,
    needs: stream.Needs,
    preprocessor: Preprocessor,
    rng: random.Random,
    n_jobs: int | None,
) -> TeamTrainer | EstimatorTrainer:
    """Return what trains `estimator`, or the learner that the method declares if that is None."""
    if estimator is None:
        estimator = CMGPClassifier(needs.preset, n_jobs=n_jobs)
    if not hasattr(estimator, "fit") or not is_classifier(estimator):
        raise ValueError(f"estimator must be a scikit-learn classifier, got {estimator!r}")
    if needs.point_archive and not isinstance(estimator, CMGPClassifier):
        raise ValueError(
            "this method needs a point archive, which only CMGPClassifier has; "
            f"use 'active', 'ent' or 'baseline' with {type(estimator).__name__}"
        )
    if type(estimator) is not CMGPClassifier:  # A subclass's own `fit` has to run.
        return EstimatorTrainer(estimator, preprocessor, rng)
    if estimator.random_state is not None:
        rng = private_generator(estimator.random_state)
    return TeamTrainer(estimator.get_params(), preprocessor, rng)

"""From a `StreamClassifier`'s parameters to its toolbox, its learner and its first state."""

import random
import warnings
from typing import Any

import numpy as np
from deap import base
from sklearn.base import is_classifier

from deap_cmgp import cmgp, presets, stream
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.cmgp_classifier import CMGPClassifier
from deap_cmgp.estimators.generators import private_generator
from deap_cmgp.estimators.learner import TableLearner
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.team_learners import team_learner
from deap_cmgp.estimators.wrapped_learner import SubclassLearner, WrappedLearner, XCSLearner
from deap_cmgp.estimators.xcs_classifier import XCSClassifier
from deap_cmgp.stream.budget import tighter
from deap_cmgp.stream.false_positives import FalsePositiveLimit
from deap_cmgp.stream.settings import needs_of
from deap_cmgp.stream.shares import ClassShares

POINTS_PER_CLASS = 50  # Table 5.3: a window is as long as the point population.
MAX_FIRST_MEMORY = 5000  # A larger first sample is trained on whole, and remembered in part.


def filled_toolbox(model: Any, rng: random.Random) -> base.Toolbox:
    """Return the toolbox of `model`'s method, with the tighter of their two budgets."""
    toolbox = base.Toolbox()
    arguments.named("method", model.method, presets.METHODS)(toolbox, rng)
    needs = toolbox.needs = needs_of(toolbox)
    budgets = needs.budget, model.budget
    own, given = (b if b is None else arguments.share("budget", b) for b in budgets)
    needs.budget = tighter(own, given) if needs.takes_budget else own
    if needs.distances and not hasattr(toolbox, "novelty"):
        toolbox.register("novelty", stream.noveltyByDistance)
    return toolbox


def first_state(
    model: Any, preprocessor: Preprocessor, sample: stream.Examples, rng: random.Random
) -> stream.StreamState:
    """Train a learner on the first sample, and return a stream that has seen no rows."""
    needs = filled_toolbox(model, rng).needs
    if model.budget is not None and not needs.takes_budget:
        warnings.warn(f"method {model.method!r} takes no budget, and ignores it", stacklevel=3)
    if needs.two_classes:
        preprocessor.require_two_classes(' by this method; "active" can start from one')
    spacing = needs.spacing if model.spacing is None else model.spacing
    spacing, settings = arguments.whole_number("spacing", spacing, 1), state_settings(model)
    learner, shares = _learner(model, needs, preprocessor, rng), ClassShares()
    arguments.row_weights(sample.weights, len(sample), model.estimator)

    if limit := limit_of(model, preprocessor):
        limit.hold_out(sample)
    shares.counted = learner.retrain(sample.X, sample.y, sample.training_weights)
    shares.count(sample.y, sample.weights / sample.weights.mean())
    if limit:
        learner.favouring(limit.benign, 0)  # A learner without scores refuses.
    n_classes = len(preprocessor.classes)
    return stream.StreamState(
        learner,
        memory=sample[~sample.held_out].thinned(MAX_FIRST_MEMORY) + sample[sample.held_out],
        window=cmgp.per_class(POINTS_PER_CLASS, n_classes) * n_classes,
        spacing=spacing,
        encoder=preprocessor.encoder,
        renews_encoder=not isinstance(model.estimator, CMGPClassifier | None),
        class_weights=learner.class_weights(),
        shares=shares,
        limit=limit,
        **settings,
    )


def _learner(model: Any, needs: stream.Needs, preprocessor: Preprocessor, rng: Any) -> TableLearner:
    """Return what trains `model.estimator`, or without one, the learner that the method needs."""
    if (estimator := model.estimator) is None:
        estimator = CMGPClassifier(needs.preset, n_jobs=model.n_jobs)
    if not hasattr(estimator, "fit") or not is_classifier(estimator):
        raise ValueError(f"estimator must be a scikit-learn classifier, got {estimator!r}")
    if needs.point_archive and not isinstance(estimator, CMGPClassifier):
        raise ValueError(
            "this method needs a point archive, which only CMGPClassifier has; "
            f"use 'active', 'ent' or 'baseline' with {type(estimator).__name__}"
        )
    if isinstance(estimator, XCSClassifier):
        return XCSLearner(estimator, preprocessor, rng)
    if not isinstance(estimator, CMGPClassifier):
        return WrappedLearner(estimator, preprocessor, rng)
    if type(estimator) is not CMGPClassifier:
        return SubclassLearner(estimator, preprocessor, rng)
    if estimator.random_state is not None:
        rng = private_generator(estimator.random_state)
    return team_learner(estimator.get_params(), preprocessor, rng)


def limit_of(model: Any, preprocessor: Preprocessor) -> FalsePositiveLimit | None:
    """Return the false-positive rate that `model` is to keep to, if it has one."""
    rate, labels = model.false_positive_rate, preprocessor.classes.labels
    if (model.benign is None) != (rate is None):
        raise ValueError("give both benign and false_positive_rate, or neither")
    if rate is None:
        return None
    if not 1e-4 <= arguments.share("false_positive_rate", rate) < 0.5:
        raise ValueError(f"false_positive_rate must be from 0.0001 to below 0.5, got {rate}")
    if model.benign not in labels:
        listed = ", ".join(map(repr, labels[:10]))
        raise ValueError(f"benign is {model.benign!r}, but the labels are {listed}")
    return FalsePositiveLimit(labels.index(model.benign), float(rate))


def state_settings(model: Any) -> dict[str, Any]:
    """Return the parameters that the state holds for the operators, by their names there."""
    rows, allowance = model.rows_per_false_alarm, model.allowance
    if not isinstance(model.examples, bool | np.bool_):
        raise ValueError(f"examples must be True or False, got {model.examples!r}")
    if rows is not None:
        rows = arguments.whole_number("rows_per_false_alarm", rows, 1000)
    if allowance is not None and allowance != 0:
        allowance = arguments.positive("allowance", allowance)
    votes = bool(model.examples)
    return {"rows_per_false_alarm": rows, "allowance": allowance, "examples_vote": votes}

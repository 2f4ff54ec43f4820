"""From a `StreamClassifier`'s parameters to its toolbox, its learner and its first state."""

import random
from typing import Any

import numpy as np
from deap import base
from sklearn.base import is_classifier
from sklearn.utils.validation import has_fit_parameter

from deap_cmgp import cmgp, presets, stream
from deap_cmgp.estimators import arguments
from deap_cmgp.estimators.cmgp_classifier import CMGPClassifier
from deap_cmgp.estimators.generators import private_generator
from deap_cmgp.estimators.learner import TableLearner
from deap_cmgp.estimators.learner_choice import team_learner
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.wrapped_learner import SubclassLearner, WrappedLearner, XCSLearner
from deap_cmgp.estimators.xcs_classifier import XCSClassifier
from deap_cmgp.stream.budget import tighter
from deap_cmgp.stream.false_positives import FalsePositiveLimit
from deap_cmgp.stream.needs import needs_of
from deap_cmgp.stream.shares import ClassShares

POINTS_PER_CLASS = 50  # Table 5.3: a window is as long as the point population.
MAX_FIRST_MEMORY = 5000  # A larger first sample is trained on whole, and remembered in part.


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


def learner_for(
    estimator: Any,
    needs: stream.Needs,
    preprocessor: Preprocessor,
    rng: random.Random,
    n_jobs: int | None,
) -> TableLearner:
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
    if isinstance(estimator, XCSClassifier):
        return XCSLearner(estimator, preprocessor, rng)
    if not isinstance(estimator, CMGPClassifier):
        return WrappedLearner(estimator, preprocessor, rng)
    if type(estimator) is not CMGPClassifier:
        return SubclassLearner(estimator, preprocessor, rng)
    if estimator.random_state is not None:
        rng = private_generator(estimator.random_state)
    return team_learner(estimator.get_params(), preprocessor, rng)


def first_state(
    learner: TableLearner,
    sample: stream.Examples,
    preprocessor: Preprocessor,
    limit: FalsePositiveLimit | None,
    **settings: Any,
) -> stream.StreamState:
    """Train `learner` on the first sample, and return a stream that has seen no rows."""
    if limit:
        limit.hold_out(sample)
    shares = ClassShares()
    shares.counted = learner.retrain(sample.X, sample.y, sample.training_weights)
    shares.count(sample.y, sample.weights / sample.weights.mean())
    if limit:
        learner.favouring(limit.benign, 0)  # A learner without scores refuses.
    n_classes = len(preprocessor.classes)
    return stream.StreamState(
        learner,
        memory=sample[~sample.held_out].thinned(MAX_FIRST_MEMORY) + sample[sample.held_out],
        window=cmgp.per_class(POINTS_PER_CLASS, n_classes) * n_classes,
        encoder=preprocessor.encoder,
        class_weights=learner.class_weights(),
        shares=shares,
        limit=limit,
        **settings,
    )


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


def weights_for(estimator: Any, sample_weight: Any, n_rows: int) -> np.ndarray:
    """Return a weight for each row, if `estimator` can use them."""
    weights = arguments.row_weights(sample_weight, n_rows)
    is_plain = estimator is None or np.isin(weights, (0, 1)).all()
    if not is_plain and not has_fit_parameter(estimator, "sample_weight"):
        raise ValueError(f"{type(estimator).__name__} takes no sample_weight, so give only 0 or 1")
    return weights

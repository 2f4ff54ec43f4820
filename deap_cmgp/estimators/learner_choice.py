"""Which learner a preset gets."""

import random
from typing import Any

import numpy as np

from deap_cmgp.estimators.generators import private_generator
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.estimators.rule_learner import RuleLearner
from deap_cmgp.estimators.team_learner import TeamLearner, declarations
from deap_cmgp.estimators.thesis_learner import ThesisLearner


def team_learner(
    settings: dict[str, Any], preprocessor: Preprocessor, rng: random.Random
) -> TeamLearner:
    """Return an untrained learner for the parameters of a `CMGPClassifier`."""
    declared = declarations(settings["preset"], preprocessor, rng)
    kind = RuleLearner if declared.get("learns_rules") else ThesisLearner
    return kind(settings, preprocessor, rng)


def reconfigured(old: TeamLearner, settings: dict[str, Any]) -> TeamLearner:
    """Return a learner with other settings. It starts afresh if they make other individuals."""
    changed = {name for name, new in settings.items() if not _same(new, old.settings[name])}
    if not changed:
        return old
    rng = private_generator(settings["random_state"]) if "random_state" in changed else old.rng
    new = team_learner(settings, old.preprocessor, rng)
    if type(new) is type(old) and new.kind_of_individual() == old.kind_of_individual():
        new.evolution = old.evolution
    return new


class RetiredLearner(ThesisLearner):
    """The `"tuned"` team of a version 1 file, which predicts until its next training."""

    def retrain(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Become the learner that the preset gets today. In place, since a stream holds it."""
        successor = team_learner(self.settings, self.preprocessor, self.rng)
        counted = successor.retrain(X, y, weights)
        self.__class__, self.__dict__ = type(successor), vars(successor)  # type: ignore[assignment]
        return counted

    def archived_points(self) -> tuple[np.ndarray, np.ndarray]:
        return np.empty((0, self.iset.n_inputs), np.float32), np.empty(0, int)


def _same(a: Any, b: Any) -> bool:
    return a is b or (type(a) is type(b) and bool(np.all(a == b)))

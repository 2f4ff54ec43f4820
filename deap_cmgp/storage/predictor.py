"""What a file that holds only a predictor opens as."""

from typing import Any, NoReturn, Self

import numpy as np

from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.estimators.table_classifier import TableClassifier

_LENT = (
    *("team_", "rules_", "front_", "feature_importances_", "record_", "agreement_"),
    *("short_list_", "predict_short", "shares_"),
    *("memberships", "transform", "get_feature_names_out"),
)


class Predictor(TableClassifier):
    """A model that was saved with `predictor_only=True`. It predicts, but cannot learn.

    It takes the tables that the saved model took, and has that model's `predict`, `predict_proba`,
    `chances`, `score`, `explain`, `to_python`, `classes_` and `feature_importances_`; and its
    `team_`, `rules_`, `front_`, `memberships` and `transform`, if it had them.
    """

    _model: Any

    @classmethod
    def of(cls, model: Any) -> Self:
        """Return the predictor of an estimator that was loaded without its means to go on.

        Args:
            model: The loaded estimator.
        """
        predictor = cls()
        predictor._model, predictor.preprocessor_ = model, model.preprocessor_
        model.preprocessor_.expose(predictor)
        return predictor

    def fit(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise ValueError, as `partial_fit`, `run` and `teach` do."""
        raise ValueError(
            "this model was saved with predictor_only=True, so it can predict, but cannot learn or "
            "follow a stream; use the file of the whole model"
        )

    partial_fit = run = teach = fit

    def __getattr__(self, name: str) -> Any:
        if name not in _LENT:
            raise AttributeError(f"a model saved with predictor_only=True has no {name!r}")
        return getattr(self._model, name)

    def _checked(self, X: Any) -> Any:
        return self._model._checked(X)

    def _team_reasons(self, table: Any, predicted: Any = None) -> Any:
        return self._model._team_reasons(table, predicted)

    def _rule_team(self) -> Any:
        return self._model._rule_team()

    def _chances(self, rows: np.ndarray) -> np.ndarray:
        if isinstance(self._model, StreamClassifier):  # A threshold has no part in them.
            votes = self._model.state_.learner.vote(rows)[0]
            return self.shares_.chances(votes, self.shares_.counted)
        return self._model._chances(rows)

    def _votes(self, rows: np.ndarray) -> np.ndarray:
        if isinstance(self._model, StreamClassifier):
            learner, limit = self._model.state_.learner, self._model.state_.limit
            shares = learner.vote(rows)[0]
            return limit.shifted(shares) if limit else shares
        return self._model._votes(rows)

"""What a file that holds only a predictor opens as."""

from typing import Any, NoReturn, Self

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
        model.rng_ = None  # A stream fills its toolbox to vote, but draws nothing.
        for name in ("_checked", "_votes", "_chances", "_rule_team", "_team_reasons"):
            setattr(predictor, name, getattr(model, name))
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

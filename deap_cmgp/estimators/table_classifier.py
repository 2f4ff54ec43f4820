"""What the three estimators share."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from deap_cmgp.estimators.explanation import Reason, deciding, explanation
from deap_cmgp.estimators.exporting import python_source
from deap_cmgp.estimators.learner import TableLearner
from deap_cmgp.estimators.preprocessor import Preprocessor
from deap_cmgp.rules import RuleTeam
from deap_cmgp.stream.shares import ClassShares

BLOCK = 4096  # Rows at a time: few enough to stay in the cache, however many there are.


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier of tables with text columns and gaps."""

    preprocessor_: Preprocessor
    shares_: ClassShares

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's label. The model does not change.

        Args:
            X: A frame or an array, with the columns that `fit` had.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each class's share of the weighted vote, in the order of `classes_`.

        By default the classes count equally, so a rare class's share is far above its `chances`.

        Args:
            X: A frame or an array, with the columns that `fit` had.
        """
        return self._by_class(self._votes, X)

    def chances(self, X: Any) -> np.ndarray:
        """Return each class's true chance: `predict_proba`, with the class weights undone.

        `predict` need not be the largest. Sample weights count as how common their rows are.

        Args:
            X: A frame or an array, with the columns that `fit` had.
        """
        return self._by_class(self._chances, X)

    def _by_class(self, measure: Callable[[np.ndarray], np.ndarray], X: Any) -> np.ndarray:
        rows = self._cells(X)
        blocks = list(map(measure, np.array_split(rows, 1 + len(rows) // BLOCK)))
        return self.preprocessor_.classes.in_order(np.concatenate(blocks))

    def explain(self, X: Any) -> pd.DataFrame:
        """Return why each row got its class: a line for each rule that voted, under `X`'s index.

        A row has the lines of the winner's score and then the runner-up's, the weightiest first.
        Two classes that share one list of rules have only its score, as in the print.

        Args:
            X: A frame or an array, with the columns that `fit` had.

        Returns:
            The row's `predicted` label; the `class` whose score the line adds to; the `rule`, or
            `"(start)"`; the row's own `values`; how far the rule `holds`; its `contribution`; and
            the `score`, which is the sum of that class's contributions.
        """
        predicted = self.predict(X)
        table = self._in_order(X)
        return explanation(self._reasons(table), table, predicted, self.classes_)

    def deciding_rules(self, X: Any, predicted: Any = None) -> np.ndarray:
        """Return, for each row, the rule that did most for its label, or `"(start)"` if none did.

        Args:
            X: A frame or an array, with the columns that `fit` had.
            predicted: Their labels, if they are not those that `predict` would give now.
        """
        predicted = self.predict(X) if predicted is None else np.asarray(predicted)
        reasons = self._team_reasons(self._in_order(X), predicted)
        return deciding(reasons, predicted, is_signed=self._rule_team() is not None)

    def _in_order(self, X: Any) -> pd.DataFrame:
        columns = self.preprocessor_.columns
        return pd.DataFrame(columns.in_order(X)).set_axis(columns.names, axis=1)

    def to_python(self) -> str:
        """Return source that defines `predict(row)` and `predict_proba(row)`, for a team of rules.

        A row is a dict of raw cells by column name. The source needs only the standard library.
        """
        self._require_no_rows()
        if (team := self._rule_team()) is None:
            raise ValueError(
                "only a team of rules, from the default preset, can be exported as Python; "
                "keep this model with deap_cmgp.save"
            )
        return python_source(team, self.classes_.tolist())

    @property
    def classes_(self) -> np.ndarray:
        """The labels seen so far, sorted."""
        check_is_fitted(self)
        return self.preprocessor_.classes.sorted()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _cells(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.preprocessor_.cells(self._checked(X))

    def _checked(self, X: Any) -> Any:
        """Return `X` if its columns are those of `fit`, in order, as scikit-learn demands."""
        table = (columns := self.preprocessor_.columns).renamed(X)
        names = list(getattr(table, "columns", columns.names)) if columns.named else columns.names
        if names != columns.names or table.shape[1] != len(names):
            validate_data(self, table, reset=False, skip_check_array=True)
        return table

    # All the rest reaches the model through these. They take rows of cells, or a table in order.

    @property
    def _learner(self) -> TableLearner:
        raise NotImplementedError

    def _votes(self, rows: np.ndarray) -> np.ndarray:
        return self._learner.vote(rows)[0]

    def _chances(self, rows: np.ndarray) -> np.ndarray:
        return self.shares_.chances(self._votes(rows), self.shares_.counted)

    def _rule_team(self) -> RuleTeam | None:
        return self._learner.rule_team()

    def _team_reasons(self, table: pd.DataFrame, predicted: Any = None) -> Iterable[Reason]:
        return self._learner.reasons(table, predicted)

    def _reasons(self, table: pd.DataFrame) -> Iterable[Reason]:
        """Return all that adds to a class's score, of which the learner may be only a part."""
        return self._team_reasons(table)

    def _require_no_rows(self) -> None:
        """Raise if the model could not predict without the rows that it remembers."""

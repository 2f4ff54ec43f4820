"""Teaching a table of answers so that it counts once, however often it is given."""

import warnings
from decimal import Decimal
from typing import Any

import numpy as np

from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.estimators.taught_tables import TableLesson
from deap_cmgp.labelling.answers import Answers, as_classes
from deap_cmgp.labelling.reading import Notify
from deap_cmgp.labelling.results import TeachResult
from deap_cmgp.labelling.taught import last_taught, record
from deap_cmgp.rules import Band
from deap_cmgp.stream import NO_ROW, UNLABELLED

ROUNDING = 0.006  # What a spreadsheet that shows two decimals, or three digits, may lose.


def teach_answers(model: StreamClassifier, answers: Answers, notify: Notify) -> TeachResult:
    """Teach what is new or changed, and return how many labels had each outcome."""
    if not any(answers.labels):
        return TeachResult(0, 0, 0, answers.blank, 0, [], len(model.waiting_))
    columns, classes = model.preprocessor_.encoder.columns, model.preprocessor_.classes
    old_classes = set(classes.labels)
    X = answers.X.reindex(index=range(len(answers.labels)), columns=columns.names)
    contents = columns.read(X, remember=False)
    _check_rows(model, answers, contents)
    labels = np.array(answers.labels, object)
    given, has_number = labels.astype(bool), answers.rows != NO_ROW
    labels[given] = as_classes(labels[given].tolist(), classes.labels, notify)
    numbers, others = classes.encode(labels, len(labels)), ~has_number
    firsts = _first_of_each(answers.rows.tolist(), numbers, answers.lines)

    before = last_taught(model, answers.rows)
    unnumbered = TableLesson(model.record_.tables, contents[others], numbers[others], None)
    before[others] = unnumbered.before
    fresh = given & (firsts | others) & (before != numbers)
    numbered = fresh & has_number
    expired, rules = np.zeros(len(labels), bool), _rules_by_form(model)
    guesses = _predictions(model, answers, contents, fresh)
    if numbered.any():
        cells = X[numbered] if answers.X.shape[1] == X.shape[1] else None
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Counted below.
            lesson = model.teach(answers.rows[numbered], labels[numbered], cells)
        expired = np.isin(answers.rows, lesson.expired)
    if others.any():
        model.teach(X[others], labels[others])

    taught, now = fresh & ~expired, _rules_by_form(model)
    record(model, dict(np.c_[answers.rows, numbers][has_number & ~expired].tolist()))
    return TeachResult(
        learned=int(np.sum(taught & (before == UNLABELLED))),
        corrected=int(np.sum(taught & (before != UNLABELLED))),
        unchanged=int(np.sum(given & ~fresh)),
        expired=int(np.sum(fresh & expired)),
        blank=answers.blank,
        new_classes=[label for label in model.classes_.tolist() if label not in old_classes],
        waiting=len(model.waiting_),
        judged=len(guesses),
        right=int(sum(guess == numbers[i] for i, guess in guesses.items())),
        rules_added=[text for form, text in now.items() if form not in rules],
        rules_removed=[text for form, text in rules.items() if form not in now],
    )


def _predictions(
    model: StreamClassifier, answers: Answers, contents: np.ndarray, chosen: np.ndarray
) -> dict[int, int]:
    """Return the class that the model gave each chosen answer's row, where that can be told."""
    state, now, guesses = model.state_, model._votes(contents).argmax(axis=1), {}
    for i in np.flatnonzero(chosen).tolist():
        if (row := int(answers.rows[i])) in state.history:  # What it said at the time.
            guesses[i] = state.history[np.array([row])].predictions[0]
        elif (held := state.content(row)) is not None:
            guesses[i] = model._votes(held[None]).argmax()
        elif answers.X.shape[1] == contents.shape[1]:
            guesses[i] = now[i]
    return guesses


def _rules_by_form(model: StreamClassifier) -> dict[tuple[Any, ...], str]:
    """Return each of a model's rules in words, by its form. Refitted numbers make no new rule."""
    if (team := model._rule_team()) is None:
        return {}
    return {
        (label, rule.weight > 0, frozenset(map(_form, rule.conditions))): (
            f"{rule.weight:+.1f} for {team.wording.label(label)} if {team.wording.rule(rule)}"
        )
        for label, rule in team.rules
    }


def _form(condition: Any) -> tuple[Any, ...]:
    columns = tuple(factor.columns for factor in condition.factors)
    if isinstance(condition, Band):
        return columns, condition.low == -np.inf, condition.high == np.inf
    return columns, *condition[1:]


def _first_of_each(keys: list[int], numbers: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Say whether each answer is the first for its row, and refuse two that disagree."""
    firsts: dict[int, int] = {}
    for i, key in enumerate(keys):
        if numbers[firsts.setdefault(key, i)] != numbers[i] and key != NO_ROW:
            raise ValueError(
                f"lines {lines[firsts[key]]} and {lines[i]} give row {key} different labels"
            )
    return np.isin(np.arange(len(keys)), list(firsts.values()))


def _check_rows(model: StreamClassifier, answers: Answers, contents: np.ndarray) -> None:
    """Refuse rows that are from another model, or were sorted apart from their cells."""
    state, columns = model.state_, model.preprocessor_.encoder.columns
    present = np.isin(columns.names, answers.X.columns)
    for i, (line, row) in enumerate(zip(answers.lines, answers.rows.tolist(), strict=True)):
        if row >= state.seen:
            raise ValueError(f"line {line} is row {row}, but the model has seen {state.seen} rows")
        if (held := state.content(row)) is not None:
            unequal = present & ~np.isclose(contents[i], held, 1e-14, 0, equal_nan=True)
            differing = [
                columns.names[c]
                for c in np.flatnonzero(unequal)
                if columns.is_text[c] or not _is_rounded(float(contents[i, c]), held[c])
            ]
            if len(differing) > min(1, present.sum() // 3):  # One may have become a date, say.
                raise ValueError(
                    f"line {line} is not the model's row {row}: its {differing[0]!r} differs. Is "
                    "the file from another model, or was one column sorted alone? To teach it as a "
                    "new row, empty its row number"
                )


def _is_rounded(shown: float, exact: float) -> bool:
    """Say whether a spreadsheet may have saved `exact` as `shown`.

    >>> _is_rounded(0.12, 0.1234), _is_rounded(1.2e11, 1.204e11), _is_rounded(0.0012, 0.0009)
    (True, True, False)
    """
    if not np.isclose(shown, exact, ROUNDING, ROUNDING):
        return False
    last_digit = Decimal(repr(shown)).normalize().as_tuple().exponent
    return bool(abs(shown - exact) <= 0.5001 * 10.0 ** int(last_digit))

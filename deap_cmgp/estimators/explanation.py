"""Why each row got its class, as a table."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deap_cmgp.data.cells import clean
from deap_cmgp.rules.wording import category_text, name_text

START = "(start)"


class Reason(NamedTuple):
    """What one rule adds to one class's score, on the rows where it adds anything."""

    label: Any  # The class.
    rule: str  # The rule in words.
    rows: np.ndarray  # The rows' positions.
    holds: np.ndarray  # How far it holds on each of them.
    contributions: np.ndarray  # What it adds on each.
    columns: Sequence[int] = ()  # The positions of the columns that it reads.
    formulas: Sequence[tuple[str, np.ndarray]] = ()  # Each in words, with its value on each row.
    notes: Sequence[str] = ()  # What else to show among the values, for each row.


def start(label: Any, score: float, n_rows: int) -> Reason:
    """Return the score that a class has before any rule votes."""
    return Reason(label, START, np.arange(n_rows), np.ones(n_rows), np.full(n_rows, score))


def explanation(
    reasons: Iterable[Reason], table: pd.DataFrame, predicted: np.ndarray, classes: np.ndarray
) -> pd.DataFrame:
    """Return the reasons for each row's winner and runner-up, as `explain` describes them."""
    reasons, winners = list(reasons), np.searchsorted(classes, predicted)
    numbers = [classes.tolist().index(reason.label) for reason in reasons]
    scores = np.full((len(classes), len(table)), np.nan)  # NaN where a class has no reason.
    for number, reason in zip(numbers, reasons, strict=True):
        so_far = np.nan_to_num(scores[number, reason.rows])
        scores[number, reason.rows] = so_far + reason.contributions
    is_rival = ~np.isnan(scores) & (np.arange(len(classes))[:, None] != winners)
    runners_up = np.where(is_rival, scores, -np.inf).argmax(axis=0)

    read = {column for reason in reasons for column in reason.columns}
    cells = {column: _cell_texts(table.iloc[:, column]) for column in read}
    parts = []
    for number, reason in zip(numbers, reasons, strict=True):
        shown = (winners[reason.rows] == number) | (runners_up[reason.rows] == number)
        rows, holds, added = reason.rows[shown], reason.holds[shown], reason.contributions[shown]
        texts = [cells[column][rows] for column in dict.fromkeys(reason.columns)]
        for formula, results in reason.formulas:
            texts.append([f"{formula} = {cell_text(each)}" for each in results[shown].tolist()])
        if reason.notes:
            texts.append(np.array(reason.notes, object)[shown])
        values = np.array([*map("; ".join, zip(*texts, strict=True))] or [""] * len(rows), object)
        rules = np.array([reason.rule] * len(rows), object)
        parts.append((rows, np.full(len(rows), number), rules, values, holds, added))

    rows, labels, rules, values, holds, added = map(np.concatenate, zip(*parts, strict=True))
    lines = {
        "predicted": predicted[rows],
        "class": classes[labels],
        "rule": rules,
        "values": values,
        "holds": holds,
        "contribution": added,
        "score": scores[labels, rows],
    }
    order = np.lexsort((-np.abs(added), labels != winners[rows], rows))
    return pd.DataFrame(lines, table.index[rows]).iloc[order]


def deciding(reasons: Iterable[Reason], predicted: np.ndarray, *, is_signed: bool) -> np.ndarray:
    """Return the rule that did most for each row's `predicted` label.

    `is_signed` says that rules vote for and against. Then one against the only other class counts.
    """
    reasons = list(reasons)
    is_shared = is_signed and len({reason.label for reason in reasons}) == 1
    best = np.full(len(predicted), 0.0 if is_signed else -np.inf)
    texts = np.full(len(predicted), START, object)
    for reason in (reason for reason in reasons if reason.rule != START):
        against = -reason.contributions if is_shared else -np.inf
        favour = np.where(predicted[reason.rows] == reason.label, reason.contributions, against)
        leads = favour > best[reason.rows]
        best[reason.rows[leads]], texts[reason.rows[leads]] = favour[leads], reason.rule
    return texts


def _cell_texts(column: pd.Series) -> Any:
    codes, cells = pd.factorize(column)
    name = name_text(str(column.name))
    return np.array([f"{name} = {cell_text(cell)}" for cell in (*cells, "")], object)[codes]


def cell_text(cell: Any) -> str:
    """Return a cell as an explanation shows it."""
    if isinstance(cell, float | np.floating):
        if np.isnan(cell):
            return "missing"
        return f"{cell:.0f}" if 1e6 < abs(float(cell)) < 1e15 else f"{cell:.7g}"
    if isinstance(cell, str):
        return category_text(text) if (text := clean(cell)) else "missing"
    return str(cell)

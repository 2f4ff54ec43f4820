"""Teaching a file of answers so that it counts once, however often it is given."""

import warnings
from collections import Counter
from decimal import Decimal
from hashlib import blake2b

import numpy as np

from deap_cmgp.cli.answers import Answers, as_classes
from deap_cmgp.cli.desk import Desk
from deap_cmgp.stream import NO_ROW, UNLABELLED
from deap_cmgp.stream.memory import as_key

MAX_LEDGER = 1_000_000  # The model forgets rows, so a ledger keeps the newest labels taught.
ROUNDING = 0.006  # What a spreadsheet that shows two decimals, or three digits, may lose.


def teach(desk: Desk, answers: Answers) -> Counter[str]:
    """Teach what is new or changed, and return how many labels had each outcome."""
    if not answers.labels:
        return Counter(blank=answers.blank)
    model, preprocessor = desk.model, desk.model.preprocessor_
    columns = preprocessor.encoder.columns
    X = answers.X.reindex(index=range(len(answers.labels)), columns=columns.names)
    contents = columns.read(X, remember=False)
    _check_rows(desk, answers, contents)
    labels = np.array(as_classes(answers.labels, preprocessor.classes.labels), object)
    numbers = preprocessor.classes.encode(labels, len(labels))
    keys = _keys(answers.rows, contents)
    firsts = _first_of_each(keys, numbers, answers.lines)

    ledger = dict(desk.notes.get("ledger", np.empty((0, 2))).tolist())
    before = np.array([ledger.get(key, UNLABELLED) for key in keys])
    fresh = firsts & (before != numbers)
    numbered, others = fresh & (answers.rows != NO_ROW), fresh & (answers.rows == NO_ROW)
    expired = np.zeros(len(keys), bool)
    if numbered.any():
        cells = X[numbered] if answers.X.shape[1] == X.shape[1] else None
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Counted below.
            lesson = model.teach(answers.rows[numbered], labels[numbered], cells)
        expired = np.isin(answers.rows, lesson.expired)
    if others.any():
        model.teach(X[others], labels[others])

    taught = fresh & ~expired
    ledger.update((keys[i], numbers[i]) for i in np.flatnonzero(taught))
    desk.notes["ledger"] = np.array(list(ledger.items())[-MAX_LEDGER:], np.int64).reshape(-1, 2)
    return Counter(
        learned=int(np.sum(taught & (before == UNLABELLED))),
        corrected=int(np.sum(taught & (before != UNLABELLED))),
        unchanged=int(np.sum(~fresh)),
        expired=int(np.sum(fresh & expired)),
        blank=answers.blank,
    )


def _keys(rows: np.ndarray, contents: np.ndarray) -> list[int]:
    """Return each row's number, or else a negative hash of its cells and of how many twins came."""
    keys, twins = rows.tolist(), Counter[bytes]()
    for i in np.flatnonzero(rows == NO_ROW):
        cells = as_key(contents[i])
        twins[cells] += 1
        digest = blake2b(cells + b"%d" % twins[cells], digest_size=7).digest()
        keys[i] = NO_ROW - 1 - int.from_bytes(digest)
    return keys


def _first_of_each(keys: list[int], numbers: np.ndarray, lines: np.ndarray) -> np.ndarray:
    firsts: dict[int, int] = {}
    for i, key in enumerate(keys):
        if numbers[firsts.setdefault(key, i)] != numbers[i]:
            raise ValueError(
                f"lines {lines[firsts[key]]} and {lines[i]} give row {key} different labels"
            )
    return np.isin(np.arange(len(keys)), list(firsts.values()))


def _check_rows(desk: Desk, answers: Answers, contents: np.ndarray) -> None:
    """Refuse rows that are from another model, or were sorted apart from their cells."""
    state, columns = desk.model.state_, desk.model.preprocessor_.encoder.columns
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
                    f"line {line} is not the model's row {row}: its "
                    f"{differing[0]!r} differs. Is the file from another "
                    "model, or was one column sorted alone? To teach it as a new row, empty its "
                    "row number"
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

"""What each step of a `Workflow` returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from deap_cmgp.stream import Move


@dataclass(frozen=True)
class HeldOutScore:
    """The score on a fifth of each class, of a model that was trained on the rest.

    Attributes:
        rows: How many rows were held out.
        classes: How many classes they have.
        detection_rate: The mean recall of those classes.
        accuracy: The share of the rows that were predicted right.
    """

    rows: int
    classes: int
    detection_rate: float
    accuracy: float


@dataclass(frozen=True)
class FitResult:
    """What `Workflow.fit` read.

    Attributes:
        rows: How many rows the table has.
        unlabelled_rows: How many of them were left out for having no label.
        classes: The number of rows of each class, largest first.
        numeric_columns: The columns that are learned from as numbers.
        text_columns: The columns that are learned from as categories.
        notes: What was left out and why, and what looked misspelt.
        held_out: The score, or None without two classes of five rows or more.
    """

    rows: int
    unlabelled_rows: int
    classes: dict[str, int]
    numeric_columns: list[str]
    text_columns: list[str]
    notes: list[str]
    held_out: HeldOutScore | None


@dataclass(frozen=True)
class LocatedAlarm:
    """An alarm, and where in the input it fired.

    Attributes:
        row: The row's number in the stream.
        cause: Which test fired.
        features: The columns that moved most, where the detector can tell.
        line: The row's line in the input, where the header is line 1.
        moves: The columns' values before and after.
        examples: The numbers of a few rows that show the change.
        time: The row's cell in the input's column of times, if it has one.
        usual_rows: The first and last of the rows that give the values before, as in `Alarm`.
    """

    row: int
    cause: str
    features: tuple[str, ...]
    line: int
    moves: tuple[Move, ...] = ()
    examples: tuple[int, ...] = ()
    time: str | None = None
    usual_rows: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class RunResult:
    """What `Workflow.run` did.

    Attributes:
        rows: How many rows it classified.
        rows_seen: How many rows the stream has had, with these.
        alarms: The changes that it detected.
        requested: How many labels it asked for.
        waiting: How many rows wait for a label, with those of earlier runs.
        predictions: The predictions, unless they went to `out`.
        requests: The rows to label, unless they went to `requests`.
        request_files: The files that hold the rows to label.
        bad_rows: How many rows could not be read. They have a `fault` and no prediction.
    """

    rows: int
    rows_seen: int
    alarms: list[LocatedAlarm]
    requested: int
    waiting: int
    predictions: pd.DataFrame | None
    requests: pd.DataFrame | None
    request_files: list[Path]
    bad_rows: int = 0


@dataclass(frozen=True, eq=False)
class PredictResult:
    """What `Workflow.predict` did.

    Attributes:
        rows: How many rows it classified.
        predictions: The predictions, unless they went to `out`.
        bad_rows: How many rows could not be read. They have a `fault` and no prediction.
    """

    rows: int
    predictions: pd.DataFrame | None
    bad_rows: int = 0


@dataclass(frozen=True)
class TeachResult:
    """What became of the rows given to `Workflow.teach`.

    Attributes:
        learned: How many labels were new.
        corrected: How many replaced another.
        unchanged: How many were known already.
        blank: How many rows had no label.
        expired: How many labels came without cells, for rows that the model no longer holds.
        new_classes: The classes that the model did not have before.
        waiting: How many rows still wait for a label.
        judged: How many of the new and corrected labels could be set beside a prediction.
        right: On how many of those the model had been right.
        rules_added: The rules that came, in words. Refitted numbers do not make a new rule.
        rules_removed: The rules that went.
    """

    learned: int
    corrected: int
    unchanged: int
    blank: int
    expired: int
    new_classes: list[Any]
    waiting: int
    judged: int = 0
    right: int = 0
    rules_added: list[str] = field(default_factory=list)
    rules_removed: list[str] = field(default_factory=list)

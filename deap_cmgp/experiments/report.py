"""What happened in one replay of a stream, and its scores."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deap_cmgp.experiments.metrics import ClassScore, class_scores, detection_rate


class Block(NamedTuple):
    """A run of consecutive rows with one name, from row `start` to the next block."""

    name: str
    start: int


@dataclass(frozen=True)
class BlockScore:
    """How one block went: the mean recall of its classes, and how much happened in its rows.

    `labels` counts the rows whose labels were asked for.
    """

    name: str
    start: int
    rows: int
    detection_rate: float | None
    labels: int
    alarms: int
    retrains: int


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """A scored stream. Row numbers count from 0 at the first row after the labelled sample.

    Attributes:
        labels: Each row's true label, beside its entry in `predictions`.
        confidence: The chance that each prediction was right.
        novelty: How unfamiliar each row was, from 0 to 1.
        requested: The rows whose labels were asked for.
        alarms: The changes detected. Each has a `row`, and the `features` that moved.
        retrains: The rows after which the learner was retrained.
        layout: Where each block starts.
        train_rows: The size of the first labelled sample.
    """

    labels: np.ndarray
    predictions: np.ndarray
    confidence: np.ndarray
    novelty: np.ndarray
    requested: np.ndarray
    alarms: Sequence[Any]
    retrains: np.ndarray
    layout: Sequence[Block]
    train_rows: int

    def __repr__(self) -> str:
        return f"<Report of {self.rows} rows in {len(self.layout)} blocks>"

    @property
    def rows(self) -> int:
        """How many rows were streamed."""
        return len(self.labels)

    @property
    def unlabelled_rows(self) -> int:
        """How many streamed rows have no label, and so are not scored."""
        return int(pd.isna(self.labels).sum())

    @property
    def detection_rate(self) -> float:
        """The mean detection rate of the blocks that have labels."""
        return fmean(each.detection_rate for each in self.blocks if each.detection_rate is not None)

    @property
    def label_share(self) -> float:
        """The share of streamed rows whose labels were asked for."""
        return len(self.requested) / self.rows

    @cached_property
    def classes(self) -> list[ClassScore]:
        """Each class's scores over the whole stream."""
        return class_scores(self.labels, self.predictions)

    @cached_property
    def blocks(self) -> list[BlockScore]:
        """Each block's scores, in order."""
        stops = [block.start for block in self.layout[1:]] + [self.rows]
        events = self.requested, [alarm.row for alarm in self.alarms], self.retrains
        counts = [np.bincount(self._block_of(rows), minlength=len(stops)) for rows in events]
        scores = []
        for (name, start), stop, own in zip(self.layout, stops, np.transpose(counts), strict=True):
            rate = detection_rate(self.labels[start:stop], self.predictions[start:stop])
            scores.append(BlockScore(name, start, stop - start, rate, *own.tolist()))
        return scores

    def to_dict(self) -> dict[str, Any]:
        """The scores as plain values, ready for `json.dumps`."""
        return {
            "detection_rate": self.detection_rate,
            "label_share": self.label_share,
            "labels": len(self.requested),
            "rows": self.rows,
            "unlabelled_rows": self.unlabelled_rows,
            "train_rows": self.train_rows,
            "retrains": len(self.retrains),
            "retrain_rows": self.retrains.tolist(),
            "alarms": [{"row": int(a.row), "features": list(a.features)} for a in self.alarms],
            "blocks": [asdict(block) for block in self.blocks],
            "classes": [asdict(score) for score in self.classes],
        }

    def to_frame(self) -> pd.DataFrame:
        """One line for each streamed row: its block, label and prediction."""
        rows = np.arange(self.rows)
        names = np.array([block.name for block in self.layout], dtype=object)
        return pd.DataFrame(
            {
                "row": rows,
                "block": names[self._block_of(rows)],
                "label": self.labels,
                "prediction": self.predictions,
                "confidence": self.confidence,
                "novelty": self.novelty,
                "requested": np.isin(rows, self.requested),
            }
        )

    def _block_of(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        return np.searchsorted([block.start for block in self.layout], rows, side="right") - 1

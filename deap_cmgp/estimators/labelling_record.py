"""What the labelling workflow keeps with a model."""

from dataclasses import dataclass, field

import numpy as np

from deap_cmgp.data.reading.naming import Schema
from deap_cmgp.estimators.taught_tables import TaughtRows


@dataclass
class LabellingRecord:
    """How a model's files are read, and which labels it was taught. `fit` starts a new one.

    Attributes:
        schema: The columns of the file that the model was fitted on, if it was fitted on a file.
        taught: A row's number and a class number for each label taught, oldest first.
        files: A digest of each of the newest files that were run.
        tables: The tables whose rows had no numbers, with the first sample, oldest first.
    """

    schema: Schema | None = None
    taught: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))
    files: list[str] = field(default_factory=list)
    tables: list[TaughtRows] = field(default_factory=list)

    def correct(self, labels: dict[int, int]) -> None:
        """Give those of the numbered rows that are recorded their new classes."""
        if len(self.taught):
            for i in np.flatnonzero(np.isin(self.taught[:, 0], list(labels))):
                self.taught[i, 1] = labels[self.taught[i, 0]]

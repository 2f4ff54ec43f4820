"""What the labelling workflow keeps with a model."""

from dataclasses import dataclass, field

import numpy as np

from deap_cmgp.data.reading.schema import Schema


@dataclass
class LabellingRecord:
    """How a model's files are read, and which labels it was taught. `fit` starts a new one.

    Attributes:
        schema: The columns of the file that the model was fitted on, if it was fitted on a file.
        taught: A key and a class number for each label taught, oldest first. The key is the row's
            number, or a negative hash of its cells if it never was in the stream.
    """

    schema: Schema | None = None
    taught: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))

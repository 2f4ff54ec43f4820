"""What the labelling workflow keeps with a model."""

from collections import Counter
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np

from deap_cmgp.data.reading.schema import Schema
from deap_cmgp.stream import NO_ROW, UNLABELLED
from deap_cmgp.stream.memory import as_key


@dataclass
class LabellingRecord:
    """How a model's files are read, and which labels it was taught. `fit` starts a new one.

    Attributes:
        schema: The columns of the file that the model was fitted on, if it was fitted on a file.
        taught: A key and a class number for each label taught, oldest first. The key is the row's
            number, or a negative hash of its cells if it never was in the stream.
        files: A digest of each of the newest files that were run.
    """

    schema: Schema | None = None
    taught: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))
    files: list[str] = field(default_factory=list)

    def correct(self, keys: list[int], classes: np.ndarray) -> None:
        """Give those of `keys` that are recorded their new `classes`."""
        if not len(self.taught):
            return
        given = dict(zip(keys, classes.tolist(), strict=True))
        for i in np.flatnonzero(np.isin(self.taught[:, 0], keys)):
            if (label := given[self.taught[i, 0]]) != UNLABELLED:
                self.taught[i, 1] = label


def keys_of(rows: np.ndarray, contents: np.ndarray) -> list[int]:
    """Return each row's number, or else a negative hash of its cells and of how many twins came."""
    keys, twins = rows.tolist(), Counter[bytes]()
    for i in np.flatnonzero(rows == NO_ROW):
        cells = as_key(contents[i])
        twins[cells] += 1
        digest = blake2b(cells + b"%d" % twins[cells], digest_size=7).digest()
        keys[i] = NO_ROW - 1 - int.from_bytes(digest)
    return keys

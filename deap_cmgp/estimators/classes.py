"""Users' labels, as the numbers that learners work with."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from deap_cmgp.data import MAX_CLASSES
from deap_cmgp.data.encoding.columns import FEW_ROWS
from deap_cmgp.stream import UNLABELLED
from deap_cmgp.stream.learner import pad_classes


@dataclass
class Classes:
    """The labels seen so far. A class keeps its number when others join."""

    labels: list[Any] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.labels)

    def encode(self, y: Any, n_rows: int) -> np.ndarray:
        """Return each label's number, adding classes that are new. A gap is `UNLABELLED`."""
        if y is None:
            raise ValueError("this call requires y to be passed, but the target y is None")
        values = np.asarray(y, object if isinstance(y, list | tuple) else None)  # Keeps NaN a gap.
        if values.ndim != 1:
            values = column_or_1d(values, warn=True)
        if len(values) != n_rows:
            raise ValueError(f"got {len(values)} labels for {n_rows} rows")
        if len(values) <= FEW_ROWS:  # Then pandas would take far longer than a dict does.
            known = {label: number for number, label in enumerate(self.labels)}
            if None not in (numbered := list(map(known.get, values.tolist()))):
                return np.array(numbered, np.int64)
        codes, found = pd.factorize(values)
        labels = [label.item() if isinstance(label, np.generic) else label for label in found]
        self._add([label for label in labels if label != ""])
        numbers = {label: number for number, label in enumerate(self.labels)}
        return np.array([*(numbers.get(label, UNLABELLED) for label in labels), UNLABELLED])[codes]

    def decode(self, numbers: np.ndarray) -> np.ndarray:
        """Return the labels that `numbers` stand for."""
        is_text = any(isinstance(label, str) for label in self.labels)
        return np.array(self.labels, object if is_text else None)[numbers]

    def sorted(self) -> np.ndarray:
        """Return the labels in the order that scikit-learn expects."""
        return np.sort(self.decode(np.arange(len(self))))

    def in_order(self, votes: np.ndarray) -> np.ndarray:
        """Return `votes` with a column for each of `sorted()`. A class not yet trained on has 0."""
        order = sorted(range(len(self)), key=self.labels.__getitem__)
        return pad_classes(votes, len(self))[:, order]

    def weights(self, class_weight: Any) -> list[float]:
        """Return the weight of each class's rows, from a dict by label; 1 where it is silent."""
        given = {} if class_weight is None else class_weight
        if not isinstance(given, dict) or not all(0 < w < np.inf for w in given.values()):
            raise ValueError(
                f"class_weight must be 'balanced', None or a dict of weights above 0: {given!r}"
            )
        return [float(given.get(label, 1)) for label in self.labels]

    def require_known(self, class_weight: Any) -> None:
        """Refuse weights that name an unknown label and leave out a known one: a likely typo."""
        named = set(class_weight) if isinstance(class_weight, dict) else set()
        if (unknown := named - set(self.labels)) and set(self.labels) - named:
            stray = unknown.pop()
            raise ValueError(f"class_weight names {stray!r}, which is not one of the labels")

    def _add(self, labels: list[Any]) -> None:
        known = set(self.labels)
        new = [label for label in labels if label not in known]
        for label in new:
            is_whole = isinstance(label, int) or (isinstance(label, float) and label.is_integer())
            if not is_whole and not isinstance(label, str):
                raise ValueError(
                    f"Unknown label type: labels are strings or integers, not continuous values "
                    f"or other objects; got {label!r}"
                )
        kinds = {isinstance(label, str): label for label in [*self.labels, *new]}
        if len(kinds) > 1:
            text, number = kinds[True], kinds[False]
            raise ValueError(f"labels mix strings and numbers: {text!r} and {number!r}")
        if (total := len(self) + len(new)) > MAX_CLASSES:
            raise ValueError(f"{total} classes are more than the limit of {MAX_CLASSES}")
        if self.labels and isinstance(self.labels[0], int):  # A gap makes floats of integers.
            new = [int(label) if isinstance(label, float) else label for label in new]
        self.labels += sorted(new)

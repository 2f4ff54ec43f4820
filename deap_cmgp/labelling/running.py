"""One file, or one chunk of a pipe, from the reader to the outputs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

import pandas as pd

from deap_cmgp.data import Table, TableReader
from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.labelling.classifying import ChunkRunner, alarm_table
from deap_cmgp.labelling.outputs import Output
from deap_cmgp.labelling.results import LocatedAlarm

REMEMBERED_FILES = 1000
SORTED_AT_ONCE = 20_000  # Requests. More would not all wait in the model, and would fill memory.


@dataclass
class Run:
    """What one call of `Workflow.run` writes to, and has done so far."""

    reader: TableReader
    runner: ChunkRunner
    outputs: Sequence[Output]
    shown: Sequence[Any]
    progress: Callable[[int], None]
    on_alarm: Callable[[LocatedAlarm], None]
    rows: int = 0
    bad_rows: int = 0
    requested: int = 0
    alarms: list[LocatedAlarm] = field(default_factory=list)

    def take(self, model: StreamClassifier, chunks: Iterable[Table], *, again: bool) -> None:
        """Run chunks that succeed or fail together. Refuse a file that has been run before."""
        (predicted, asked, alarmed), digest, requests = self.outputs, blake2b(digest_size=8), []
        for chunk in chunks:
            predictions, wanted, fired = self.runner.run(model, chunk, self.reader, self.shown)
            digest.update(chunk.as_bytes())
            predicted.add(predictions)
            alarmed.add(alarm_table(fired))
            requests.append(wanted)
            if sum(map(len, requests)) > SORTED_AT_ONCE:
                asked.add(_by_worth(requests))
                requests = [wanted[:0]]
            bad = chunk.bad_rows
            self.rows, self.bad_rows = self.rows + len(chunk) - bad, self.bad_rows + bad
            self.requested, self.alarms = self.requested + len(wanted), self.alarms + fired
            for alarm in fired:
                self.on_alarm(alarm)
            self.progress(self.rows)
        asked.add(_by_worth(requests))
        if self.reader.is_file and self.rows:
            if digest.hexdigest() in model.record_.files and not again:
                raise ValueError(
                    f"{self.reader.name} has been run before, so its rows would count twice; use "
                    "'predict' to look at it, or add --again (again=True in Python)"
                )
            model.record_.files = [*model.record_.files, digest.hexdigest()][-REMEMBERED_FILES:]


def _by_worth(requests: list[pd.DataFrame]) -> pd.DataFrame:
    """Join requests that are indexed by their worth, the most useful first."""
    joined = pd.concat(list(filter(len, requests)) or requests[:1])
    return joined.sort_index(ascending=False, kind="stable").reset_index(drop=True)

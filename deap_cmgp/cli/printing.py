"""Predictions on standard output, and the summary that follows them."""

import json
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from typing import Any, Self, TextIO

import pandas as pd

from deap_cmgp.cli.console import report, say
from deap_cmgp.data import write_csv
from deap_cmgp.labelling import Output


class PrintedOutput(Output):
    """Rows for standard output: as CSV, or as the list `predictions` of one JSON object."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json, self._has_begun = as_json, False

    def __enter__(self) -> Self:
        self._held: TextIO = tempfile.TemporaryFile("w+", encoding="utf-8", newline="")
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def add(self, frame: pd.DataFrame) -> None:
        if self._as_json:
            self._held.write(",\n" * bool(len(frame)) if self._has_begun else '{"predictions": [\n')
            records = frame.astype(object).where(frame.notna(), None).to_dict("records")
            self._held.write(",\n".join(map(json.dumps, records)))
        else:
            write_csv(self._held, frame, header=not self._has_begun)
        self._has_begun = True

    def prepare(self) -> None:
        """Print now, and not in `publish`, because printing is slow and may fail."""
        self._held.seek(0)
        sys.stdout.flush()
        shutil.copyfileobj(self._held.buffer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        self._held.seek(0)
        self._held.truncate()


def print_summary(args: Namespace, summary: dict[str, Any], lines: Sequence[str]) -> None:
    """Print on standard output; or if the predictions are there, in their JSON or as a note."""
    if args.out:
        report(args, summary, lines)
    elif args.json:
        print(f"\n], {json.dumps(summary)[1:]}")  # Ends the object that `PrintedOutput` began.
    else:
        for line in lines:
            say(line)

"""The analyst's loop, as the commands that take a model file do it."""

import os
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from deap_cmgp.data.reading.naming import ColumnName, Schema
from deap_cmgp.data.reading.tables import Names, Source, TableReader
from deap_cmgp.estimators import StreamClassifier
from deap_cmgp.labelling.answers import read_answers
from deap_cmgp.labelling.fitting import fit_table
from deap_cmgp.labelling.outputs import FileOutput, FrameOutput, Output
from deap_cmgp.labelling.predicting import explain_rows, predict_chunk
from deap_cmgp.labelling.reading import Notify, open_for_model, open_labelled, transactions
from deap_cmgp.labelling.results import (
    FitResult,
    LocatedAlarm,
    PredictResult,
    RunResult,
    TeachResult,
)
from deap_cmgp.labelling.running import Run
from deap_cmgp.labelling.shared_model import SharedModel, schema_of
from deap_cmgp.labelling.taught import record_held_labels
from deap_cmgp.labelling.teaching import teach_answers
from deap_cmgp.storage import save
from deap_cmgp.storage.atomic import FilePath, replacing


def _nothing(_: object) -> None:
    pass


class Workflow:
    """One model file, which classifies tables, asks for a few labels, and is taught them.

    A step that changes the model locks the file, and saves it before returning. If the step fails,
    the model and the outputs are as before. A `source` is a path, `"-"` for standard input, or a
    pandas, Polars or Arrow frame.

    Args:
        path: The model file. Only `fit` does without one that exists.
        notify: Is called with each note for the user, such as that a column was left out.
    """

    def __init__(self, path: FilePath, *, notify: Notify = _nothing) -> None:
        self.path, self._notify = Path(path), notify
        self._shared = SharedModel(self.path, notify)
        self._last_run: StreamClassifier | None = None
        self._recent = pd.DataFrame()  # The cells of that model's newest rows.

    @property
    def model(self) -> Any:
        """The estimator that the file holds now. To change it yourself, `load` and `save` it."""
        return self._shared.read()

    @property
    def schema(self) -> Schema:
        """The columns that the model reads, and under `"label"` the one where labels go."""
        return schema_of(self.model)

    def fit(
        self,
        source: Source,
        label: ColumnName,
        model: StreamClassifier | None = None,
        *,
        ignore: Names = (),
        keep: Names = (),
        categorical: Names = (),
        numeric: Names = (),
        decimal: str | None = None,
        encoding: str | None = None,
        force: bool = False,
    ) -> FitResult:
        """Score a model on held-out rows, and save one that was trained on them all.

        Args:
            source: The labelled table.
            label: Its column of classes, by name or by position from 1.
            model: The estimator, of which a copy is fitted. None is the default, with seed 0.
            ignore: Columns to leave out.
            keep: Columns to use although they look like identifiers or times.
            categorical: Columns to read as categories although they hold numbers.
            numeric: Columns to read as quantities although they look like ports or other codes.
            decimal: `"."` or `","`, for a file whose numbers leave it in doubt.
            encoding: The text's encoding, such as `"cp1251"`. None tells it from the bytes.
            force: Replace a model that has been run or taught, or a file of another kind.
        """
        model = StreamClassifier(random_state=0) if model is None else clone(model)
        if not isinstance(model, StreamClassifier):
            raise TypeError(f"model must be a StreamClassifier, not a {type(model).__name__}")
        self._check_replaceable(source, force)
        options = {"ignore": ignore, "keep": keep, "categorical": categorical, "numeric": numeric}
        text = {"decimal": decimal, "encoding": encoding}
        with open_labelled(source, self._notify, label=label, **options, **text) as reader:
            result = fit_table(model, reader)
        with self._shared.locked():
            self._check_replaceable(source, force)
            self._shared.publish(model)
        return result

    def run(
        self,
        source: Source,
        out: FilePath | Output | None = None,
        requests: FilePath | Output | None = None,
        *,
        alarms: FilePath | Output | None = None,
        probabilities: bool = False,
        again: bool = False,
        decimal: str | None = None,
        encoding: str | None = None,
        progress: Callable[[int], None] = _nothing,
        on_alarm: Callable[[LocatedAlarm], None] = _nothing,
    ) -> RunResult:
        """Classify the next rows of the stream, and choose a few to label.

        A file is taken whole or not at all. A pipe is taken, and saved, a chunk at a time. A row
        that cannot be read is left out of the stream, and marked in the predictions.

        Args:
            source: The rows. Columns that the model does not use are only copied to the outputs.
            out: A new file for the predictions. With None, they are in the result.
            requests: A new file for the rows to label. With None, they are in the result.
            alarms: A new file for the alarms. They are in the result either way.
            probabilities: Whether the predictions get a column for each class's probability.
            again: Whether to take a file that has been run before. Otherwise that is an error.
            decimal: `"."` or `","`, for a file whose numbers leave it in doubt.
            encoding: The text's encoding, such as `"cp1251"`. None tells it from the bytes.
            progress: Is called with the number of rows done so far.
            on_alarm: Is called with each alarm as it fires.
        """
        model = self._shared.read_stream()
        if model is not self._last_run:  # It may be another stream, with the same row numbers.
            self._recent = pd.DataFrame()
        outputs = predicted, asked, alarmed = list(map(self._output, (out, requests, alarms)))
        files = [each.path.resolve() for each in outputs if isinstance(each, FileOutput)]
        if len(set(files)) < len(files):
            raise ValueError("the predictions, the requests and the alarms need a file each")
        shown = model.classes_.tolist() if probabilities else []
        with predicted, asked, alarmed, self._open(source, model, decimal, encoding) as reader:
            run = Run(reader, outputs, shown, progress, on_alarm, self._recent)
            progress(0)
            for chunks in transactions(reader):
                with self._shared.locked():  # Another process may have taught it meanwhile.
                    self._last_run = model = self._shared.read_stream()
                    record_held_labels(model)
                    run.process(model, chunks, again=again)
                    self._shared.publish(model, outputs)
                    self._recent = run.recent
        if doubt := model.rate_in_doubt_:
            self._notify(doubt)
        return RunResult(
            rows=run.rows,
            rows_seen=model.state_.seen,
            alarms=run.alarms,
            requested=run.requested,
            waiting=len(model.waiting_),
            predictions=_frame(predicted),
            requests=_frame(asked),
            request_files=asked.paths if isinstance(asked, FileOutput) else [],
            bad_rows=run.bad_rows,
        )

    def teach(
        self,
        source: Source,
        label: ColumnName | None = None,
        *,
        decimal: str | None = None,
        encoding: str | None = None,
    ) -> TeachResult:
        """Teach all of a table's labels, or none. Teaching it twice changes nothing.

        Args:
            source: Requests or predictions with labels filled in, or labelled rows with no number.
            label: The column of labels. None is the one that `run` writes.
            decimal: `"."` or `","`, for a file whose numbers leave it in doubt.
            encoding: The text's encoding, such as `"cp1251"`. None tells it from the bytes.

        Raises:
            ValueError: A row's cells do not fit its number, or two lines contradict each other.
        """
        model = self._shared.read_stream()
        label = label or schema_of(model)["label"]
        options = {"label": label, "features_optional": True}
        with self._open(source, model, decimal, encoding, **options) as reader:
            answers = read_answers(reader, label, self._notify)
        with self._shared.locked():
            model = self._shared.read_stream()
            recorded, n_tables = model.record_.taught, len(model.record_.tables)
            result = teach_answers(model, answers, self._notify)
            is_record_new = not np.array_equal(recorded, model.record_.taught)
            is_record_new |= n_tables != len(model.record_.tables)
            if result.learned or result.corrected or is_record_new:
                self._shared.publish(model)
        return result

    def predict(
        self,
        source: Source,
        out: FilePath | Output | None = None,
        *,
        probabilities: bool = False,
        decimal: str | None = None,
        encoding: str | None = None,
        progress: Callable[[int], None] = _nothing,
    ) -> PredictResult:
        """Classify rows as `run` would now, and leave the model as it is.

        Args:
            source: The rows.
            out: A new file for the predictions. With None, they are in the result.
            probabilities: Whether the predictions get a column for each class's probability.
            decimal: `"."` or `","`, for a file whose numbers leave it in doubt.
            encoding: The text's encoding, such as `"cp1251"`. None tells it from the bytes.
            progress: Is called with the number of rows done so far.
        """
        model, rows, bad_rows = self.model, 0, 0
        shown = model.classes_.tolist() if probabilities else []
        with self._output(out) as output, self._open(source, model, decimal, encoding) as reader:
            progress(0)
            for chunks in transactions(reader):
                for chunk in chunks:
                    output.add(predict_chunk(model, chunk, reader, shown))
                    rows += len(chunk) - chunk.bad_rows
                    bad_rows += chunk.bad_rows
                    progress(rows)
                output.prepare()
                output.publish()
        return PredictResult(rows, _frame(output), bad_rows)

    def explain(
        self,
        source: Source,
        rows: Collection[int] = (),
        lines: Collection[int] = (),
        *,
        decimal: str | None = None,
        encoding: str | None = None,
    ) -> pd.DataFrame:
        """Return why the model, as it is now, gives chosen rows their labels.

        Args:
            source: The rows: an input, or the predictions or requests that `run` wrote.
            rows: Which, by the `row` that `run` wrote, or in any other table by position from 0.
            lines: Which, by line in the file. With neither, the first ten rows are explained.
            decimal: `"."` or `","`, for a file whose numbers leave it in doubt.
            encoding: The text's encoding, such as `"cp1251"`. None tells it from the bytes.

        Returns:
            The `row` and its `line`, and then the columns of the estimator's `explain`.
        """
        with self._open(source, model := self.model, decimal, encoding) as reader:
            return explain_rows(model, reader, list(rows), list(lines))

    def share(self, path: FilePath, *, team_alone: bool = False) -> None:
        """Save the predictor alone, with none of the rows that the model remembers.

        Args:
            path: A new file. What it holds can predict and be shown, but not run or be taught.
            team_alone: Whether to take the model's `team_alone()`. While labelled rows vote beside
                the team, nothing else can be shared.
        """
        path = _unused(path)
        save(self._to_share(team_alone), path, predictor_only=True)

    def export(self, path: FilePath | None = None, *, team_alone: bool = False) -> str:
        """Return the rules as standalone Python, which defines `predict(row)`.

        Args:
            path: A new file to write it to as well.
            team_alone: As for `share`.
        """
        source = self._to_share(team_alone).to_python()
        if path is not None:
            with replacing(_unused(path)) as draft:
                draft.write_text(source, "utf-8")
        return source

    def _to_share(self, team_alone: bool) -> Any:
        if not team_alone or not isinstance(model := self.model, StreamClassifier):
            return self.model
        if not model.examples_:
            return model
        alone = model.team_alone()
        if not np.isnan(agreement := alone.agreement_):
            self._notify(f"The team alone agrees with the model on {agreement:.1%} of recent rows.")
        return alone

    def _open(
        self, source: Source, model: Any, decimal: str | None, encoding: str | None, **options: Any
    ) -> AbstractContextManager[TableReader]:
        options |= {"decimal": decimal, "encoding": encoding}
        return open_for_model(source, schema_of(model), self._notify, **options)

    def _output(self, target: FilePath | Output | None) -> Output:
        if isinstance(target, Output):
            return target
        return FrameOutput() if target is None else FileOutput(target, notify=self._notify)

    def _check_replaceable(self, source: Source, force: bool) -> None:
        path = self.path
        if not path.parent.is_dir():
            raise FileNotFoundError(f"there is no folder {path.parent} to save the model in")
        if not path.exists() or (path.is_file() and not path.stat().st_size):
            return
        if isinstance(source, str | os.PathLike) and source != "-" and path.samefile(source):
            raise ValueError(f"the model would replace the input, {source}: choose another name")
        if not force and not self._is_as_fitted():
            raise FileExistsError(
                f"{path} holds work that would be lost; choose another name, or add --force "
                "(force=True in Python)"
            )

    def _is_as_fitted(self) -> bool:
        """Say whether the file holds a model that `fit` made, and that was never run or taught."""
        try:
            model = self._shared.read_stream()
        except ValueError:
            return False
        state, record = model.state_, model.record_
        is_used = state.seen or state.trainings or state.say or len(record.taught)
        return record.schema is not None and not is_used


def _unused(path: FilePath) -> FilePath:
    if os.path.lexists(path):
        raise FileExistsError(f"{path} exists, so it is not replaced; give another name")
    return path


def _frame(output: Output) -> pd.DataFrame | None:
    return output.frame() if isinstance(output, FrameOutput) else None

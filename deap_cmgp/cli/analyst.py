"""The commands that take a model file. Each calls `Workflow`, and prints what it returns."""

import os
from argparse import Namespace
from dataclasses import asdict
from typing import Any

from deap_cmgp import StreamClassifier, XCSClassifier
from deap_cmgp.cli.console import as_table, percent, plural, progress, report, say
from deap_cmgp.cli.options import UsageError, column_settings, text_settings
from deap_cmgp.cli.printing import PrintedOutput, print_summary
from deap_cmgp.labelling import Workflow
from deap_cmgp.labelling.fitting import HELD_OUT
from deap_cmgp.labelling.outputs import FileOutput
from deap_cmgp.labelling.signals import ending_cleanly
from deap_cmgp.stream.alarms import usual_rows_text

MOST_CLASSES_SHOWN = 30
OUTCOMES = {
    "learned": "Learned",
    "corrected": "Corrected",
    "unchanged": "Known already",
    "blank": "Left blank",
    "expired": "Not learned, since the rows have expired and the file lacks their cells",
}


def fit(args: Namespace) -> None:
    """Read the file, score a model on held-out rows, and save one that has seen them all."""
    estimator = XCSClassifier() if args.learner == "xcs" else None
    model = StreamClassifier(estimator, **args.model_settings, n_jobs=args.jobs)
    workflow = Workflow(args.out, notify=say)
    with progress("Training", "Training"):
        result = workflow.fit(args.file, model=model, force=args.force, **column_settings(args))

    summary = {"model": str(args.out), **asdict(result)}
    classes = [f"{label} ({rows:,})" for label, rows in result.classes.items()]
    shown = classes[:MOST_CLASSES_SHOWN] + ["..."] * (len(classes) > MOST_CLASSES_SHOWN)
    lines = [
        f"Read {plural(result.rows, 'row')}, with "
        f"{plural(len(result.numeric_columns), 'numeric column')} and "
        f"{plural(len(result.text_columns), 'text column')}.",
        f"{plural(len(classes), 'class', 'classes')}: {', '.join(shown)}",
    ]
    if result.unlabelled_rows:
        lines.append(f"Left out {plural(result.unlabelled_rows, 'row')} with no label.")
    if len(classes) == 1:
        lines.append("There is only one class, so the model can only watch and ask for labels.")
    elif (score := summary["held_out"]) is None:
        lines.append(f"No held-out score: that takes two classes of {HELD_OUT} rows or more.")
    else:
        lines.append(
            f"On {plural(score['rows'], 'held-out row')} of {score['classes']} classes: detection "
            f"rate {percent(score['detection_rate'])}, accuracy {percent(score['accuracy'])}."
        )
    but = "" if args.benign is None else " but the benign ones that set its threshold"
    report(args, summary, [*lines, f"Saved {args.out}, trained on every labelled row{but}."])


def run(args: Namespace) -> None:
    """Classify the file. A pipe's alarms are told as they fire, and a file's at the end."""
    workflow = Workflow(args.model, notify=say)
    label = workflow.schema["label"]
    path = args.requests or args.model.with_name(f"{args.model.stem}-to-label.csv")
    requests = FileOutput(path, optional=not args.requests, notify=say)
    if args.out and args.out.resolve() == requests.path.resolve():
        raise UsageError("the predictions and the requests need a file each")
    lines: list[str] = []
    tell_alarm = lines.append if args.file != "-" and os.path.isfile(args.file) else say
    with ending_cleanly(), progress("Reading", "Classifying") as advance:
        result = workflow.run(
            args.file,
            args.out or PrintedOutput(as_json=args.json),
            requests,
            alarms=args.alarms,
            probabilities=args.probabilities,
            again=args.again,
            progress=advance,
            on_alarm=lambda alarm: tell_alarm(_describe_alarm(alarm)),
            **text_settings(args),
        )

    files = list(map(str, result.request_files))
    alarms = [asdict(a) | {"moves": [move._asdict() for move in a.moves]} for a in result.alarms]
    summary = {
        "rows": result.rows,
        "bad_rows": result.bad_rows,
        "rows_seen": result.rows_seen,
        "alarms": alarms,
        "requested": result.requested,
        "requests": files,
        "waiting": result.waiting,
    }
    lines.append(f"Classified {plural(result.rows, 'row')}, with {plural(len(alarms), 'alarm')}.")
    lines += _describe_bad_rows(result.bad_rows)
    if result.requested:
        lines.append(
            f"Fill in column {label!r} for the {plural(result.requested, 'row')} in "
            f"{' and '.join(files)}, and give that to 'deap-cmgp teach'."
        )
    print_summary(args, summary, lines)


def teach(args: Namespace) -> None:
    """Teach the whole file, or none of it."""
    workflow = Workflow(args.model, notify=say)
    with progress("Learning", "Learning"):
        result = workflow.teach(args.file, args.label, **text_settings(args))
    summary = asdict(result)
    shown = [name for name in OUTCOMES if summary[name] or name == "learned"]
    lines = [f"{OUTCOMES[name]}: {summary[name]:,}" for name in shown]
    lines += [f"New class: {label!r}" for label in result.new_classes]
    if result.judged:
        lines.append(
            f"The model had been right on {result.right:,} of these {result.judged:,} rows. "
            "It asks about the hard ones, so that is not its accuracy."
        )
    lines += [f"Rule added: {rule}" for rule in result.rules_added]
    lines += [f"Rule removed: {rule}" for rule in result.rules_removed]
    report(args, summary, [*lines, f"Still waiting for a label: {result.waiting:,}"])


def predict(args: Namespace) -> None:
    """Write each row's prediction beside its cells, and leave the model as it is."""
    workflow, out = Workflow(args.model, notify=say), args.out or PrintedOutput(as_json=args.json)
    settings = text_settings(args) | {"probabilities": args.probabilities}
    with ending_cleanly(), progress("Reading", "Classifying") as advance:
        result = workflow.predict(args.file, out, progress=advance, **settings)
    lines = [f"Classified {plural(result.rows, 'row')}.", *_describe_bad_rows(result.bad_rows)]
    print_summary(args, {"rows": result.rows, "bad_rows": result.bad_rows}, lines)


def explain(args: Namespace) -> None:
    """Print each chosen row's label, and what each rule added to its score."""
    workflow, lines = Workflow(args.model, notify=say), []
    reasons = workflow.explain(args.file, args.rows, args.lines, **text_settings(args))
    for (row, line), own in reasons.groupby(["row", "line"], sort=False):
        lines.append(f"Row {row}, on line {line}: {own['predicted'].iloc[0]}")
        for label, votes in own.groupby("class", sort=False):
            lines.append(f"  The score of {label} is {votes['score'].iloc[0]:+.1f}:")
            for added, rule, values in votes[["contribution", "rule", "values"]].to_numpy():
                lines.append(f"    {added:+5.1f}  {rule}")
                if values:
                    lines.append(f"           here {values}")
    report(args, {"reasons": reasons.to_dict("records")}, lines)


def show(args: Namespace) -> None:
    """Print what the model has learned."""
    model = Workflow(args.model).model
    # A team without rules is falsy, but still prints its starting scores.
    learned = str(getattr(model, "team_", getattr(model, "rules_", None) or ""))
    names = model.preprocessor_.encoder.columns.names
    shares = zip(names, model.feature_importances_.tolist(), strict=True)
    used = {name: share for name, share in sorted(shares, key=lambda pair: -pair[1]) if share}
    summary = {"classes": model.classes_.tolist(), "features": used, "model": learned}
    lines = (learned or "There are no rules yet.").split("\n")
    lines += ["", *as_table(["Column used", "Share"], [[n, percent(s)] for n, s in used.items()])]
    lines += ["", f"Classes: {', '.join(map(str, summary['classes']))}"]
    if hasattr(model, "state_"):
        seen, waiting, examples = model.state_.seen, model.waiting_.tolist(), model.examples_
        examples = examples and {k: v for k, v in examples._asdict().items() if v == v}  # No NaN.
        summary |= {"rows_seen": seen, "waiting": waiting, "examples": examples}
        lines.append(
            f"The stream has had {plural(seen, 'row')}; {len(waiting):,} wait for a label."
        )
        if limit := model.state_.limit:
            kept = f"About {limit.rate * 100:g}% of the {model.benign} rows may be flagged."
            lines.append(model.rate_in_doubt_ or kept)
    report(args, summary, lines)


def export(args: Namespace) -> None:
    """Write the rules as standalone Python, or print that."""
    source = Workflow(args.model, notify=say).export(args.out, team_alone=args.team_alone)
    saved = f"Saved {args.out}. Its predict(row) takes a dict by column name."
    report(args, {"source": source}, [saved] if args.out else source.splitlines())


def share(args: Namespace) -> None:
    """Save the model's predictor, without the rows that it remembers."""
    Workflow(args.model, notify=say).share(args.out, team_alone=args.team_alone)
    saved = f"Saved {args.out}, which can predict and show, and holds none of the model's rows."
    report(args, {"model": str(args.out)}, [saved])


def _describe_bad_rows(count: int) -> list[str]:
    return [f"{plural(count, 'row')} could not be read; column 'fault' says why."] if count else []


def _describe_alarm(alarm: Any) -> str:
    moved = "; ".join(map(str, alarm.moves)) or ", ".join(alarm.features)
    examples = f". See rows {', '.join(map(str, alarm.examples))}." if alarm.examples else ""
    if alarm.moves:
        examples += f" The earlier values are typical of {usual_rows_text(alarm.usual_rows)}."
    time = f", time {alarm.time}" if alarm.time else ""
    where = f"Alarm at row {alarm.row}, line {alarm.line}{time} ({alarm.cause})"
    return f"{where}: {moved}{examples}" if moved else where

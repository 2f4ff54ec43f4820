"""`deap-cmgp run`: classify the next rows of a stream, and ask for a few labels."""

import argparse
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import plural, progress


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "run",
        summary="classify the next rows of the stream, and write the few to label",
        example="deap-cmgp run flows.cmgp monday.csv -o predictions.csv --requests to-label.csv",
    )
    options.add_model_file(parser)
    options.add_file(parser)
    options.add_predictions_option(parser)
    parser.add_argument(
        "--requests",
        type=Path,
        metavar="CSV",
        help="a new file for the rows to label (default: MODEL-to-label.csv, numbered if need be)",
    )
    parser.add_argument("--alarms", type=Path, metavar="CSV", help="a new file for the alarms")
    parser.add_argument("--again", action="store_true", help="take a file that was run before")
    return parser


def run(args: argparse.Namespace) -> None:
    """Classify the file. A pipe's alarms are told as they fire, and a file's at the end."""
    from deap_cmgp.cli.printing import PrintedOutput, about_bad_rows, conclude
    from deap_cmgp.cli.reading import note, text_options
    from deap_cmgp.labelling import Workflow
    from deap_cmgp.labelling.outputs import FileOutput
    from deap_cmgp.labelling.signals import ending_cleanly

    workflow = Workflow(args.model, notify=note)
    label = workflow.schema["label"]
    path = args.requests or args.model.with_name(f"{args.model.stem}-to-label.csv")
    requests = FileOutput(path, optional=not args.requests, notify=note)
    if args.out and args.out.resolve() == requests.path.resolve():
        raise options.UsageError("the predictions and the requests need a file each")
    out = args.out or PrintedOutput(as_json=args.json)
    lines: list[str] = []
    tell = lines.append if args.file != "-" and os.path.isfile(args.file) else note
    with ending_cleanly(), progress("Reading", "Classifying") as advance:
        result = workflow.run(
            args.file,
            out,
            requests,
            alarms=args.alarms,
            probabilities=args.probabilities,
            again=args.again,
            progress=advance,
            on_alarm=lambda alarm: tell(_describe(alarm)),
            **text_options(args),
        )

    files = list(map(str, result.request_files))
    summary = {
        "rows": result.rows,
        "bad_rows": result.bad_rows,
        "rows_seen": result.rows_seen,
        "alarms": [
            asdict(alarm) | {"moves": [move._asdict() for move in alarm.moves]}
            for alarm in result.alarms
        ],
        "requested": result.requested,
        "requests": files,
        "waiting": result.waiting,
    }
    lines.append(
        f"Classified {plural(result.rows, 'row')}, with {plural(len(result.alarms), 'alarm')}."
    )
    lines += about_bad_rows(result.bad_rows)
    if result.requested:
        lines.append(
            f"Fill in column {label!r} for the {plural(result.requested, 'row')} in "
            f"{' and '.join(files)}, and give that to 'deap-cmgp teach'."
        )
    conclude(out, summary, lines, as_json=args.json)


def _describe(alarm: Any) -> str:
    from deap_cmgp.stream.alarms import usual_rows_text

    moved = "; ".join(map(str, alarm.moves)) or ", ".join(alarm.features)
    examples = f". See rows {', '.join(map(str, alarm.examples))}." if alarm.examples else ""
    if alarm.moves:
        examples += f" The earlier values are typical of {usual_rows_text(alarm.usual_rows)}."
    time = f", time {alarm.time}" if alarm.time else ""
    where = f"Alarm at row {alarm.row}, line {alarm.line}{time} ({alarm.cause})"
    return f"{where}: {moved}{examples}" if moved else where

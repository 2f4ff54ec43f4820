"""`deap-cmgp run`: classify the next rows of a stream, and ask for a few labels."""

import argparse
from pathlib import Path
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import plural, progress, say
from deap_cmgp.cli.signals import ending_cleanly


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
    return parser


def run(args: argparse.Namespace) -> None:
    """A file is taken whole or not at all. A pipe cannot be read again, so it is taken in turns."""
    from deap_cmgp.cli.desk import Desk
    from deap_cmgp.cli.reading import cells_to_copy, open_like
    from deap_cmgp.cli.running import classify
    from deap_cmgp.cli.sheets import FileSheet, Sheet, conclude, free_path

    desk = Desk(args.model)
    desk.open(stream=True)
    path = args.requests or free_path(args.model.with_name(f"{args.model.stem}-to-label.csv"))
    if args.out and args.out.resolve() == path.resolve():
        raise options.UsageError("the predictions and the requests need a file each")
    alarms = []
    with (
        ending_cleanly(),
        FileSheet(args.out) if args.out else Sheet(as_json=args.json) as out,
        FileSheet(path, even_empty=bool(args.requests)) as requests,
        open_like(args, desk.schema) as reader,
        progress("Reading", "Classifying") as advance,
    ):
        advance(0)
        for turn in [reader] if reader.is_file else ([chunk] for chunk in reader):
            with desk.locked():
                desk.open(stream=True)
                for chunk in turn:
                    cells = cells_to_copy(chunk, reader)
                    for alarm in classify(desk, chunk, cells, out, requests):
                        alarms.append(alarm)
                        if not reader.is_file:
                            say(_describe(alarm))
                    advance(out.rows)
                desk.commit([out, requests])

    summary = {
        "rows": out.rows,
        "rows_seen": desk.model.state_.seen,
        "alarms": alarms,
        "requested": requests.rows,
        "requests": [str(path) for path in requests.paths],
        "waiting": len(desk.model.waiting_),
    }
    lines = [*map(_describe, alarms * reader.is_file)]
    lines.append(f"Classified {plural(out.rows, 'row')}, with {plural(len(alarms), 'alarm')}.")
    if requests.rows:
        lines.append(
            f"Fill in column {desk.schema['label']!r} for the {plural(requests.rows, 'row')} in "
            f"{' and '.join(summary['requests'])}, and give that to 'deap-cmgp teach'."
        )
    conclude(out, summary, lines, as_json=args.json)


def _describe(alarm: dict[str, Any]) -> str:
    moved = f": {', '.join(alarm['features'])} moved" if alarm["features"] else ""
    return f"Alarm at row {alarm['row']}, line {alarm['line']} ({alarm['cause']}){moved}"

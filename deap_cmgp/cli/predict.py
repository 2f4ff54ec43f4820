"""`deap-cmgp predict`: classify a file, and leave the model as it is."""

import argparse
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import plural, progress


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "predict",
        summary="classify a file without changing the model",
        example="deap-cmgp predict flows.cmgp monday.csv -o predictions.csv",
    )
    options.add_model_file(parser)
    options.add_file(parser)
    options.add_predictions_option(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    """Write each row's prediction beside its cells."""
    from deap_cmgp.cli.printing import PrintedOutput, about_bad_rows, conclude
    from deap_cmgp.cli.reading import note, text_options
    from deap_cmgp.labelling import Workflow
    from deap_cmgp.labelling.signals import ending_cleanly

    workflow = Workflow(args.model, notify=note)
    out = args.out or PrintedOutput(as_json=args.json)
    with ending_cleanly(), progress("Reading", "Classifying") as advance:
        result = workflow.predict(
            args.file, out, probabilities=args.probabilities, progress=advance, **text_options(args)
        )
    lines = [f"Classified {plural(result.rows, 'row')}.", *about_bad_rows(result.bad_rows)]
    conclude(out, {"rows": result.rows, "bad_rows": result.bad_rows}, lines, as_json=args.json)

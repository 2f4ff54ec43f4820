"""`deap-cmgp demo`: the whole job on generated data, with nothing to download."""

import argparse
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import plural, progress, say
from deap_cmgp.cli.reporting import FILES, prepare_folder, publish

LONGEST_TEAM_SHOWN = 80  # lines


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "demo",
        summary="classify a synthetic stream of network flows as new attacks arrive",
        example="deap-cmgp demo --out results",
    )
    options.add_out_option(parser)
    options.add_model_options(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    """Generate the flows, replay them and report."""
    settings = options.model_settings(args)
    prepare_folder(args.out, FILES)
    say(f"Synthetic network flows, classified by {args.method}. It is trained on normal traffic")
    say("and floods; then three new kinds of attack arrive, and one of them comes back.")

    from deap_cmgp import StreamClassifier
    from deap_cmgp.data.sources.generators import synthetic_flows
    from deap_cmgp.experiments import replay

    flows = synthetic_flows(args.seed)
    model = StreamClassifier(**settings)
    with progress("Training", "Streaming", total=int((flows["block"] != "train").sum())) as advance:
        report = replay(model, flows, block="block", step=500, progress=advance)
    publish(report, args)
    if not args.json:
        print(f"\n{_describe_team(model.team_)}")


def _describe_team(team: Any) -> str:
    lines = str(team).splitlines()
    heading = (
        f"The final team has {plural(len(team), 'rule' if hasattr(team, 'rules') else 'program')}"
    )
    if len(lines) > LONGEST_TEAM_SHOWN:
        return f"{heading}. In Python, print(model.team_) shows them."
    return "\n".join([f"{heading}:", *lines])

"""The `deap-cmgp` command line.

A command is a module with `register(commands)`, which adds its parser, and `run(args)`. It imports
the library inside `run`, so that `--help` answers at once.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from deap_cmgp.cli import (
    compare,
    demo,
    explain,
    export,
    fit,
    grade,
    handout,
    predict,
    reproduce,
    run,
    share,
    show,
    stream,
    teach,
)
from deap_cmgp.cli.console import say
from deap_cmgp.cli.options import Parser, UsageError

__all__ = ["main"]

COMMANDS = (
    demo,
    fit,
    run,
    teach,
    predict,
    explain,
    show,
    export,
    share,
    stream,
    compare,
    reproduce,
    handout,
    grade,
)

# A shell reports death by signal N as 128 + N.
FAILED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A class name that the terminal cannot encode must not cost the user the results.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = _parser().parse_args(argv)
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes once more on exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        say("deap-cmgp: interrupted")
        return INTERRUPTED
    except (UsageError, ValueError, OSError) as error:
        say(f"deap-cmgp: error: {_describe(error)}")
        return MISUSED if isinstance(error, UsageError) else FAILED
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="deap-cmgp",
        description="Classify a drifting stream on few labels, with a team of small programs.",
        epilog="examples:\n  deap-cmgp demo\n  deap-cmgp stream --help",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.register(commands).set_defaults(run=command.run)
    return parser


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        hint = "; if another program has it open, close it there" * isinstance(
            error, PermissionError
        )
        return f"{error.filename}: {error.strerror}{hint}"
    return " ".join(str(error).splitlines())

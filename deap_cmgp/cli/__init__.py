"""The `deap-cmgp` command line.

`commands.py` lists each command's arguments, and names the function that runs it. That function's
module is imported only then, so that `--help` answers at once.
"""

import io
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from deap_cmgp.cli.commands import parse
from deap_cmgp.cli.console import say
from deap_cmgp.cli.options import UsageError

__all__ = ["main"]

# A shell reports death by signal N as 128 + N.
FAILED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A class name that the terminal cannot encode must not cost the user the results.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = parse(argv)
        resolve_name(f"deap_cmgp.cli.{args.function}")(args)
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


def _describe(error: Exception) -> str:
    if not (isinstance(error, OSError) and error.filename):
        return " ".join(str(error).splitlines())
    hint = "; if another program has it open, close it there"
    return f"{error.filename}: {error.strerror}{hint if isinstance(error, PermissionError) else ''}"

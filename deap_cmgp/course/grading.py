"""Grading a folder of submissions, each in a process of its own."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from deap_cmgp.course.labs import read_exercises

_LAB_NUMBER = re.compile(r"(?<![a-z])lab[ _-]?0*(\d+)", re.IGNORECASE)


def find_submissions(folder: Path, lab: Path) -> list[Path]:
    """Return the scripts and notebooks under `folder`, but none that is named for another lab."""
    own, found = set(_LAB_NUMBER.findall(lab.stem)), []
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        numbers = set(_LAB_NUMBER.findall(path.stem))
        is_other = own and numbers and not own & numbers
        if path.suffix in (".py", ".ipynb") and not is_hidden and not is_other:
            found.append(path)
    if not found:
        raise FileNotFoundError(f"there is no script or notebook for {lab.stem} in {folder}")
    return found


def grade(lab: Path, work: Path, seconds: float | None) -> list[tuple[str, str, str]]:
    """Return each exercise's name, result and problem. This runs the code in `work`."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        results = Path(folder, "results.jsonl")
        results.touch()
        command = [sys.executable, "-m", "deap_cmgp.course.marking"]
        ending = _run([*command, lab.resolve(), work.resolve(), results], folder, seconds)
        lines = results.read_text("utf-8").split("\n")[:-1]  # The last is empty, or cut short.
    verdicts = {name: (result, problem) for name, result, problem in map(json.loads, lines)}
    return [(name, *verdicts.get(name, ending)) for name, _ in read_exercises(lab)[1]]


def _run(command: list[str | Path], folder: str, seconds: float | None) -> tuple[str, str]:
    """Run a command, and return the verdict for the exercises that it left unmarked."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | {"MPLBACKEND": "Agg"},
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    )
    try:
        return "crashed", f"Python ended with status {process.wait(seconds)}."
    except subprocess.TimeoutExpired:
        return "timed out", f"It was stopped after {seconds:g} seconds."
    finally:
        if sys.platform != "win32":
            with suppress(ProcessLookupError):  # The submission may have started processes too.
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()

"""`deap-cmgp handout`: make the students' copy of a lab."""

import argparse
from pathlib import Path
from typing import Any

from deap_cmgp.cli import options
from deap_cmgp.cli.console import report
from deap_cmgp.course.labs import BUILT_IN, MARKER, find_labs


def register(commands: Any) -> options.Parser:
    """Add the command's parser."""
    parser = options.add_command(
        commands,
        "handout",
        summary="copy labs without their solutions",
        example="deap-cmgp handout lab1 lab2 -o week-1 --notebooks",
    )
    parser.add_argument(
        "labs",
        nargs="*",
        metavar="LAB",
        help="lab1 to lab7 (default: all), or your own file or folder",
    )
    parser.add_argument("-o", "--out", required=True, type=Path, metavar="FOLDER")
    parser.add_argument("--notebooks", action="store_true", help="write .ipynb files, not scripts")
    return parser


def run(args: argparse.Namespace) -> None:
    """Write every copy, or none. A file that exists may hold a student's work, so it stays."""
    labs = [lab for name in args.labs or [BUILT_IN] for lab in find_labs(name)]
    copies = {}
    for lab in labs:
        path = args.out / lab.with_suffix(".ipynb" if args.notebooks else ".py").name
        if path.exists() or path in copies:
            raise FileExistsError(f"{path} would be replaced; choose another folder")
        try:
            text = without_solutions(lab.read_text("utf-8-sig"))
        except ValueError as error:
            raise ValueError(f"{lab}: {error}") from None
        copies[path] = _as_notebook(text) if args.notebooks else text
    args.out.mkdir(parents=True, exist_ok=True)
    for path, text in copies.items():
        path.write_text(text, "utf-8")
    names = list(map(str, copies))
    report({"files": names}, [f"Wrote {name}" for name in names], as_object=args.json)


def without_solutions(source: str) -> str:
    """Put a gap in place of all that lies between `# BEGIN SOLUTION` and `# END SOLUTION`."""
    lines, opened, gaps = [], 0, 0
    for number, line in enumerate(source.split("\n"), start=1):
        if not (marker := MARKER.match(line)):
            lines += [] if opened else [line]
        elif (marker[2].lower() == "begin") == bool(opened):
            raise ValueError(f"line {number}: BEGIN SOLUTION and END SOLUTION must take turns")
        elif opened:
            opened = 0
        else:
            opened, gaps = number, gaps + 1
            lines.append(f"{marker[1]}...  # Your code goes here.")
    if opened:
        raise ValueError(f"line {opened}: this solution has no '# END SOLUTION'")
    if not gaps:
        raise ValueError("it has no '# BEGIN SOLUTION', so there is nothing to leave out")
    return "\n".join(lines)


def _as_notebook(script: str) -> str:
    try:
        import jupytext
    except ImportError:
        raise ValueError(
            "--notebooks needs jupytext: install this package's 'labs' extra"
        ) from None
    notebook = jupytext.reads(script, "py:percent")
    notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    return jupytext.writes(notebook, "ipynb")

"""Finding a lab, reading it as cells, and leaving out its solutions."""

import ast
import json
import re
from importlib.util import decode_source, find_spec
from pathlib import Path
from typing import NamedTuple

MARKER = re.compile(r"([ \t]*)#+\s*(begin|end)[\s_-]*solution\b", re.IGNORECASE)
_PACKAGE = Path(__file__).parents[1]
# A wheel has its own copy of the labs. An editable installation has the clone's.
BUILT_IN = _PACKAGE / "labs" if (_PACKAGE / "labs").is_dir() else _PACKAGE.parent / "examples/labs"


class Cell(NamedTuple):
    """Code, and whether it is tagged as a check."""

    source: str
    is_check: bool


class Exercise(NamedTuple):
    """The name of the function that a student writes, and the code that checks it."""

    name: str
    check: str


def find_labs(name: str | Path) -> list[Path]:
    """Return the labs in a file or folder, or the built-in lab with a name such as `lab2`."""
    if (path := Path(name)).exists():
        found = sorted(path.glob("*.py")) if path.is_dir() else [path]
    else:
        labs = sorted(BUILT_IN.glob("*.py"))
        found = [lab for lab in labs if str(name) in (lab.stem, lab.stem.split("_")[0])]
    if not found:
        raise FileNotFoundError(f"there is no lab in {name}; the built-in ones are lab1 to lab9")
    return found


def students_copy(lab: Path, *, as_notebook: bool) -> str:
    """Return the text of a lab without its solutions."""
    try:
        script = without_solutions(lab.read_text("utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{lab}: {error}") from None
    if not as_notebook:
        return script
    if not find_spec("jupytext"):
        raise ValueError("--notebooks needs jupytext: install this package's 'labs' extra")
    import jupytext

    notebook = jupytext.reads(script, "py:percent")
    notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    return jupytext.writes(notebook, "ipynb")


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


def read_cells(path: Path) -> list[Cell]:
    """Return the code of a notebook, or of a script whose cells start with `# %%`."""
    if path.suffix == ".ipynb":
        return [
            Cell("".join(cell["source"]), "check" in cell["metadata"].get("tags", ()))
            for cell in json.loads(path.read_bytes())["cells"]
            if cell["cell_type"] == "code"
        ]
    parts = re.split(r"(?m)^(?=# ?%%)", decode_source(path.read_bytes()))
    return [Cell(part, bool(re.match(r"# ?%%.*tags=.*\bcheck\b", part))) for part in parts]


def read_exercises(lab: Path) -> tuple[list[str], list[Exercise]]:
    """Return the code before a solved lab's first exercise, and its exercises."""
    setup, exercises, name = [], list[Exercise](), None
    for source, is_check in read_cells(lab):
        if marker := MARKER.search(source):
            line = source.count("\n", 0, marker.end()) + 1
            above = [node for node in ast.parse(source).body if node.lineno <= line]
            if not above or not isinstance(above[-1], ast.FunctionDef | ast.ClassDef):
                raise ValueError(f"{lab}: a solution must be inside a function, to be graded")
            name = above[-1].name
        elif is_check and name:
            exercises, name = [*exercises, Exercise(name, source)], None
        elif not exercises and not name:
            setup.append(source)
    if not exercises:
        raise ValueError(f"{lab} has no solution with a check after it; give the instructor's copy")
    return setup, exercises

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import jupytext
import matplotlib.pyplot as plt
import pytest

from deap_cmgp.checks import CheckFailed
from deap_cmgp.cli import main
from deap_cmgp.cli.handout import without_solutions

FOLDER = Path(__file__).parents[2] / "examples" / "labs"
every_lab = pytest.mark.parametrize("lab", sorted(FOLDER.glob("*.py")), ids=lambda lab: lab.stem)


@every_lab
def test_a_solved_lab_passes_its_checks(lab, tmp_path):
    options = {"env": os.environ | {"MPLBACKEND": "Agg"}, "cwd": tmp_path, "text": True}
    done = subprocess.run([sys.executable, lab], capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Passed") == lab.read_text("utf-8").count("**Exercise") == 3


@every_lab
@pytest.mark.filterwarnings("ignore:A class named")
def test_every_check_fails_in_the_students_notebook(lab, tmp_path, monkeypatch):
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))
    plt.switch_backend("Agg")
    assert not main(["handout", str(lab), "-o", str(tmp_path), "--notebooks"])
    notebook = jupytext.read(tmp_path / f"{lab.stem}.ipynb")
    cells, names, failed = [c for c in notebook.cells if c.cell_type == "code"], {}, 0
    with plt.rc_context():
        for cell in cells:
            if "check" in cell.metadata.get("tags", ()):
                with pytest.raises(CheckFailed):
                    exec(cell.source, names)
                failed += 1
            elif not failed or "Your code goes here" in cell.source or "plt." not in cell.source:
                with suppress(*[TypeError] * bool(failed)):  # It may call an unsolved exercise.
                    exec(cell.source, names)
    assert failed == 3


def test_a_solution_goes_however_its_markers_are_typed():
    source = "def f():\n    #begin  solution \n    return 42\n    # End Solution\nprint(f())\n"
    assert without_solutions(source) == "def f():\n    ...  # Your code goes here.\nprint(f())\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a\n# BEGIN SOLUTION\nb", "line 2: this solution has no"),
        ("a\n# END SOLUTION", "line 2: .* take turns"),
        ("# BEGIN SOLUTION\n# BEGIN SOLUTION", "line 2: .* take turns"),
        ("a", "nothing to leave out"),
    ],
)
def test_a_lab_whose_solutions_might_leak_is_refused(source, cause):
    with pytest.raises(ValueError, match=cause):
        without_solutions(source)


def test_a_students_work_is_never_replaced(tmp_path):
    (tmp_path / "lab6_xcs.py").write_text("my work")
    assert main(["handout", str(FOLDER), "-o", str(tmp_path)]) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my work"]

from pathlib import Path

import pytest

from deap_cmgp.cli import main
from deap_cmgp.course.labs import read_cells, without_solutions

FOLDER = Path(__file__).parents[2] / "examples" / "labs"


@pytest.mark.parametrize("lab", sorted(FOLDER.glob("*.py")), ids=lambda lab: lab.stem)
def test_a_solved_lab_passes_its_checks(lab, run_script):
    assert run_script(lab).count("Passed") == lab.read_text("utf-8").count("**Exercise") == 3


def test_the_built_in_labs_need_no_path_and_notebooks_keep_their_checks(tmp_path):
    assert not main(["handout", "-o", str(tmp_path), "--notebooks"])
    notebooks = sorted(tmp_path.glob("*.ipynb"))
    assert [path.stem for path in notebooks] == sorted(lab.stem for lab in FOLDER.glob("*.py"))
    for path in notebooks:
        assert sum(cell.is_check for cell in read_cells(path)) == 3
        assert path.read_text("utf-8").count("Your code goes here") == 3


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

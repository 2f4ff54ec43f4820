import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
ACCURATE = r"Accuracy[^:]*: (0\.[89]|1\.0)"
EXPECTED = {
    "ant": "Ate 89 of 89",
    "cart_pole": r"balanced for (2[5-9]\d|300) of 300",
    "checkpoint": "The same team: True",
    "fitted_constants": r"error: 0\.0000",
    "islands": r"error: 0\.00",
    "islands_dask": r"error: 0\.00",
    "multiplexer": "Right on 64 of 64",
    "multiplexer_11": "Right on 2048 of 2048",
    "nsga2": r"NSGA-II: (0\.[7-9]|1\.0)",
    "stream_by_hand": r"Alarms after rows \[[24]\d\d\d",
    "symbolic_regression": r"error: 0\.00",
}


def in_a_new_process(path):
    """Dask's workers import the script, so it must be the real `__main__`."""
    done = subprocess.run([sys.executable, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "never calls" not in done.stderr
    return done.stdout


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
@pytest.mark.filterwarnings("error:.*never calls")
def test_an_example_is_short_and_does_what_it_says(path, run_script, tmp_path):
    printed = in_a_new_process(path) if path.stem == "islands_dask" else run_script(path)
    assert re.search(EXPECTED.get(path.stem, ACCURATE), printed), printed
    assert len(path.read_text("utf-8").splitlines()) <= 100
    assert not list(tmp_path.iterdir())

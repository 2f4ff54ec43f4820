import runpy
import sys

import matplotlib.pyplot as plt
import pytest
from deap import creator


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    plt.switch_backend("Agg")
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))
    with plt.rc_context():
        yield
    plt.close("all")


@pytest.fixture(autouse=True)
def fresh_creator(monkeypatch):
    """DEAP's `creator` as a new process has it, since scripts use the same names."""

    def created():
        return [name for name, value in vars(creator).items() if type(value) is creator.MetaCreator]

    for name in created():
        monkeypatch.delattr(creator, name)
    yield
    for name in created():
        delattr(creator, name)


@pytest.fixture
def run_script(tmp_path, monkeypatch, capsys):
    """Run a script in this process, in an empty folder. Gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(path):
        monkeypatch.setattr(sys, "argv", [str(path)])
        monkeypatch.syspath_prepend(path.parent)  # A script may import another.
        try:
            runpy.run_path(str(path), run_name="__main__")
        finally:
            for script in path.parent.glob("*.py"):
                sys.modules.pop(script.stem, None)
        return capsys.readouterr().out

    return run

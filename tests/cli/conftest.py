import json
from functools import partial

import pytest

from deap_cmgp import cmgp
from deap_cmgp.cli import main
from deap_cmgp.data import synthetic_flows

FLOWS = synthetic_flows(train_rows=200, block_rows=310).drop(columns="block")


@pytest.fixture(scope="session")
def first_model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    FLOWS[:200].to_csv(folder / "first.csv", index=False)
    assert not main(["fit", str(folder / "first.csv"), "--label=label", f"-o{folder}/model"])
    return (folder / "model").read_bytes()


@pytest.fixture
def later(first_model, tmp_path, monkeypatch):
    """Work in a folder with `model` and `later.csv`. Gives the later rows, with their labels."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").write_bytes(first_model)
    rows = FLOWS[200:].reset_index(drop=True)
    rows.drop(columns="label").to_csv("later.csv", index=False)
    return rows


@pytest.fixture
def brief_evolution(monkeypatch):
    """Stop the thesis's learner after a few generations, where its skill is not the point."""
    monkeypatch.setattr(cmgp, "stopSettled", partial(cmgp.stopSettled, patience=3, tolerance=1))


@pytest.fixture
def command(capsys):
    """Run a command line with `--json`. Gives its object, or the error that it is meant to have."""

    def run(line, fails=False):
        capsys.readouterr()
        status = main([*line.split(), "--json"])
        out, err = capsys.readouterr()
        assert bool(status) == fails, err
        return err if fails else json.loads(out)

    return run

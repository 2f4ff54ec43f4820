"""Models that release 0.2.0 fitted on untidy text. See version-2/make_spellings.py."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

from deap_cmgp import load, save
from deap_cmgp.labelling import Workflow

FOLDER = Path(__file__).with_name("version-2") / "spellings"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
X = runpy.run_path(FOLDER.with_name("make_spellings.py"))["table"]().drop(columns="label")[:40]


@pytest.mark.parametrize("name", EXPECTED)
def test_it_predicts_as_before_through_every_door(name, tmp_path):
    save(load(FOLDER / f"{name}.cmgp"), path := tmp_path / "model")
    model, before = load(path), EXPECTED[name]
    X.to_csv(tmp_path / "rows.csv", index=False, quoting=1)
    out = Workflow(path).predict(tmp_path / "rows.csv", probabilities=True).predictions
    np.testing.assert_allclose(out[["p(bad)", "p(good)"]], before, atol=1e-4)
    np.testing.assert_allclose(model.predict_proba(X), before, atol=1e-4)
    if "xcs" not in name and "thesis" not in name:
        exec(model.to_python(), names := {})
        shares = [list(names["predict_proba"](row).values()) for row in X.to_dict("records")]
        np.testing.assert_allclose(shares, before, atol=1e-4)

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from deap_cmgp import CMGPClassifier, StreamClassifier
from deap_cmgp.labelling import Workflow
from deap_cmgp.river import RiverClassifier

RNG = np.random.default_rng(0)
X = pd.DataFrame({"a": RNG.normal(size=200), "b": RNG.normal(size=200)})
X["kind"] = RNG.choice(["tcp", "udp", None], 200)
y = (X["a"] > 0) & (X["kind"] == "tcp")
FRAMES = {
    "polars": pl.from_pandas,
    "polars categories": lambda X: pl.from_pandas(X).cast({"kind": pl.Categorical}),
    "arrow": pa.Table.from_pandas,
    "arrow-backed": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_any_frame_gives_the_same_model_and_is_read_by_name(kind):
    frame, turned = FRAMES[kind](X), FRAMES[kind](X.iloc[:, ::-1])
    model = StreamClassifier(random_state=0).fit(frame, y)
    assert str(model.team_) == str(StreamClassifier(random_state=0).fit(X, y).team_)
    assert np.array_equal(model.assess(turned).predictions, model.run(X).predictions)
    assert model.explain(turned)["rule"].tolist() == model.explain(X)["rule"].tolist()
    assert len(model.teach(turned, y).unchanged) == 200
    with pytest.raises(ValueError, match="same order"):  # As scikit-learn demands.
        CMGPClassifier(generations=2).fit(frame, y).predict(turned)


def test_an_array_after_a_frame_is_warned_of():
    model = CMGPClassifier(generations=2).fit(X, y)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict(X.to_numpy())


def test_the_workflow_takes_a_polars_frame(tmp_path):
    workflow = Workflow(tmp_path / "model")
    workflow.fit(pl.from_pandas(X.assign(y=y)), "y")
    assert workflow.predict(pl.from_pandas(X)).predictions.equals(workflow.predict(X).predictions)


@pytest.mark.parametrize("first", ["?", "NA"])
def test_river_takes_a_word_for_a_gap_as_one(first):
    model = RiverClassifier(seed=0)
    for size in [first, *X["a"]]:
        model.learn_one({"size": size}, size != first and size > 0)
    assert [model.predict_one({"size": size}) for size in (-1.0, 1.0)] == [False, True]
    assert model.predict_proba_one({"size": first}) == model.predict_proba_one({})


def test_river_takes_postcodes():
    early, late = RiverClassifier(seed=0), RiverClassifier(warm_up=1, seed=0)
    for code in ["1091", "3044EW"] * 60:
        for model in (early, late):
            model.learn_one({"code": code}, code == "1091")
    for model in (early, late):
        assert [model.predict_one({"code": code}) for code in ("1091", "3044EW")] == [True, False]

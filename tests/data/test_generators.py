from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeClassifier

from deap_cmgp.data.sources.generators import synthetic_flows


def test_a_seed_gives_one_stream_and_another_seed_another():
    assert synthetic_flows(1).equals(synthetic_flows(1))
    assert not synthetic_flows(1).equals(synthetic_flows(2))


def test_attacks_arrive_block_by_block_and_one_recurs():
    flows = synthetic_flows(train_rows=400, block_rows=600)
    blocks = flows.groupby("block", sort=False)["label"]
    assert blocks.size().tolist() == [400, 600, 600, 600, 600, 600]
    assert [set(labels) for _, labels in blocks] == [
        {"normal", attack} for attack in ["flood", "flood", "scan", "guessing", "leak", "scan"]
    ]
    assert all(0.2 < (labels != "normal").mean() < 0.4 for _, labels in blocks)


def test_the_classes_can_be_learned_but_overlap():
    flows = synthetic_flows()
    X, y = pd.get_dummies(flows.drop(columns=["label", "block"])), flows["label"]
    tree = DecisionTreeClassifier(random_state=0).fit(X[::2], y[::2])
    assert 0.8 < balanced_accuracy_score(y[1::2], tree.predict(X[1::2])) < 1


def test_one_row_a_block_keeps_the_column_types():
    tiny = synthetic_flows(train_rows=1, block_rows=1)
    assert len(tiny) == 6
    assert tiny.dtypes.equals(synthetic_flows().dtypes)


def test_an_empty_block_is_refused():
    with pytest.raises(ValueError, match="block_rows must be at least 1"):
        synthetic_flows(block_rows=0)


def test_the_committed_file_is_what_its_script_generates():
    saved = pd.read_csv(Path(__file__).parents[2] / "datasets" / "synthetic-flows.csv")
    pd.testing.assert_frame_equal(saved, synthetic_flows(seed=0, block_rows=1000))

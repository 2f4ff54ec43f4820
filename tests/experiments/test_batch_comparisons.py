import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.dummy import DummyClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeClassifier

from deap_cmgp import StreamClassifier
from deap_cmgp.experiments import Comparison, compare

TABLES = {"iris": load_iris(as_frame=True).frame, "wine": load_wine(as_frame=True).frame}
METHODS = {"tree": make_pipeline(ExtraTreeClassifier()), "guess": DummyClassifier()}


def test_a_batch_classifier_scores_as_it_does_by_hand_and_from_the_cache(tmp_path):
    first, again = (compare(METHODS, TABLES, 2, label="target", cache=tmp_path) for _ in range(2))
    X, y = load_wine(return_X_y=True)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=1)
    predicted = ExtraTreeClassifier(random_state=1).fit(X, y).predict(X_test)
    scores = first.blocks.set_index(["method", "seed", "block"])["detection_rate"]
    assert scores["tree", 1, "wine"] == balanced_accuracy_score(y_test, predicted)
    assert first.blocks.equals(again.blocks)
    assert first.wilcoxon("guess").loc["tree", ["wins", "p"]].tolist() == [2, 0.5]


def test_wilcoxon_and_holm_by_hand():
    gaps = np.arange(1, 7) / 100
    rates = {"ours": 0 * gaps, "same": 0 * gaps, "all": gaps, "most": gaps * [-1, 1, 1, 1, 1, 1]}
    blocks = pd.DataFrame(rates).rename_axis("seed").reset_index()
    tests = Comparison(blocks.melt("seed", None, "method", "detection_rate")).wilcoxon("ours")
    # Of the 64 ways to sign six ranks, 2 are as extreme as "all", and 4 as "most".
    assert tests["p"].to_dict() == {"same": 1, "all": 2 / 64, "most": 4 / 64}
    assert tests["p_holm"].to_dict() == {"same": 1, "all": 6 / 64, "most": 8 / 64}


def test_a_mix_of_batch_and_stream_is_refused():
    with pytest.raises(ValueError, match=r"StreamClassifier\(classifier\)"):
        compare(METHODS | {"stream": StreamClassifier()}, TABLES["iris"], label="target")

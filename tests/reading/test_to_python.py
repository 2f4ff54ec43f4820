import csv
import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from deap_cmgp import CMGPClassifier, StreamClassifier

DRIVER = """
import json, sys
rows = json.load(sys.stdin)
print(json.dumps([[predict(row), list(predict_proba(row).items())] for row in rows]))
"""


def check(model, rows, X):
    command = [sys.executable, "-I", "-S", "-c", model.to_python() + DRIVER]
    output = subprocess.check_output(command, input=json.dumps(rows), text=True)
    labels, votes = zip(*json.loads(output), strict=True)
    assert list(labels) == model.predict(X).tolist()
    shares = [[dict(vote)[label] for label in model.classes_] for vote in votes]
    np.testing.assert_allclose(shares, model.predict_proba(X), atol=1e-12)


def test_raw_cells_give_the_estimator_s_answers(model, table):
    X = table[0]
    numbers, kinds = (
        [np.inf, -np.inf, 0, None, np.nan, "", " 2.5", True],
        [80.0, 80, "new", "", None],
    )
    rng = np.random.default_rng(0)
    odd = [
        {name: rng.choice(np.array(kinds if name == "kind" else numbers, object)) for name in X}
        for _ in range(200)
    ]
    texts = csv.DictReader(io.StringIO(X.to_csv(index=False)))
    rows = [*X.to_dict("records"), *texts, *odd, {"kind": None}]
    check(model, rows, pd.DataFrame(rows, dtype=object))


def test_a_stream_and_a_class_that_is_not_yet_trained_on(table):
    X, y = table
    stream = StreamClassifier(CMGPClassifier(generations=3), random_state=0).fit(X, y)
    batch = CMGPClassifier(generations=3, random_state=0).partial_fit(X, y, ["a", "z"])
    for model in (stream, batch):
        check(model, X.to_dict("records"), X)


def test_a_word_among_numbers_is_an_error(models):
    exec(models[2].to_python(), names := {})
    with pytest.raises(ValueError, match="'bytes sent' holds numbers, but 'many'"):
        names["predict"]({"bytes sent": "many"})
    with pytest.raises(ValueError, match="none of the model's columns"):
        names["predict"]({"colour": "red"})


@pytest.mark.parametrize("name", ["tuned", "thesis", "xcs", "stream-xcs"])
def test_other_models_are_refused(name, version_1):
    with pytest.raises(ValueError, match="only a team of rules"):
        version_1(name)[0].to_python()

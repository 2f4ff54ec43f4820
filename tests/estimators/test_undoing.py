import numpy as np

from deap_cmgp import StreamClassifier
from deap_cmgp.data import synthetic_flows


def test_short_calls_whose_oracle_fails_leave_no_trace():
    flows = synthetic_flows(seed=0, train_rows=300, block_rows=200)
    X, y = flows.drop(columns=["label", "block"]), flows["label"].to_numpy()
    steady, troubled = (StreamClassifier(random_state=0).fit(X[:300], y[:300]) for _ in range(2))
    X, y, predictions, failures = X[300:], y[300:], [], 0

    def fails_at_last(rows):
        if troubled.state_.seen == start + 50:  # The call has learned from its first 25 rows.
            raise ConnectionError
        return y[rows]

    for start in range(0, len(X), 50):
        try:
            result = troubled.run(X[start : start + 50], fails_at_last)
        except ConnectionError:
            result, failures = troubled.run(X[start : start + 50], y.take), failures + 1
        predictions.append(result.predictions)
    expected = steady.run(X, y.take)
    assert failures > 5
    assert np.concatenate(predictions).tolist() == expected.predictions.tolist()
    assert str(troubled.team_) == str(steady.team_)

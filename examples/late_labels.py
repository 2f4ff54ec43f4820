"""Labels as they really come: a day late, and not all of them. The flows are synthetic."""

import numpy as np

from deap_cmgp import StreamClassifier
from deap_cmgp.data import synthetic_flows

FIRST_ROWS, ROWS_A_DAY = 1000, 500

flows = synthetic_flows(seed=0, train_rows=FIRST_ROWS)
X, y = flows.drop(columns=["label", "block"]), flows["label"].to_numpy()


def main() -> None:
    model = StreamClassifier(random_state=0).fit(X[:FIRST_ROWS], y[:FIRST_ROWS])
    rng, yesterday = np.random.default_rng(0), np.empty(0, int)

    for day, start in enumerate(range(FIRST_ROWS, len(X), ROWS_A_DAY), start=1):
        today = slice(start, start + ROWS_A_DAY)
        result = model.run(X[today])  # With no oracle, the requested rows wait.

        answered = yesterday[rng.random(len(yesterday)) < 0.8]
        lesson = model.teach(answered, y[FIRST_ROWS + answered])
        yesterday = result.requested

        accuracy = np.mean(result.predictions == y[today])
        print(f"Day {day}: asked for {len(yesterday)}, learned {len(lesson.learned)}")
        for alarm in result.alarms:
            print(" ", alarm)

    print("Classes:", *model.classes_)
    print(f"Accuracy on the last day: {accuracy:.2f}")


if __name__ == "__main__":
    main()

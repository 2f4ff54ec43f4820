"""A team under River's evaluation, and River's ADWIN as our detector. Needs the `river` extra."""

from river import datasets, drift, evaluate, metrics

from deap_cmgp import CMGPClassifier, StreamClassifier
from deap_cmgp.data import synthetic_flows
from deap_cmgp.experiments import replay
from deap_cmgp.river import RiverClassifier, watched_by


def main() -> None:
    model = StreamClassifier(CMGPClassifier(), watched_by(drift.ADWIN()), random_state=0)
    report = replay(model, synthetic_flows(seed=0), block="block")
    print("ADWIN's alarms on synthetic flows:", [alarm.row for alarm in report.alarms])

    classifier = RiverClassifier(warm_up=200, seed=0)
    score = evaluate.progressive_val_score(datasets.Phishing(), classifier, metrics.Accuracy())
    print(f"Accuracy on River's phishing data: {score.get():.2f}")


if __name__ == "__main__":
    main()

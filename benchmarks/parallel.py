"""How much sooner two processes finish than one. Run it on an idle machine."""

from collections.abc import Callable

from common import best_time
from sklearn.datasets import load_breast_cancer, make_classification

from deap_cmgp import CMGPClassifier, StreamClassifier
from deap_cmgp.data import synthetic_flows
from deap_cmgp.experiments import replay
from deap_cmgp.parallel import Pool

FLOWS = synthetic_flows()
LARGE = make_classification(20_000, 20, n_informative=10, random_state=0)
SMALL = load_breast_cancer(return_X_y=True)


def one_run(seed: int) -> float:
    return replay(StreamClassifier(random_state=seed), FLOWS, block="block").detection_rate


def experiment(n_jobs: int) -> None:
    with Pool(n_jobs) as pool:
        list(pool.imap(one_run, range(20)))


def large_fit(n_jobs: int) -> None:
    settings = {"population_size": 500, "sample_size": 10_000, "generations": 30}
    CMGPClassifier(**settings, random_state=0, n_jobs=n_jobs).fit(*LARGE)


def thesis_fit(n_jobs: int) -> None:
    settings = {"population_size": 500, "sample_size": 5000, "generations": 10}
    CMGPClassifier(preset="thesis", **settings, random_state=0, n_jobs=n_jobs).fit(*LARGE)


def small_fit(n_jobs: int) -> None:
    CMGPClassifier(random_state=0, n_jobs=n_jobs).fit(*SMALL)


JOBS: dict[str, tuple[Callable[[int], None], int]] = {
    "20 seeds on a synthetic stream": (experiment, 1),
    "a fit with 1,000 learners and 20,000 points": (large_fit, 2),
    "the thesis's learner, with 1,000 learners and 10,000 points": (thesis_fit, 2),
    "a default fit on breast cancer": (small_fit, 10),
}

if __name__ == "__main__":
    one_run(0)  # Loads the compiled code.
    for name, (job, repeats) in JOBS.items():
        one, two = (best_time(job, n_jobs, repeats=repeats) for n_jobs in (1, 2))
        print(f"{name}: {one:.2f} s, then {two:.2f} s: {one / two:.2f} times as fast", flush=True)

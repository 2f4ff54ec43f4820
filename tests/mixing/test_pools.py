import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from dask.distributed import LocalCluster
from sklearn.datasets import load_wine

from deap_cmgp import CMGPClassifier
from deap_cmgp.parallel import Pool

X, y = load_wine(return_X_y=True)


def test_any_pool_gives_the_serial_result():
    command = [sys.executable, Path(__file__).with_name("pooled_script.py")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=400)
    pools = ["multiprocess", "multiprocessing", "futures", "ours"]
    expected = [f"{method} {pool} True" for method in ("fork", "spawn") for pool in pools]
    assert done.stdout.splitlines() == expected, done.stderr


@pytest.mark.parametrize("preset", ["tuned", "thesis"])
def test_one_seed_gives_one_result_for_any_number_of_workers(preset, monkeypatch):
    monkeypatch.setattr("deap_cmgp.common.breeding.BATCH_CELLS", 5000)
    first, *others = (
        CMGPClassifier(preset, generations=5, random_state=0, n_jobs=n).fit(X, y) for n in (1, 2, 3)
    )
    for other in others:
        assert np.array_equal(first.predict_proba(X), other.predict_proba(X))


def fail(item):
    if item == "raise":
        raise KeyError("in a worker")
    if item == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(600)


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [("raise", KeyError, "in a worker"), ("die", ChildProcessError, "was killed")],
)
def test_a_failing_worker_ends_the_run_and_leaves_no_process(fault, error, message):
    before = multiprocessing.active_children()
    with pytest.raises(error, match=message), Pool(2) as pool:
        pool.map(fail, ["wait", fault])
    assert multiprocessing.active_children() == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_or_a_kill_leaves_no_process(ending):
    code = """if True:
        import os, signal, time
        from deap_cmgp.parallel import Pool
        signal.signal(signal.SIGINT, signal.default_int_handler)
        with Pool(2) as pool:
            pool.map(lambda _: (os.write(1, b"%d\\n" % os.getpid()), time.sleep(600)), "ab")
    """
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.send_signal(ending)
        parent.communicate(timeout=60)  # The pipe closes when the last worker has gone.
    _, alive = psutil.wait_procs(workers, timeout=1)
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)


def test_the_same_map_runs_on_dask():
    def fit(seed):
        model = CMGPClassifier(generations=3, random_state=seed).fit(X, y)
        return os.getpid(), model.predict_proba(X).tolist()

    cluster = LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Pool(scheduler=cluster.scheduler_address) as pool:
        processes, results = zip(*pool.map(fit, range(3)), strict=True)
        with pytest.raises(KeyError, match="in a worker"):
            pool.map(lambda item: {}[item], ["in a worker"] * 2)
    assert os.getpid() not in processes
    assert list(results) == [fit(seed)[1] for seed in range(3)]


def test_a_cluster_in_this_process_leaves_the_global_generator_alone():
    options = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(processes=False, **options) as cluster,
        Pool(scheduler=cluster.scheduler_address) as pool,
    ):
        state = random.getstate()
        assert pool.map(abs, range(-50, 0)) == list(range(50, 0, -1))
        time.sleep(1)  # Its heartbeat draws too.
        assert random.getstate() == state


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_a_bad_number_of_jobs(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        CMGPClassifier(n_jobs=n_jobs).fit(X, y)


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
@pytest.mark.parametrize(
    ("guard", "cause"),
    [("True", 'under `if __name__ == "__main__":`'), ("__name__ == '__main__'", "was killed")],
)
def test_a_missing_main_guard_is_told_from_a_dead_worker(method, guard, cause, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os\nfrom deap_cmgp.parallel import Pool\n"
        f"if {guard}:\n"
        f"    with Pool(2, start_method={method!r}) as pool:\n"
        "        pool.map(os._exit, [1, 1])\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=200)
    assert done.stderr.count("Traceback") == 1
    assert cause in done.stderr.splitlines()[-1]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs processor affinity")
def test_all_cores_are_those_that_the_process_may_use():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert Pool(-1).n_jobs == 1
    finally:
        os.sched_setaffinity(0, cores)

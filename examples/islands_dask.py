"""The same islands on Dask, with the same result. It needs the `dask` extra.

On a real cluster, pass its scheduler's address, and put this folder on the workers' path.
"""

from dask.distributed import LocalCluster
from islands import main

from deap_cmgp.parallel import Pool

if __name__ == "__main__":
    # One thread a worker, since DEAP's operators share the `random` module.
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with cluster, Pool(scheduler=cluster.scheduler_address) as pool:
        main(pool.map)

"""The thesis's four stream methods on one stream, and their alarms on a steady one."""

import pandas as pd
from common import interval, load_stream
from scipy import stats

from deap_cmgp import StreamClassifier
from deap_cmgp.experiments import replay

if __name__ == "__main__":
    for name, seeds in (("kdd-blocks", 20), ("kdd-steady", 5)):
        rates, table = {}, {}
        for method in ("bv-gp", "baseline", "ent", "ent-pa"):
            models = (StreamClassifier(method=method, random_state=seed) for seed in range(seeds))
            reports = [replay(model, load_stream(name), block="block") for model in models]
            rates[method] = [report.detection_rate for report in reports]
            table[method] = {
                "detection rate": interval(rates[method]),
                "labels, %": interval([100 * report.label_share for report in reports], 1),
                "alarms": interval([len(report.alarms) for report in reports], 1),
                "p against bv-gp": f"{stats.ttest_ind(rates[method], rates['bv-gp']).pvalue:.2g}",
            }
        print(f"{name}, {seeds} seeds", pd.DataFrame(table).T, sep="\n", end="\n\n")

import pandas as pd
import pytest
from deap import base
from scipy import stats
from sklearn.tree import DecisionTreeClassifier

from deap_cmgp import StreamClassifier, lgp, presets
from deap_cmgp.data import drifting_stream
from deap_cmgp.experiments import compare, comparing, replay, score_alarms, thesis_methods
from deap_cmgp.parallel import Pool
from deap_cmgp.stream import Alarm

TABLE = drifting_stream("hyperplane", block_rows=200, train_rows=60).table
TREE = DecisionTreeClassifier(max_features=1)
METHODS = {name: StreamClassifier(TREE, name) for name in ("baseline", "active")}


def test_scores_are_those_of_replays_and_tests_are_scipy_s():
    comparison = compare(METHODS, TABLE, 4, block="block")
    reports = {
        name: [
            replay(StreamClassifier(TREE, name, random_state=s), TABLE, block="block")
            for s in range(4)
        ]
        for name in METHODS
    }
    rates = [report.detection_rate for report in reports["active"]]
    summary = comparison.summary().loc["active"]
    low, high = stats.ttest_1samp(rates, 0).confidence_interval()
    assert summary[["detection_rate", "interval"]].tolist() == pytest.approx(
        [(low + high) / 2, (high - low) / 2]
    )
    assert comparison.runs["label_share"].tolist()[4:] == [r.label_share for r in reports["active"]]
    last = ([report.blocks[-1].detection_rate for report in runs] for runs in reports.values())
    assert comparison.t_tests("active").loc["concept-3", "baseline"] == pytest.approx(
        stats.ttest_ind(*last).pvalue
    )
    with Pool(2) as pool:
        assert compare(METHODS, TABLE, 4, block="block", pool=pool).blocks.equals(comparison.blocks)


def test_an_interrupted_comparison_resumes_and_a_changed_one_does_not(tmp_path, monkeypatch):
    def interrupt(done):
        if done == 4:
            raise KeyboardInterrupt

    def replays(methods=METHODS, table=TABLE):
        calls = []
        monkeypatch.setattr(comparing, "replay", lambda *a, **k: calls.append(1) or replay(*a, **k))
        return compare(methods, table, 3, block="block", cache=tmp_path).blocks, len(calls)

    with pytest.raises(KeyboardInterrupt):
        compare(METHODS, TABLE, 3, block="block", cache=tmp_path, progress=interrupt)
    blocks, count = replays()
    assert count == 2
    pd.testing.assert_frame_equal(blocks, compare(METHODS, TABLE, 3, block="block").blocks)
    assert replays(METHODS | {"active": StreamClassifier(TREE, budget=0.01)})[1] == 3
    assert replays(table=TABLE.assign(x0=TABLE["x0"].shift()))[1] == 6


def test_a_block_whose_name_returns_is_scored_apart():
    table = TABLE.replace("concept-3", "concept-1")
    names = compare(METHODS, table, 1, block="block").t_tests("active").index
    assert names.tolist() == ["concept-1", "concept-2", "concept-1 (2)"]


def test_alarms_by_hand():
    alarms = [Alarm(row, "test") for row in (50, 100, 120, 950, 1310)]
    score = score_alarms(alarms, [100, 400, 1200], within=500)
    assert (score.delays, score.misses, score.false_alarms) == ([0, None, 110], 1, 3)
    assert score.mean_delay == 55
    assert score_alarms([], [5]).mean_delay is None


def test_the_literal_thesis_has_none_of_the_repairs():
    for name in ("ent-pa", "bv-gp"):
        model, toolbox = thesis_methods(literal=True)[name], base.Toolbox()
        model.method(toolbox)
        presets.LEARNERS[model.estimator.preset](toolbox, lgp.InstructionSet(1))
        assert (model.spacing, toolbox.detect.keywords["fill"]) == (1, False)
        assert toolbox.archive.keywords["purity"] is None

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure

from deap_cmgp.experiments import Block, Report, plot_timeline
from deap_cmgp.experiments.plots.timeline import TIMELINE_INCHES


def report_of(layout, rows=1000):
    """Right for the first half of the stream, then always "a"; the last tenth was labelled."""
    labels = np.resize(np.array(["a", "b"], dtype=object), rows)
    return Report(
        labels=labels,
        predictions=np.where(np.arange(rows) < rows / 2, labels, "a"),
        confidence=np.ones(rows),
        novelty=np.zeros(rows),
        requested=np.arange(rows - rows // 10, rows),
        alarms=[SimpleNamespace(row=rows - 1, features=())],
        retrains=np.array([rows - 1]),
        layout=layout,
        train_rows=10,
    )


def drawn(report):
    figure = Figure(figsize=TIMELINE_INCHES, layout="constrained")
    ax = figure.add_subplot()
    assert plot_timeline(report, ax) is ax
    figure.draw_without_rendering()
    return ax


def test_the_timeline_shows_rate_labels_alarms_and_edges():
    rate, spent, alarms, edge = drawn(report_of([Block("x", 0), Block("y", 500)])).lines
    assert rate.get_ydata()[[0, -1]].tolist() == [1, 0.5]
    assert np.interp([900, 1000], *spent.get_data()) == pytest.approx([0, 0.1])
    assert list(alarms.get_xdata()) == [999]
    assert list(edge.get_xdata()) == [500, 500]


def test_block_names_stay_text():
    names = [r"$\nonsense$", "_hidden"]
    ax = drawn(report_of([Block(names[0], 0), Block(names[1], 500)]))
    assert [text.get_text() for text in ax.texts] == names


def test_long_block_names_do_not_run_into_each_other():
    ax = drawn(report_of([Block("a rather long name", start) for start in range(0, 1000, 100)]))
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == 10
    assert all(left.x0 < left.x1 < right.x0 for left, right in pairwise(boxes))


def test_a_stream_of_one_row_can_be_drawn():
    assert drawn(report_of([Block("x", 0)], rows=1)).get_xlim() == (0, 1)

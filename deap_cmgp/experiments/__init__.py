"""Replaying labelled streams, scoring them and drawing them."""

from deap_cmgp.experiments.metrics import (
    ClassScore,
    class_scores,
    detection_rate,
    rolling_detection_rate,
)
from deap_cmgp.experiments.plots import plot_timeline
from deap_cmgp.experiments.replaying import replay
from deap_cmgp.experiments.report import Block, BlockScore, Report

__all__ = [
    "Block",
    "BlockScore",
    "ClassScore",
    "Report",
    "class_scores",
    "detection_rate",
    "plot_timeline",
    "replay",
    "rolling_detection_rate",
]

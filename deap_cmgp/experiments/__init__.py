"""Replaying labelled streams, comparing methods on them, and drawing the results."""

from deap_cmgp.experiments.comparing import Comparison, compare
from deap_cmgp.experiments.metrics import (
    ClassScore,
    DetectorScore,
    class_scores,
    detection_rate,
    rolling_detection_rate,
    score_alarms,
)
from deap_cmgp.experiments.papers import thesis_methods
from deap_cmgp.experiments.plots.comparisons import plot_label_cost, plot_violins
from deap_cmgp.experiments.plots.evolution import (
    plot_archive_growth,
    plot_pareto_front,
    plot_rank_histogram,
)
from deap_cmgp.experiments.plots.programs import plot_program
from deap_cmgp.experiments.plots.rules import plot_explanation, plot_front, plot_rule
from deap_cmgp.experiments.plots.teams import plot_decision_regions, plot_feature_use, plot_gp_out
from deap_cmgp.experiments.plots.timeline import plot_timeline
from deap_cmgp.experiments.replaying import replay
from deap_cmgp.experiments.report import Block, BlockScore, Report

__all__ = [
    "Block",
    "BlockScore",
    "ClassScore",
    "Comparison",
    "DetectorScore",
    "Report",
    "class_scores",
    "compare",
    "detection_rate",
    "plot_archive_growth",
    "plot_decision_regions",
    "plot_explanation",
    "plot_feature_use",
    "plot_front",
    "plot_gp_out",
    "plot_label_cost",
    "plot_pareto_front",
    "plot_program",
    "plot_rank_histogram",
    "plot_rule",
    "plot_timeline",
    "plot_violins",
    "replay",
    "rolling_detection_rate",
    "score_alarms",
    "thesis_methods",
]

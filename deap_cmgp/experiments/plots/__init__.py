"""Pictures. Each `plot_` function draws on a matplotlib `Axes`, or on a new one, and returns it."""

from deap_cmgp.experiments.plots.comparisons import plot_label_cost, plot_violins
from deap_cmgp.experiments.plots.evolution import (
    plot_archive_growth,
    plot_pareto_front,
    plot_rank_histogram,
)
from deap_cmgp.experiments.plots.programs import plot_program
from deap_cmgp.experiments.plots.rules import plot_explanation, plot_front, plot_rule
from deap_cmgp.experiments.plots.teams import plot_decision_regions, plot_feature_use, plot_gp_out
from deap_cmgp.experiments.plots.timeline import TIMELINE_INCHES, plot_timeline

__all__ = [
    "TIMELINE_INCHES",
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
]

"""The analyst's loop on one model file: classify rows, ask for a few labels, and take them back."""

from deap_cmgp.labelling.outputs import Output
from deap_cmgp.labelling.results import (
    FitResult,
    HeldOutScore,
    LocatedAlarm,
    PredictResult,
    RunResult,
    TeachResult,
)
from deap_cmgp.labelling.workflow import Workflow

__all__ = [
    "FitResult",
    "HeldOutScore",
    "LocatedAlarm",
    "Output",
    "PredictResult",
    "RunResult",
    "TeachResult",
    "Workflow",
]

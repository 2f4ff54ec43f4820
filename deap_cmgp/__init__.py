"""Small, readable teams of linear programs that classify a drifting stream on few labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deap_cmgp.estimators import CMGPClassifier, StreamClassifier, XCSClassifier, load, save

__all__ = ["CMGPClassifier", "StreamClassifier", "XCSClassifier", "load", "save"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `lgp` and `--help` do not pay for scikit-learn and pandas.
    if name in __all__:
        return getattr(import_module("deap_cmgp.estimators"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

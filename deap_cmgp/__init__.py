"""Small, readable teams of linear programs that classify a drifting stream on few labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deap_cmgp.estimators import (
        CMGPClassifier,
        ProgramRegressor,
        StreamClassifier,
        XCSClassifier,
    )
    from deap_cmgp.storage import load, save

    __version__: str

__all__ = [
    "CMGPClassifier",
    "ProgramRegressor",
    "StreamClassifier",
    "XCSClassifier",
    "load",
    "save",
]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `lgp` and `--help` do not pay for scikit-learn and pandas.
    if name == "__version__":
        return import_module("importlib.metadata").version("deap-cmgp")
    if name in __all__:
        home = "storage" if name in ("load", "save") else "estimators"
        return getattr(import_module(f"deap_cmgp.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

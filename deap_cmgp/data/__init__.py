"""Reading tables, encoding them as numbers, and generating streams."""

from deap_cmgp.data.cells import protect_cell, restore_cell
from deap_cmgp.data.chunks import Table, concat_features
from deap_cmgp.data.columns import Columns
from deap_cmgp.data.composer import Recipe, compose
from deap_cmgp.data.downloads import RemoteFile, fetch, find
from deap_cmgp.data.drift import DRIFTS, DriftingStream, drifting_stream
from deap_cmgp.data.encoding import Encoder
from deap_cmgp.data.generators import synthetic_flows
from deap_cmgp.data.kdd99 import KDD99_CLASSES, KDD99_COSTS, KDD99_FILES, kdd99_cost, load_kdd99
from deap_cmgp.data.records import MAX_COLUMNS
from deap_cmgp.data.scenarios import SCENARIOS, load_scenario
from deap_cmgp.data.source import MAX_LINE_LENGTH
from deap_cmgp.data.tables import MAX_CLASSES, TableReader, read_table
from deap_cmgp.data.unit_scaling import UnitScaler
from deap_cmgp.data.writing import write_csv

__all__ = [
    "DRIFTS",
    "KDD99_CLASSES",
    "KDD99_COSTS",
    "KDD99_FILES",
    "MAX_CLASSES",
    "MAX_COLUMNS",
    "MAX_LINE_LENGTH",
    "SCENARIOS",
    "Columns",
    "DriftingStream",
    "Encoder",
    "Recipe",
    "RemoteFile",
    "Table",
    "TableReader",
    "UnitScaler",
    "compose",
    "concat_features",
    "drifting_stream",
    "fetch",
    "find",
    "kdd99_cost",
    "load_kdd99",
    "load_scenario",
    "protect_cell",
    "read_table",
    "restore_cell",
    "synthetic_flows",
    "write_csv",
]

"""Reading tables, encoding them as numbers, and generating streams."""

from deap_cmgp.data.cells import protect_cell, restore_cell
from deap_cmgp.data.chunks import Table
from deap_cmgp.data.columns import Columns
from deap_cmgp.data.encoding import Encoder
from deap_cmgp.data.generators import synthetic_flows
from deap_cmgp.data.records import MAX_COLUMNS
from deap_cmgp.data.source import MAX_LINE_LENGTH
from deap_cmgp.data.tables import MAX_CLASSES, TableReader, read_table
from deap_cmgp.data.writing import write_csv

__all__ = [
    "MAX_CLASSES",
    "MAX_COLUMNS",
    "MAX_LINE_LENGTH",
    "Columns",
    "Encoder",
    "Table",
    "TableReader",
    "protect_cell",
    "read_table",
    "restore_cell",
    "synthetic_flows",
    "write_csv",
]

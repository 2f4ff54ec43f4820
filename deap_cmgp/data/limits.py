"""The largest tables that are taken, by the reader and by the estimators alike."""

MAX_COLUMNS = 10_000
MAX_CLASSES = 1_000

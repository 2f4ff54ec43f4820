"""The operators of the active method."""

"""Public data sets, and generated streams."""

"""Reading tables, encoding them as numbers, and generating streams."""
